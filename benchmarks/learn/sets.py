"""The sets that are measured. Each writes its cases under one folder."""

import json
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import read_lines
from benchmarks.learn.cases import Case, git

# The prompts were written with the other people's messages in view.
HELD_OUT_PEOPLE = ("r1", "r4", "r6", "r8")
CUT = 0.7


def messages(out: Path, file: Path) -> None:
    """Each person's messages, in the file's order, as one Claude Code conversation."""
    by_person = defaultdict(list)
    for row in read_lines(file):
        by_person[row["source"]].append(row["text"])
    for person in HELD_OUT_PEOPLE:
        case = Case(out / "messages" / person)
        case.connect(None)
        folder = case.claude_folder()
        lines = (
            {
                "type": "user",
                "cwd": str(case.checkout),
                "timestamp": f"2026-01-01T{number // 60:02}:{number % 60:02}:00Z",
                "message": {"role": "user", "content": text},
            }
            for number, text in enumerate(by_person[person])
        )
        (folder / "chat.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        case.save_prompts(case.plan("--from", "conversations"))


def document(out: Path, file: Path, clone: Path | None, lesson: str) -> None:
    case = Case(out / "documents" / file.stem)
    case.connect(clone)
    (case.folder / "run/lesson.txt").write_text(lesson, "utf-8")
    case.save_prompts(case.plan(file))


def traps(out: Path, file: Path, clone: Path) -> None:
    """At the default budget. Only the calls that hold a trap's earlier fix need an answer."""
    for trap in read_lines(file):
        earlier = {prior["commit"] for prior in trap["prior"] if "commit" in prior}
        case = Case(out / "traps" / trap["id"])
        case.connect(clone, trap["base"])
        calls = case.plan("--from", "fixes")
        case.save_prompts(calls, lambda call: bool(earlier.intersection(call["refs"])))  # noqa: B023
        (case.folder / "run/trap.json").write_text(json.dumps(trap, indent=1))
        holding = [n for n, call in enumerate(calls, 1) if earlier.intersection(call["refs"])]
        found = f"in calls {holding} of {len(calls)}" if holding else "not sent"
        print(f"{trap['id']} ({trap['prior_kind']}): {found}", flush=True)


def application(out: Path, clone: Path, calls: int) -> None:
    """As it was part of the way through its history, so that checks can be replayed on the rest."""
    history = git(clone, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    cut = history[int(len(history) * CUT)]
    case = Case(out / "applications" / clone.name)
    case.connect(clone, cut, mine=True)
    (case.folder / "cut.txt").write_text(f"{cut}\n")
    case.save_prompts(case.plan("--calls", calls))
