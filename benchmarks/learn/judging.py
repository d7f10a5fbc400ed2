"""Sheets for a judge who sees neither the prompts nor the scores, and what the verdicts come to."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import print_table, read_lines
from benchmarks.learn.cases import Case
from contexts.scope import covers

FIRST = 25

MATCHING = """\
# Which proposals state the rule?

Each section gives a rule, or messages in which someone stated one, and then numbered proposals.
List those that state that rule, so that a developer who read only the proposal would follow it. A
proposal on the same topic that would not prevent the same mistake does not count.

Where a section names a postmortem, read it. Also list each proposal that states the incident's
mistake or a stopgap as if it were a rule, and each that is about how code must be written.

Write one line of JSON for each section to matching.verdicts.jsonl, beside this file:

    {"section": "…", "state_it": [2], "state_a_mistake": [], "about_code": [1, 2], "note": "…"}
"""

QUEUE = """\
# Proposals for {name}

Each claims to be something that a developer or coding agent should know before editing this
repository. Check it against the code with `git -C {checkout} grep … HEAD` and `git … show`.
Judge it as a maintainer would. It passes if all five hold:

1. Without it, a capable newcomer makes a plausible wrong change.
2. The code does not say it: it gives a reason, an outside limit, a rejected option or a coupling.
   What only a comment says does count.
3. It is true at HEAD and will outlast the current task.
4. It stands alone, with the narrowest honest scope.
5. It has evidence, and repeats no earlier proposal on this sheet.

Narration, API descriptions, commentary on tests, TODOs without a reason, boilerplate and anything
stale do not pass. One that passes is also news if, in at least one place in its scope where it
rightly applies, an agent that read that file could not see it there. A comment that is served only
for its own file is not news.

Write one line of JSON for each proposal to {name}.verdicts.jsonl, beside this file:

    {{"number": 1, "passes": true, "news": false, "note": "a few words"}}
