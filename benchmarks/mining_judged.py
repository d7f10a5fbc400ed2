"""Have each repository's first proposals judged blind, and score the verdicts.

    python -m benchmarks.mining_judged sheets OUT CLONE...
    python -m benchmarks.mining_judged sheets OUT CLONE --proposals FILE
    python -m benchmarks.mining_judged score OUT
    python -m benchmarks.mining_judged strip CLONE COPY

`sheets` scans each clone, or takes the output of `teamlore proposals --json`, and writes its
queue to OUT/NAME.md: shuffled, without scores, beside their code. A judge who sees only that file
answers in OUT/NAME.verdicts.jsonl. `strip` copies a clone and commits it without its comments.
"""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path

from contexts.scope import covers, is_glob
from ingestion.git import Snapshot
from ingestion.miners.code import Code
from ingestion.syntax import outline
from proposals.spread import QUEUE_CAP
from tests.installation import Installation

INSTRUCTIONS = """\
# Proposals for {name}

Each proposal below claims to be something that a developer or coding agent should know before
editing this repository. Judge each one as a maintainer would. It passes if all of these hold:

1. A capable newcomer who lacked it could plausibly make a wrong change.
2. It adds to what the code itself shows: a reason, an outside limit, a rejected option or a
   coupling. A comment is not code: what only a comment says does count.
3. It is true of the code today, and will stay true beyond one task.
4. Its summary, why and scope can be understood without the evidence, and the scope is honest.
5. The evidence supports it, and it does not repeat an earlier proposal on this sheet.

Narration, API descriptions, commentary on tests, examples, pragmas, TODOs without a reason or
trigger, releases, boilerplate and anything stale do not pass.

Answer five things for each:

- `passes`: as above. It is served wherever its scope says; "and callers" adds the code that uses
  its symbols.
- `summary_usable`: you would keep the summary as written, a complete statement that names its
  subject.
- `broken`: the summary is a fragment of a sentence, or says the opposite of its source.
- `news`: in at least one place where it is served and rightly applies, an agent reading that file
  could not see it there. A comment served only for its own file is not news.
- `too_wide`: only for a scope marked "widened", which reaches beyond where the fact is written:
  it takes in much code that the fact does not bear on. Otherwise false.

Write one line of JSON for each proposal to {name}.verdicts.jsonl, beside this file:

    {{"number": 1, "passes": true, "summary_usable": false, "broken": false, "news": true, \
"too_wide": false, "note": "a few words"}}
"""


def scanned_proposals(clone: Path) -> list[dict]:
    """The queue and then the backlog after a first scan, without rule files and ADRs."""
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder) / "home")
        installation.run("connect", clone.resolve(), "--name", "measured/repository")
        found = installation.json("proposals", "--repo", "measured/repository", "--limit", 1000)
    return [proposal for proposal in found if not proposal["group"]]


def write_sheet(out: Path, clone: Path, proposals: list[dict]) -> None:
    chosen = [proposal for proposal in proposals if proposal["status"] == "pending"][:QUEUE_CAP]
    random.Random(clone.name).shuffle(chosen)
    with Snapshot.open(clone) as snapshot:
        code = Code(snapshot)
        entries = [entry(number, p, code) for number, p in enumerate(chosen, 1)]
    out.mkdir(parents=True, exist_ok=True)
    sheet = "\n".join([INSTRUCTIONS.format(name=clone.name), *entries])
    (out / f"{clone.name}.md").write_text(sheet, encoding="utf-8")
    key = [
        {"score": p["score"], "source": p["evidence"][0]["source"], "widened": is_widened(p)}
        for p in chosen
    ]
    (out / f"{clone.name}.key.json").write_text(json.dumps(key))
    print(f"{out / clone.name}.md: {len(chosen)} proposals")


def is_widened(proposal: dict) -> bool:
    """A comment that is served beyond the files that hold it."""
    cited = {e["path"] for e in proposal["evidence"] if e["source"] == "comment"}
    return bool(cited and (proposal["scope_callers"] or set(proposal["scope_paths"]) - cited))


