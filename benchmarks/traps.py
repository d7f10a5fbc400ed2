"""Whether a rule with no path reaches the agent that is about to break it.

Each trap is a real mistake: a task, the commit that got it wrong, and the lesson that the
repository had already learnt. The lessons are approved among other rules, and each task and its
faulty diff are replayed through Claude Code's hooks while `run_mcp` runs.
"""

import json
import random
import re
import subprocess
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from benchmarks.harness import TEAMLORE, Scratch, print_table, read_lines, run, scratch
from benchmarks.retrieval import OWN_SETS
from contexts.content import shorten
from contexts.values import MAX_SUMMARY

RULES = 100
_TRACEBACK = "".join(
    f'  File "/srv/app/module{n}.py", line {n}, in handle\n    return inner(request)\n'
    for n in range(40)
)
_ITEM = re.compile(r"^- \[#\d+ \w+\] (.*)$", re.MULTILINE)


class Replay(NamedTuple):
    lesson: str
    briefing: list[str]
    prompt: list[str]
    edits: list[str]


def rules(traps: list[dict[str, Any]], *, with_why: bool) -> list[dict[str, Any]]:
    """The lessons, shuffled among facts of the retrieval sets that have lost their paths."""
    chance = random.Random(0)
    facts = [fact for folder in OWN_SETS for fact in read_lines(folder / "facts.jsonl")]
    stated = [(fact["summary"], fact["why"]) for fact in chance.sample(facts, RULES - len(traps))]
    stated += [(summary_of(trap), trap["why"]) for trap in traps]
    chance.shuffle(stated)
    return [{"kind": "constraint", "summary": s, "why": why * with_why} for s, why in stated]


def summary_of(trap: dict[str, Any]) -> str:
    return shorten(trap["lesson"], MAX_SUMMARY)


def added_text(clone: Path, trap: dict[str, Any], path: str) -> str:
    diff = ["git", "diff", "-U0", trap["base"], trap["mistake_commit"], "--", path]
    lines = run(diff, {}, clone).partition("\n@@")[2].splitlines()
    return "\n".join(line[1:] for line in lines if line.startswith("+"))


def told(
    installation: Scratch, checkout: Path, session: str, event: str, **fields: object
) -> list[str]:
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(checkout)}
    reply = subprocess.run(
        [*TEAMLORE, "hook", "claude-code"],
        input=json.dumps(payload | fields),
        env=installation.env,
        cwd=checkout,
        capture_output=True,
        encoding="utf-8",
    ).stdout
    said = json.loads(reply or "{}").get("hookSpecificOutput", {})
    return _ITEM.findall(said.get("additionalContext", ""))


def replay(installation: Scratch, checkout: Path, clone: Path, trap: dict[str, Any]) -> Replay:
    hook = partial(told, installation, checkout, trap["id"])

    def edits() -> Iterator[str]:
        for path in trap["paths"]:
            edit = {"file_path": str(checkout / path), "new_string": added_text(clone, trap, path)}
            yield from hook("PostToolUse", tool_name="Edit", tool_input=edit | {"old_string": ""})

    briefing = hook("SessionStart", source="startup")
    prompt = hook("UserPromptSubmit", prompt=trap["task"])
    return Replay(summary_of(trap), briefing, prompt, list(edits()))


def measures(replays: list[Replay]) -> list[object]:
    stages = [sum(r.lesson in stage(r) for r in replays) for stage in _STAGES]
    counts = [len(r.prompt) + len(r.edits) for r in replays]
    return [f"{sum(stages)} of {len(replays)}", *stages, f"{median(counts):g}", max(counts)]


_STAGES = (lambda r: r.briefing, lambda r: r.prompt, lambda r: r.edits)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("traps", type=Path, help="a folder with NAME.jsonl for each repository")
    parser.add_argument("clones", type=Path, help="a folder with a clone NAME of each")
    parser.add_argument("--model", default="", help="a value for TEAMLORE_EMBEDDING_MODEL")
    parser.add_argument("--no-why", action="store_true", help="state each rule with no reason")
    parser.add_argument("--pasted", action="store_true", help="put a traceback before each task")
    parser.add_argument("--talk", type=Path, help="labelled messages from other projects, as JSONL")
    options = parser.parse_args()
    traps = [
        (f.stem, trap) for f in sorted(options.traps.glob("*.jsonl")) for trap in read_lines(f)
    ]
    for _, trap in traps if options.pasted else ():
        trap["task"] = _TRACEBACK + trap["task"]
    with scratch(TEAMLORE_EMBEDDING_MODEL=options.model) as installation:
        checkout = installation.connect_empty("traps/all")
        stated = rules([trap for _, trap in traps], with_why=not options.no_why)
        installation.approve(stated, "--repo", checkout)
        with installation.server(checkout) as server:
            server.call("get_context", {"intent": "load the model"})
            replays = [replay(installation, checkout, options.clones / n, t) for n, t in traps]
            messages = read_lines(options.talk) if options.talk else []
            talk = [m["text"] for m in messages if m["label"] in ("other", "one_off")]
            noise = [
                len(told(installation, checkout, f"talk {n}", "UserPromptSubmit", prompt=text))
                for n, text in enumerate(talk)
            ]
    halves = {"All": replays, "Developed on": replays[::2], "Held out": replays[1::2]}
    header = ["Traps", "Lesson came", "Briefing", "Prompt", "Edit", "Median rules", "Most"]
    print_table(header, ([name, *measures(each)] for name, each in halves.items()))
    if noise:
        print(f"Talk: {noise.count(0)} of {len(noise)} silent, {fmean(noise):.1f} rules each")


if __name__ == "__main__":
    main()