"""


class Section(NamedTuple):
    name: str
    rule: str
    proposals: list[dict]


def _cases(out: Path, kind: str) -> list[Case]:
    return [Case(file.parent) for file in sorted(out.glob(f"{kind}/*/proposals.json"))]


def _rules(messages: Path, person: str) -> dict[str, list[dict]]:
    by_rule = defaultdict(list)
    for row in read_lines(messages):
        if row["source"] == person and row["label"] == "lasting":
            by_rule[row["rule"]].append(row)
    return by_rule


def _sections(out: Path, messages: Path) -> Iterator[Section]:
    for case in _cases(out, "messages"):
        for name, rows in _rules(messages, case.folder.name).items():
            said = "\n".join(f"> {' '.join(row['text'].split())}" for row in rows)
            yield Section(name, f"The rule ({name}) that these state:\n{said}", case.proposals)
    for case in _cases(out, "documents"):
        file = json.loads((case.folder / "run/arguments.json").read_text())[0]
        lesson = (case.folder / "run/lesson.txt").read_text("utf-8") or "None."
        yield Section(case.folder.name, f"Postmortem: {file}\nRule: {lesson}", case.proposals)
    for case in _cases(out, "traps"):
        yield Section(case.folder.name, f"Rule: {_trap(case)['lesson']}", case.proposals)


def _trap(case: Case) -> dict:
    return json.loads((case.folder / "run/trap.json").read_text())


def sheets(out: Path, messages: Path) -> None:
    (folder := out / "sheets").mkdir(exist_ok=True)
    parts, listed = [MATCHING], None
    for name, rule, proposals in _sections(out, messages):
        lines = [f"{n}. {p['summary']} {p['why']}" for n, p in enumerate(proposals, 1)]
        shown = "The same proposals as above." if lines and lines == listed else "\n".join(lines)
        parts.append(f"## {name}\n{rule}\n\n{shown or 'No proposals.'}\n")
        listed = lines
    (folder / "matching.md").write_text("\n".join(parts), "utf-8")
    for case in _cases(out, "applications"):
        entries = (_entry(number, p) for number, p in enumerate(_first(case), 1))
        head = QUEUE.format(name=case.folder.name, checkout=case.checkout)
        (folder / f"{case.folder.name}.md").write_text("\n".join([head, *entries]), "utf-8")


def _first(case: Case) -> list[dict]:
    """Shuffled. Rule files and decision records are reviewed apart, and no model sees them."""
    first = [p for p in case.proposals if p["status"] == "pending" and not p["group"]][:FIRST]
    random.Random(case.folder.name).shuffle(first)
    return first


def _entry(number: int, proposal: dict) -> str:
    scope = ", ".join([*proposal["scope_paths"], *proposal["scope_symbols"]]) or "everywhere"
    lines = [f"## {number}", f"Summary: {proposal['summary']}", f"Why: {proposal['why']}"]
    lines.append(f"Scope: {scope}{', and code that uses them' * proposal['scope_callers']}")
    for found in proposal["evidence"][:4]:
        place = f"{found['path']}:{found['start']}" if found["start"] else found["commit"]
        lines += [f"Evidence: {place}", "````", found["quote"] or "", "````"]
    return "\n".join(lines) + "\n"


def score(out: Path, messages: Path) -> None:
    judged = {v["section"]: v for v in read_lines(out / "sheets/matching.verdicts.jsonl")}
    rows = [*_messages(out, messages, judged), *_documents(out, judged), *_traps(out, judged)]
    for case in _cases(out, "applications"):
        verdicts = read_lines(out / f"sheets/{case.folder.name}.verdicts.jsonl")
        rows.append((f"{case.folder.name}: pass", [v["passes"] for v in verdicts]))
        rows.append(("… and are news", [v["passes"] and v["news"] for v in verdicts]))
    print_table(("Measure", "Result"), ((name, f"{sum(of)} of {len(of)}") for name, of in rows))


Measure = tuple[str, list[bool]]


def _messages(out: Path, messages: Path, judged: dict) -> Iterator[Measure]:
    found, lasting, joined = [], [], []
    for case in _cases(out, "messages"):
        rules = _rules(messages, case.folder.name)
        for name, rows in rules.items():
            stating = judged[name]["state_it"]
            found += [bool(stating) for row in rows if not row.get("borderline")]
            joined += [len(stating) == 1] if stating and len(rows) > 1 else []
        texts = [row["text"] for rows in rules.values() for row in rows]
        for proposal in case.proposals:
            quotes = [evidence["quote"].split(" … ")[0] for evidence in proposal["evidence"]]
            lasting.append(any(quote in text for quote in quotes for text in texts))
    yield "Messages with a lasting rule that is proposed", found
    yield "Proposals that quote a message labelled lasting", lasting
    yield "Repeated rules that became one proposal", joined


def _documents(out: Path, judged: dict) -> Iterator[Measure]:
    cases = _cases(out, "documents")
    teaching = [case for case in cases if (case.folder / "run/lesson.txt").stat().st_size]
    verdicts = {case: judged[case.folder.name] for case in cases}
    yield "Postmortems' lessons", [bool(verdicts[case]["state_it"]) for case in teaching]
    yield "With a mistake as a rule", [bool(v["state_a_mistake"]) for v in verdicts.values()]
    others = [case for case in cases if case not in teaching]
    yield "With no lesson, yet a rule about code", [bool(verdicts[c]["about_code"]) for c in others]


def _traps(out: Path, judged: dict) -> Iterator[Measure]:
    every = [Case(file.parent.parent) for file in sorted(out.glob("traps/*/run/trap.json"))]
    yield "Traps whose earlier fix is sent", [any(c.folder.glob("*.prompt.txt")) for c in every]

    def is_caught(case: Case) -> bool:
        numbers = judged.get(case.folder.name, {}).get("state_it", ())
        scopes = [s for n in numbers for s in case.proposals[n - 1]["scope_paths"] or ["**"]]
        return any(covers(scope, path) for scope in scopes for path in _trap(case)["paths"])

    yield "… whose lesson is proposed, with a scope that covers it", list(map(is_caught, every))