def entry(number: int, proposal: dict, code: Code) -> str:
    scope = ", ".join([*proposal["scope_paths"], *proposal["scope_symbols"]])
    scope += ", and callers" * proposal["scope_callers"] + " (widened)" * is_widened(proposal)
    lines = [
        f"## {number}",
        f"Kind: {proposal['kind']}",
        f"Summary: {proposal['summary']}",
        f"Why: {proposal['why']}",
        f"Scope: {scope or 'the whole repository'}",
    ]
    for glob in filter(is_glob, proposal["scope_paths"]):
        covered = [path for path in code.snapshot.files if covers(glob, path)]
        lines.append(f"{glob} covers {len(covered)} files, such as {', '.join(covered[:8])}")
    for evidence in proposal["evidence"][:3]:
        if evidence["path"] and evidence["start"]:
            excerpt = code.excerpt(evidence["path"], evidence["start"], evidence["end"])
            title = f"Evidence: {evidence['path']}, lines {evidence['start']}-{evidence['end']}"
            lines += [title, "````", excerpt.text, "````"]
        else:
            lines += [f"Evidence: commit {evidence['commit']}", "````", evidence["quote"], "````"]
    if not any(evidence["path"] for evidence in proposal["evidence"]):
        lines += code_today(proposal, code)
    return "\n".join(lines) + "\n"


def code_today(proposal: dict, code: Code) -> list[str]:
    """For a commit: where the first file in scope still has most of the lines that it added."""
    path = next((p for p in proposal["scope_paths"] if p in code.snapshot.files), None)
    if path is None:
        return []
    commit = proposal["evidence"][0]["commit"]
    patch = code.snapshot.git.text("show", "--format=", "-U0", commit)
    added = {line[1:].strip() for line in patch.split("\n") if line[:1] == "+" and len(line) > 14}
    kept = [number for number, line in enumerate(code.lines(path), 1) if line.strip() in added]
    start = max(kept, key=lambda line: sum(0 <= other - line < 25 for other in kept), default=1)
    return [f"Code today: {path}", "````", code.excerpt(path, start, start + 12).text, "````"]


def score(out: Path) -> None:
    print("| Repository | Pass | Of those, usable | Broken | Pass and news | Widened too far |")
    print("|-|-|-|-|-|-|")
    everything = []
    for key_file in sorted(out.glob("*.key.json")):
        name = key_file.name.removesuffix(".key.json")
        lines = (out / f"{name}.verdicts.jsonl").read_text(encoding="utf-8").splitlines()
        verdicts = {v["number"]: v for v in map(json.loads, filter(str.strip, lines))}
        key = json.loads(key_file.read_text())
        judged = [entry | verdicts[number] for number, entry in enumerate(key, 1)]
        everything += judged
        print(row(name, judged))
    print(row("All", everything))
    for source in sorted({item["source"] for item in everything}):
        print(row(f"From a {source}", [item for item in everything if item["source"] == source]))


def row(name: str, judged: list[dict]) -> str:
    def share(items: list[dict], *fields: str) -> str:
        count = sum(all(item[field] for field in fields) for item in items)
        return f"{count} of {len(items)} ({count / max(len(items), 1):.0%})"

    cells = (
        share(judged, "passes"),
        share([item for item in judged if item["passes"]], "summary_usable"),
        sum(item["broken"] for item in judged),
        share(judged, "passes", "news"),
        share([item for item in judged if item["widened"]], "too_wide"),
    )
    return f"| {name} | {' | '.join(map(str, cells))} |"


def strip(clone: Path, copy: Path) -> None:
    """Comments and docstrings go. Docs and history stay."""
    subprocess.run(["git", "clone", "--quiet", clone, copy], check=True)
    with Snapshot.open(copy) as snapshot:
        for path, text in snapshot.read_texts(snapshot.files):
            lines: list[str | None] = list(text.split("\n"))
            comments = outline(path, text).comments
            for comment in reversed(comments):
                head = (lines[comment.start - 1] or "").partition(
                    comment.text.split("\n")[0] or "\0"
                )
                lines[comment.start - 1 : comment.end] = [None] * (comment.end - comment.start + 1)
                if comment.is_trailing:
                    lines[comment.start - 1] = head[0].rstrip("#/*-<! \t")
            if comments:
                kept = "\n".join(line for line in lines if line is not None)
                (copy / path).write_text(kept, encoding="utf-8")
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", *identity, "commit", "-qam", "Strip comments"], cwd=copy, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["sheets", "score", "strip"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--proposals", type=Path)
    arguments = parser.parse_args()
    if arguments.action == "strip":
        strip(*arguments.paths)
    elif arguments.action == "score":
        score(*arguments.paths)
    else:
        out, *clones = arguments.paths
        for clone in clones:
            saved = arguments.proposals and json.loads(arguments.proposals.read_text("utf-8"))
            write_sheet(out, clone, saved if arguments.proposals else scanned_proposals(clone))


if __name__ == "__main__":
    main()
