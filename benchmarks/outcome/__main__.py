"""Set up the outcome trial, pack its results for a blind judge, and report.

    python -m benchmarks.outcome prepare FOLDER OWNER/NAME CLONE
    python -m benchmarks.outcome.workbench FOLDER/NAME/ARM ...     # what each agent is given
    python -m benchmarks.outcome pack FOLDER       # writes FOLDER/judge/KEY.md
    python -m benchmarks.outcome report FOLDER     # reads FOLDER/judge/verdicts*.jsonl

`prepare` stays running, as a client would keep `run_mcp`, until its standard input closes.
A verdict is {"key": KEY, "kept": true, "done": true}.
"""

import argparse
import hashlib
import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.harness import Scratch, print_table, run
from benchmarks.outcome.workbench import tasks

RULES = Path(__file__).with_name("rules.jsonl")
ARMS = ("nothing", "file", "teamlore")
APPROVED = 200
FIELDS = ("kind", "summary", "why", "scope_paths", "scope_symbols", "scope_callers", "checks")


def rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines() if line.strip()]


def prepare(folder: Path, repo: str, clone: Path) -> None:
    """The written rules, topped up to 200 with the best mined proposals."""
    teamlore = Scratch(folder := folder.resolve() / repo.rpartition("/")[2])
    for arm in ARMS:
        run(["git", "clone", "--quiet", clone, folder / arm / "checkout"], teamlore.env)
    checkout = folder / "teamlore/checkout"
    teamlore.run("connect", checkout, "--name", repo)
    mined = json.loads(teamlore.run("proposals", "--limit", APPROVED, "--json", cwd=checkout))
    own = [rule for rule in rows(RULES) if tasks()[rule["id"]]["repo"] == repo]
    others = rows(RULES.with_name(f"others-{folder.name}.jsonl"))
    distinct = {row["summary"]: row for row in (*own, *others, *mined)}
    rules = [{f: row[f] for f in FIELDS if f in row} for row in distinct.values()][:APPROVED]
    if len(rules) < APPROVED:
        raise SystemExit(f"There are only {len(rules)} rules.")
    random.Random(0).shuffle(rules)
    teamlore.approve(rules, "--repo", repo)
    teamlore.run("scan", cwd=checkout)
    (folder / "file/AGENTS.md").write_text("# Rules\n\n" + "".join(map(_bullet, rules)), "utf-8")
    teamlore.run("setup", "--client", "claude-code", cwd=checkout)
    (checkout / ".git/info/exclude").write_text(".claude/\n.mcp.json\n")
    with teamlore.server(checkout):
        print("Ready.", flush=True)
        sys.stdin.read()


def _bullet(rule: dict[str, Any]) -> str:
    where = ", ".join(rule.get("scope_paths", []))
    parts = (rule["summary"], rule.get("why") and f"Why: {rule['why']}", where and f"({where})")
    return f"- {' '.join(' '.join(filter(None, parts)).split())}\n"


def results(folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each run's arm, a key that does not reveal it, and what the agent did."""
    for file in sorted(folder.glob("*/*/result-*.json")):
        arm, result = file.parent.name, json.loads(file.read_text())
        yield arm, f"{result['id']:02}-{hashlib.sha256(file.read_bytes()).hexdigest()[:6]}", result


def pack(folder: Path) -> None:
    """The judge gets the diff alone: a reply would say where the agent learnt a rule."""
    (folder / "judge").mkdir(exist_ok=True)
    for _, key, result in results(folder):
        task = tasks()[result["id"]]
        parts = {"Ticket": task["task"], "Rule": task["said"], "Kept if": task["pass_if"]}
        parts["Diff"] = result["diff"] or "(no change)"
        text = "".join(f"## {title}\n\n{part}\n\n" for title, part in parts.items())
        (folder / "judge" / f"{key}.md").write_text(text, "utf-8")


def report(folder: Path) -> None:
    verdicts = {v["key"]: v for file in folder.glob("judge/verdicts*.jsonl") for v in rows(file)}
    by_arm = defaultdict(list)
    for arm, key, result in results(folder):
        by_arm[arm].append(result | verdicts[key])
    print_table(
        ("Arm", "Rules kept", "Tickets done", "Characters a ticket", "Broken"),
        [
            (
                arm,
                f"{sum(r['kept'] for r in runs)}/{len(runs)}",
                f"{sum(r['done'] for r in runs)}/{len(runs)}",
                f"{mean(len(r['told']) for r in runs):,.0f}",
                " ".join(map(str, sorted(r["id"] for r in runs if not r["kept"]))),
            )
            for arm, runs in by_arm.items()
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("prepare", "pack", "report"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("repo", nargs="?")
    parser.add_argument("clone", nargs="?", type=Path)
    given = parser.parse_args()
    if given.step == "prepare":
        prepare(given.folder, given.repo, given.clone)
    else:
        {"pack": pack, "report": report}[given.step](given.folder)
