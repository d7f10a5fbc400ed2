"""What 500 checks add to the edit hook, and how `check_diff` grows with the change.

    python -m benchmarks.checks_speed CLONE [--runs 30]

The patterns are made from names in the clone's own files. A fifth of them look everywhere.
"""

import argparse
import json
import random
import re
import resource
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness import Scratch, milliseconds_since, print_table, run, scratch
from benchmarks.hooks import HOOK
from tests.installation import Installation

CHECKS = 500
SOURCE = (".py", ".ts", ".tsx", ".js", ".vue", ".go")
SHAPES = (r"\b{}\([^)\n]*\bNone\b", r"^\s*import .*\b{}\b", r"\.{}\(\)\.\w+", r"(?i)\b{}\s*==")
VIOLATION = "\nforbidden_call_{}()\n"


def rules(checkout: Path, files: Sequence[str]) -> Iterator[dict[str, object]]:
    chance = random.Random(1)
    for number in range(CHECKS):
        path = chance.choice(files)
        names = re.findall(r"[A-Za-z_]{6,}", (checkout / path).read_text(errors="replace"))
        pattern = chance.choice(SHAPES).format(chance.choice(names or ["absent"]))
        folder = "/".join(path.split("/")[: chance.randint(1, 3)])
        check = {"type": "forbid", "pattern": pattern, "paths": [folder if number % 5 else "**"]}
        yield {
            "kind": "constraint",
            "summary": f"Rule {number} keeps data consistent",
            "scope_paths": [f"unchanged/{number}.py"],
            "checks": [check if number else check | {"pattern": r"forbidden_call_\d+\("}],
        }


def prepare(place: Scratch, clone: Path, *, with_checks: bool) -> tuple[Path, list[str]]:
    checkout = place.folder / "checkout"
    run(["git", "clone", "--quiet", "--depth=1", clone.resolve().as_uri(), checkout], place.env)
    run(["git", "remote", "set-url", "origin", "https://example.com/a/b"], place.env, checkout)
    place.run("connect", checkout)
    listed = run(["git", "ls-files", "-z"], place.env, checkout).split("\0")
    files = [f for f in listed if f.endswith(SOURCE) and not (checkout / f).is_symlink()]
    rows = (row if with_checks else row | {"checks": []} for row in rules(checkout, files))
    place.approve(rows, "--repo", "a/b")
    place.run("scan", cwd=checkout)
    return checkout, files


def put_back(place: Scratch) -> None:
    for command in (["checkout", "."], ["clean", "--force"]):
        run(["git", *command], place.env, place.folder / "checkout")


def append(file: Path, text: str) -> None:
    with file.open("a", encoding="utf-8") as opened:
        opened.write(text)


def time_hook(
    place: Scratch, hook: list[str], session: str, file: Path | None
) -> tuple[float, str]:
    payload = {"session_id": session, "cwd": str(place.folder / "checkout")} | (
        {
            "hook_event_name": "PostToolUse",
            "tool_name": "Edit",
            "tool_input": {"file_path": str(file)},
        }
        if file
        else {"hook_event_name": "SessionStart"}
    )
    started = time.perf_counter()
    done = subprocess.run(
        hook, env=place.env, input=json.dumps(payload), capture_output=True, text=True, check=True
    )
    return milliseconds_since(started), done.stdout


def edit_hook(
    places: Sequence[Scratch], files: list[str], runs: int, *, team: bool, resident: bool
) -> Iterator[list[object]]:
    """The installation with checks and the one without take turns, on the same edits."""
    name = f"{'Team server' if team else 'Local'}, {'with' if resident else 'without'} `run_mcp`"
    with ExitStack() as stack:
        hooks = []
        for place in places:
            options = []
            if team:
                token = place.run("token", "create", f"benchmark {resident}").strip()
                server = Installation(place.env["TEAMLORE_HOME"])
                server.env = place.env = place.env | {"TEAMLORE_TOKEN": token}
                options = ["--url", stack.enter_context(server.serve())]
            if resident:
                stack.enter_context(
                    place.server(place.folder / "checkout", *options)
                ).wait_until_idle()
            hooks.append([*HOOK, *options])
            put_back(place)
            time_hook(place, hooks[-1], name, None)
        chosen = random.Random(2).sample(files, 2 * runs)
        for case, text, paths in (
            ("keeps the rules", "\nharmless = {}\n", chosen[:runs]),
            ("violates one", VIOLATION, chosen[runs:]),
            ("makes a file that violates one", VIOLATION, [f"{path}.py" for path in chosen[:runs]]),
        ):
            pairs = []
            for number, path in enumerate(paths):
                times = []
                for place, hook in zip(places, hooks, strict=True):
                    append(file := place.folder / "checkout" / path, text.format(number))
                    elapsed, reply = time_hook(place, hook, name, file)
                    if ("Rule 0 " in reply) != (text == VIOLATION and place is places[0]):
                        raise SystemExit(f"{name}: an edit of {path} that {case} got {reply!r}")
                    times.append(elapsed)
                pairs.append(times)
            checked, plain = map(statistics.median, zip(*pairs, strict=True))
            yield [name, case, round(checked), round(plain), f"{checked / plain - 1:+.0%}"]


def check_diff(place: Scratch, files: list[str]) -> Iterator[list[object]]:
    """Where the clone has too few files, copies of them are added."""
    checkout = place.folder / "checkout"
    put_back(place)
    changed = 0
    for size in (1, 250, 500, 1_000, 2_000):
        for number in range(changed, size):
            file = original = checkout / files[number % len(files)]
            if number >= len(files):
                file = original.with_name(f"copy{number}{original.suffix}")
                file.write_bytes(original.read_bytes())
            append(file, VIOLATION.format(number) if number % 50 == 0 else "\nharmless = 1\n")
        changed, before = size, resource.getrusage(resource.RUSAGE_CHILDREN)
        if "violates" not in place.run("check_diff", "HEAD", cwd=checkout):
            raise SystemExit("check_diff found no violation")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        yield [size, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time checks.")
    parser.add_argument("clone", type=Path)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    with scratch() as checked, scratch() as plain:
        _, files = prepare(checked, options.clone, with_checks=True)
        prepare(plain, options.clone, with_checks=False)
        rows = (
            row
            for team in (False, True)
            for resident in (True, False)
            for row in edit_hook(
                [checked, plain], files, options.runs, team=team, resident=resident
            )
        )
        print_table(["Hook", "The edit", "500 checks, ms", "None, ms", "Added"], rows)
        print_table(["Changed files", "CPU seconds"], check_diff(checked, files))


if __name__ == "__main__":
    main()
