"""The scan's step: count what was merged against checks, and ask about rules that people ignore."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction

from contexts.checks.evaluation import Evaluation, Violation
from contexts.checks.plain_form import check_line
from contexts.checks.values import Check, CheckType
from contexts.checks.where import CheckIndex
from contexts.content import first_few
from contexts.digests import digest
from contexts.models import Context, Status
from contexts.store import lock_organization
from ingestion.checks.changed_files import changed_files, with_new_names
from ingestion.checks.moved_paths import follow_moved_paths
from ingestion.checks.rules import checked_contexts, rule_of
from ingestion.freshness.flags import flag_context
from ingestion.git import Commit
from ingestion.models import CheckCount, CheckOutcome
from ingestion.scan_runs.run import ScanRun
from proposals.changes import set_reason
from proposals.models import Cause

MERGES_BEFORE_RECHECK = 3
MAX_COMMITS = 1_000
# A committer's clock may be behind ours.
_CLOCK_MARGIN = timedelta(minutes=1)


class Merge(NamedTuple):
    """One commit on the scanned branch, with its violations of one check."""

    commit: Commit
    context: Context
    check: Check
    violations: list[Violation]


def count_merged_violations(run: ScanRun) -> None:
    """It runs before freshness, while scopes still name the files of the previous scan."""
    if run.previous in (None, run.snapshot.commit):
        return
    if contexts := {context.pk: context for context in checked_contexts(run.repository)}:
        _store(run, list(_merges(run, contexts)))
        follow_moved_paths(run, [c for c in contexts.values() if c.repository_id])


def _merges(run: ScanRun, contexts: dict[int, Context]) -> Iterator[Merge]:
    history = run.snapshot.history(since=run.previous, limit=MAX_COMMITS + 1, first_parent=True)
    if len(commits := list(history)) > MAX_COMMITS:
        run.notice(f"Checks were run on the latest {MAX_COMMITS:,} new commits only.")
    rules = list(map(rule_of, contexts.values()))
    index = CheckIndex(rules)
    for commit in reversed(commits[:MAX_COMMITS]):
        found: dict[tuple[int, int], list[Violation]] = {}
        changes = changed_files(commit.changes, run.snapshot.read_blob) if commit.parents else []
        for v in Evaluation(index, changes).all_violations:
            found.setdefault((v.rule.id, v.rule.checks.index(v.check)), []).append(v)
        for (context_id, number), violations in found.items():
            context = contexts[context_id]
            if not _came_before(commit, context, run):
                yield Merge(commit, context, context.content.checks[number], violations)
        if renamed := {c.old_path: c.path for c in commit.changes if c.old_path}:
            rules = [with_new_names(rule, renamed) for rule in rules]
            index = CheckIndex(rules)


def _came_before(commit: Commit, context: Context, run: ScanRun) -> bool:
    """Whether it was made after the last scan, but before the context was approved."""
    scanned, approved = run.repository.scanned_at, context.created_at - _CLOCK_MARGIN
    return scanned is not None and scanned.timestamp() < commit.committed < approved.timestamp()


@transaction.atomic
def _store(run: ScanRun, merges: Sequence[Merge]) -> None:
    if not merges:
        return
    lock_organization(run.repository.organization_id)
    active = Context.objects.filter(status=Status.ACTIVE).in_bulk({m.context.pk for m in merges})
    for merge in merges:
        if (context := active.get(merge.context.pk)) and _count(run, merge):
            _ask_if_due(context, merge)


def _count(run: ScanRun, merge: Merge) -> bool:
    """False if it was counted before: by a scan that was killed, or under another hash."""
    commit, paths = merge.commit, {violation.path for violation in merge.violations}
    blobs = [change.blob for change in commit.changes if change.path in paths]
    outcomes = Counter(
        CheckOutcome.EXCUSED if violation.excused else CheckOutcome.MERGED
        for violation in merge.violations
    )
    rows = [
        CheckCount.objects.get_or_create(
            repository=run.repository,
            context=merge.context,
            outcome=outcome,
            check_digest=_check_digest(merge.check),
            occasion=digest(commit.date.timestamp(), commit.subject, blobs),
            defaults={"count": count},
        )
        for outcome, count in outcomes.items()
    ]
    return any(is_new for _, is_new in rows)


def _check_digest(check: Check) -> str:
    """Without its paths, which scans move."""
    return digest(check.type.value, check.pattern, check.unless)


def _ask_if_due(context: Context, merge: Merge) -> None:
    commit, check = merge.commit.hash[:10], check_line(merge.check)
    broken = [violation for violation in merge.violations if not violation.excused]
    unasked = CheckCount.objects.filter(
        context=context, check_digest=_check_digest(merge.check), asked=False
    )
    # An organization's standard does not stand or fall with one repository's code.
    if broken and merge.check.type == CheckType.KEEP and context.repository_id:
        where = first_few(list(dict.fromkeys(violation.path for violation in broken)), 3)
        reason = f"Commit {commit} removed what its check keeps, in {where}: {broken[0].text}"
        flag_context(context, Cause.CHECKS, reason)
    elif (times := unasked.values("repository", "occasion").distinct().count()) >= (
        MERGES_BEFORE_RECHECK
    ):
        # Who reviews an organization's context may not see this repository.
        latest = f" The latest is commit {commit}." if context.repository_id else ""
        reason = f"It may be out of date: {times} changes were merged against its check ({check})."
        set_reason(context, Cause.CHECKS, reason + latest)
    else:
        return
    unasked.update(asked=True)
