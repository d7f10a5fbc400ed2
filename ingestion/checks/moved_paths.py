"""A check's own paths follow moved files, as its context's scope does."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction

from contexts.checks.parsing import MAX_PATHS
from contexts.checks.plain_form import check_line
from contexts.checks.values import Check
from contexts.content import clean_verbatim
from contexts.models import Context
from contexts.services import save_revisions
from contexts.store import lock_organization
from ingestion.freshness.anchor import Part, State
from ingestion.freshness.flags import flag_context
from ingestion.freshness.folders import follow_folder
from ingestion.freshness.paths import successors
from ingestion.freshness.rechecks import SCAN
from ingestion.freshness.tree import Tree
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.scan_runs.run import ScanRun
from proposals.models import Cause


def follow_moved_paths(run: ScanRun, contexts: Sequence[Context]) -> None:
    diff = TreeDiff(Tree(run.snapshot), run.previous, run.changes)
    moved = {
        before: after
        for context in (contexts if diff.removed else ())
        for before in context.content.checks
        if (after := _in_force_after(before, diff)) != before
    }
    if not moved:
        return
    with transaction.atomic():
        lock_organization(run.repository.organization_id)
        # Read again: a person may have edited them meanwhile.
        current = Context.objects.in_bulk([context.pk for context in contexts]).values()
        for context in (context for context in current if moved.keys() & context.content.checks):
            checks = {check: moved.get(check, check) for check in context.content.checks}
            context.content = replace(context.content, checks=tuple(filter(None, checks.values())))
            save_revisions([context], SCAN, "Its checks followed files that moved or went.")
            if lost := "; ".join(check_line(check) for check in checks if not checks[check]):
                reason = f"A check wanted a file that has been deleted, and was removed: {lost}"
                flag_context(context, Cause.CHECKS, reason)


def _in_force_after(check: Check, diff: TreeDiff) -> Check | None:
    """None if no change could satisfy it any more. A folder that is empty may be filled again."""
    check = followed_check(check, diff)
    is_gone = (path in diff.removed and not diff.tree.has(path) for path in check.with_paths)
    return None if check.with_paths and all(is_gone) else check


def followed_check(check: Check, diff: TreeDiff) -> Check:
    paths, with_paths = (_followed(scopes, diff) for scopes in (check.paths, check.with_paths))
    return check._replace(paths=paths, with_paths=with_paths)


def _followed(scopes: tuple[str, ...], diff: TreeDiff) -> tuple[str, ...]:
    """A path whose files were deleted stays: with none, a check would look everywhere."""
    places: list[str] = []
    for scope in scopes:
        if removed := diff.removed.get(scope):
            places += successors(scope, removed.old_blob, diff) or [scope]
        elif diff.removes(scope):
            places += follow_folder(Part(scope, State.PRESENT), diff, diff) or [scope]
        else:
            places.append(scope)
    return tuple(dict.fromkeys(map(clean_verbatim, places)))[:MAX_PATHS]
