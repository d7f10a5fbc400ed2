"""Replay checks that were learned from the start of a history on the rest of it.

    python -m benchmarks.checks_replay replay CLONE CUT PROPOSALS.json FOLDER
    python -m benchmarks.checks_replay score FOLDER…

`replay` writes `cases.md` for a judge, who answers in `verdicts.jsonl` beside it, one line a case:
`{"id": "A1", "true": false, "reason": "…"}`. PROPOSALS.json is `teamlore proposals --json` at CUT.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table, read_lines
from contexts.checks.evaluation import Evaluation, Violation
from contexts.checks.plain_form import check_line
from contexts.checks.values import CheckType, Rule, stored_rule
from contexts.checks.where import CheckIndex
from ingestion.checks.changed_files import (
    changed_files,
    matches_in_tree,
    reversed_changes,
    with_new_names,
)
from ingestion.git import Commit, Snapshot

# After this many merges against a check, teamlore asks whether it still holds.
BEFORE_RECHECK = 3
_PLACES_SHOWN = 3
_LINES_AROUND = 8
QUESTIONS = {
    "A": "Does this commit really break the rule at one of these places?",
    "F": "Did this commit remove one of these lines in order to fix the rule's mistake?",
}


def cases(
    head: Snapshot, commits: list[Commit], rules: list[Rule], old: list[Violation]
) -> Iterator[tuple[str, Commit, list[Violation]]]:
    """An alarm ("A"), or the removal of a match that was there at the cut ("F"), for one rule."""
    at_cut, index = {(v.rule.id, v.text) for v in old}, CheckIndex(rules)
    for commit in commits:
        alarms = Evaluation(index, changed_files(commit.changes, head.read_blob)).violations
        undoing = changed_files(reversed_changes(commit.changes), head.read_blob)
        deleted = {change.path for change in commit.changes if not change.blob}
        removed = [
            v
            for v in Evaluation(index, undoing).violations
            if (v.rule.id, v.text) in at_cut and v.line and v.path not in deleted
        ]
        for kind, found in (("A", alarms), ("F", removed)):
            # Two wordings of one rule would count one place twice.
            seen: set[str] = set()
            for rule_id in dict.fromkeys(violation.rule.id for violation in found):
                theirs = [v for v in found if v.rule.id == rule_id]
                if seen.isdisjoint(places := {v.place for v in theirs}):
                    yield kind, commit, theirs
                seen |= places
        if renamed := {c.old_path: c.path for c in commit.changes if c.old_path}:
            index = CheckIndex(rules := [with_new_names(rule, renamed) for rule in rules])


def case_text(head: Snapshot, name: str, commit: Commit, found: list[Violation]) -> Iterator[str]:
    rule = found[0].rule
    yield f"## {name}: {QUESTIONS[name[0]]}\nRule: {rule.summary}\nWhy: {rule.why}"
    yield f"Commit {commit.hash[:12]}: {commit.subject}"
    for violation in found[:_PLACES_SHOWN]:
        is_before = name[0] == "F" or violation.removed_line
        side = head.at(commit.parents[0] if is_before else commit.hash)
        lines = (side.text(violation.path) or "").split("\n")
        line = violation.line or violation.removed_line or 1
        what = "before the commit" if name[0] == "F" else violation.problem
        yield f"\n{violation.place} ({what}; the check is {check_line(violation.check)[:300]})\n```"
        for n in range(max(1, line - _LINES_AROUND), min(len(lines), line + _LINES_AROUND) + 1):
            yield f"{'>' if n == line else ' '} {lines[n - 1][:200]}"
        yield "```"
    yield f"{len(found)} places in all.\n"


def replay(clone: Path, cut: str, proposals: Path, folder: Path) -> None:
    rows = json.loads(proposals.read_text(encoding="utf-8"))
    rules = [stored_rule(row) for row in rows if row["checks"]]
    listed: list[dict[str, Any]] = []
    text: list[str] = []
    with Snapshot.open(clone) as head:
        commits = list(head.history(since=cut, first_parent=True))[::-1]
        matches = matches_in_tree(head.at(cut), CheckIndex(rules))
        old = [match for match in matches if match.check.type == CheckType.FORBID]
        for kind, commit, found in cases(head, commits, rules, old):
            name = f"{kind}{len(listed) + 1}"
            listed.append({"id": name, "commit": commit.hash, "rule": found[0].rule.id})
            text += case_text(head, name, commit, found)
    checks = sum(len(rule.checks) for rule in rules)
    result = {"checks": checks, "commits": len(commits), "matches": len(old), "cases": listed}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "replay.json").write_text(json.dumps(result, indent=1), encoding="utf-8")
    (folder / "cases.md").write_text("\n".join(text), encoding="utf-8")


def figures(folder: Path) -> Counter[str]:
    result = json.loads((folder / "replay.json").read_text(encoding="utf-8"))
    true = {row["id"]: row["true"] for row in read_lines(folder / "verdicts.jsonl")}
    counts = Counter({name: result[name] for name in ("checks", "commits", "matches")})
    alarms = [case for case in result["cases"] if case["id"][0] == "A"]
    counts["alarmed"], counts["alarms"] = len({case["commit"] for case in alarms}), len(alarms)
    counts["fixed"] = sum(true[case["id"]] for case in result["cases"] if case["id"][0] == "F")
    by_rule: Counter[int] = Counter()
    for case in alarms:
        by_rule[case["rule"]] += 1
        is_early = by_rule[case["rule"]] <= BEFORE_RECHECK
        counts.update(true=true[case["id"]], early=is_early, early_true=is_early * true[case["id"]])
    return counts


def score(folders: list[Path]) -> None:
    def share(part: int, whole: int) -> str:
        return f"{part} of {whole} ({part / max(whole, 1):.1%})"

    each = {folder.name: figures(folder) for folder in folders}
    header = ["Application", "Checks", "Commits with an alarm", "True alarms"]
    header += ["True, of a rule's first three", "Matches at the cut", "Later fixes of those"]
    rows = (
        [
            name,
            c["checks"],
            share(c["alarmed"], c["commits"]),
            share(c["true"], c["alarms"]),
            share(c["early_true"], c["early"]),
            c["matches"],
            c["fixed"],
        ]
        for name, c in (each | {"All": sum(each.values(), Counter())}).items()
    )
    print_table(header, rows)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["replay", clone, cut, proposals, folder]:
            replay(Path(clone), cut, Path(proposals), Path(folder))
        case ["score", *folders] if folders:
            score(list(map(Path, folders)))
        case _:
            raise SystemExit(__doc__)
