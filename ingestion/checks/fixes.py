"""Try a model's checks on the fixes that it learned them from."""

from collections.abc import Iterable, Sequence

from contexts.checks.evaluation import Evaluation
from contexts.checks.values import Check, CheckType, Rule
from contexts.checks.where import CheckIndex
from ingestion.checks.changed_files import changed_files, matches_in_tree, reversed_changes
from ingestion.git import Change, Snapshot


def borne_out(
    snapshot: Snapshot, checks: Sequence[Check], scope_paths: Sequence[str], fixes: Iterable[str]
) -> tuple[Check, ...]:
    """The checks that agree with the code. `fixes` are commits.

    A `forbid` must match what one of the fixes removed, and nothing that this fix wrote. A `keep`
    must match today. A fix that supplied the forgotten file says nothing about a `together`.
    """
    found = filter(None, map(snapshot.at, fixes))
    changes = [c.changes for fix in found for c in fix.history(limit=1, first_parent=True)]

    def holds(check: Check) -> bool:
        rule = Rule(0, (check,), tuple(scope_paths))
        if check.type == CheckType.FORBID:
            return any(_is_repaired(rule, fix, snapshot) for fix in changes)
        return check.type == CheckType.TOGETHER or any(
            matches_in_tree(snapshot, CheckIndex([rule]))
        )

    return tuple(filter(holds, checks))


def _is_repaired(rule: Rule, fix: Sequence[Change], snapshot: Snapshot) -> bool:
    undone, done = (
        Evaluation([rule], changed_files(changes, snapshot.read_blob))
        for changes in (reversed_changes(fix), fix)
    )
    return bool(undone.all_violations) and not done.all_violations
