"""The scan's step: re-check every approved context against the default branch."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby, islice, starmap
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from contexts.content import clean_content, clean_text
from contexts.end_conditions import Deadline, VersionReached, read_condition
from contexts.models import Context, Freshness, Revision, Status
from contexts.services import save_revisions
from contexts.store import lock_organization, save_contexts
from contexts.values import Content
from ingestion.freshness import explain, rechecks
from ingestion.freshness.anchor import Anchor, State, stored_places
from ingestion.freshness.replay import replay
from ingestion.freshness.reverts import has_reverts
from ingestion.freshness.tracker import AnchorTracker
from ingestion.freshness.tracking import Tracked
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.freshness.verdict import recheck_keys
from ingestion.scan_runs.run import ScanRun
from proposals.changes import set_reason
from proposals.models import OPEN, Cause, Reason

if TYPE_CHECKING:
    from ingestion.freshness.endings.versions import Versions

UNMERGED_PATIENCE = timedelta(days=30)
# Contexts stored under one hold of the lock, so that reviewers never wait long.
_BATCH = 200
# How often a context that people keep editing is judged again before the next scan gets it.
_ATTEMPTS = 3
# Covers edits that were made while the last scan was finishing.
_MARGIN = timedelta(minutes=1)


@dataclass
class _Update:
    # As read, at the revision that was judged.
    context: Context
    tracked: Tracked
    # For the revision; none is made for lines that merely moved.
    notes: list[str]
    reason: str
    patch: str
    ask: bool
    # What shows that its end condition is met; "" if it is not; None if that is as it was.
    ended: str | None


def check_freshness(run: ScanRun) -> None:
    contexts = Context.objects.filter(repository=run.repository, status=Status.ACTIVE)
    _retract_edited_endings(run, contexts)
    touched = _edited_by_people(run)
    diff = TreeDiff.of_scan(run)
    anchored = Q(anchor__has_key="basis")
    waiting = Q(anchor__has_key="incomplete") | Q(freshness=Freshness.UNMERGED)
    waiting |= ~anchored | ~Q(end_condition="")
    due = touched | set(contexts.filter(waiting).values_list("pk", flat=True))
    if not run.unchanged:
        due |= _affected(run, diff, dict(contexts.filter(anchored).values_list("pk", "anchor")))
    for _ in range(_ATTEMPTS):
        if due:
            due = _FreshnessCheck(run, diff, list(contexts.in_bulk(due).values()), touched).run()
    if postponed := contexts.filter(anchor__has_key="incomplete").count():
        run.notice(
            f"Contexts not re-checked, because this partial clone lacks changed files: {postponed}."
            " They will be once you have checked out the scanned commit."
        )


def _affected(run: ScanRun, diff: TreeDiff, anchors: dict[int, dict[str, Any]]) -> set[int]:
    """Those with a file that any of the commits changed; all, if a commit was undone."""
    if not anchors or run.full or diff.since is None or has_reverts(diff):
        return set(anchors)
    between = {c.old_path or c.path for commit in diff.branch_commits for c in commit.changes}
    files = diff.tree.files

    def is_affected(name: str, state: str, path: str, blob: str) -> bool:
        edited = files.get(path) != blob if path else diff.removes(name)
        return edited or state != State.PRESENT or path in between

    return {
        pk
        for pk, anchor in anchors.items()
        if anchor["reverted_by"] or any(starmap(is_affected, stored_places(anchor)))
    }


def _edited_by_people(run: ScanRun) -> set[int]:
    """These may have new evidence, or be back from retirement with an old anchor."""
    since = (run.repository.scanned_at or timezone.now()) - _MARGIN
    recent = Revision.objects.filter(
        context__repository=run.repository, number__gt=1, created_at__gte=since
    )
    return set(recent.exclude(actor_name=rechecks.SCAN).values_list("context", flat=True))


def _retract_edited_endings(run: ScanRun, contexts: QuerySet[Context]) -> None:
    """A re-check must not say that it can go once a person has changed the condition."""
    said = Reason.objects.filter(proposal__status__in=OPEN, cause=Cause.ENDING)
    outdated = contexts.filter(end_condition_met=False, changes__in=said.values("proposal"))
    if outdated.exists():
        with transaction.atomic():
            lock_organization(run.repository.organization_id)
            for context in outdated:
                set_reason(context, Cause.ENDING, "")


class _FreshnessCheck:
    def __init__(
        self, run: ScanRun, diff: TreeDiff, contexts: list[Context], touched: set[int]
    ) -> None:
        self.scan, self.touched = run, touched
        # Neighbours share their files, which are then parsed once.
        self.contexts = sorted(
            contexts, key=lambda c: ("" if c.anchor else c.anchor_commit, c.scope_paths[:1])
        )
        self.tracker = AnchorTracker(diff, contexts)
        self.today = timezone.now().date()

    def run(self) -> set[int]:
        """Returns the contexts that someone changed in the meantime."""
        updates = filter(None, starmap(self._update, self._tracked()))
        edited_meanwhile: set[int] = set()
        while batch := list(islice(updates, _BATCH)):
            edited_meanwhile.update(_store(batch))
        return edited_meanwhile

    def _tracked(self) -> Iterator[tuple[Context, Anchor, TreeDiff, Tracked]]:
        """Each context, its anchor and diff at the start, and the result."""
        for diff, group in groupby(map(self._start, self.contexts), key=itemgetter(2)):
            contexts, starts, _ = zip(*group, strict=True)
            results = replay(starts, diff) if diff else starts
            for context, start, result in zip(contexts, starts, results, strict=True):
                yield context, start.anchor, diff or self.tracker.diff, result

    def _start(self, context: Context) -> tuple[Context, Tracked, TreeDiff | None]:
        """No diff if its anchor is up to date."""
        stored = Anchor.read(context.anchor, context.content)
        if stored and self.scan.unchanged and not (stored.incomplete or context.pk in self.touched):
            return context, Tracked(context.content, stored), None
        confirmed = not stored and context.pk in self._confirmed_gone
        return context, *self.tracker.start(context, confirmed_gone=confirmed)

    def _update(
        self, context: Context, before: Anchor, diff: TreeDiff, tracked: Tracked
    ) -> _Update | None:
        content = context.content
        stored = Anchor.read(context.anchor, content)
        ended = self._ended(context, tracked)
        asked = self._recheck_keys(tracked)
        anchor = replace(
            tracked.anchor,
            asked=tuple(sorted({*asked, *before.asked})) if asked else (),
            condition=content.end_condition,
        )
        if (anchor, tracked.content, ended) == (stored, content, None):
            return None
        tracked = Tracked(_storable(tracked, context), anchor)
        reason, patch = self._explanation(tracked) if asked else ("", "")
        ask = not asked <= set(before.asked)
        notes = _notes(context, tracked, reason if ask else "")
        if commit := notes and explain.responsible_commit(before, anchor, diff):
            notes.append(f"Commit {commit}.")
        return _Update(context, tracked, notes, reason, patch, ask, ended)

    @cached_property
    def _confirmed_gone(self) -> set[int]:
        """A person kept these although their code had gone, so its absence raises no re-check."""
        revised = {c.pk: c for c in self.contexts if c.revision > 1}
        gone = Revision.objects.filter(
            context__repository=self.scan.repository, snapshot__freshness=Freshness.GONE.value
        )
        return {
            pk
            for pk, snapshot in gone.values_list("context", "snapshot")
            if pk in revised
            and snapshot["scope_paths"] == revised[pk].scope_paths
            and snapshot["scope_symbols"] == revised[pk].scope_symbols
        }

    def _recheck_keys(self, tracked: Tracked) -> set[str]:
        if tracked.freshness != Freshness.UNMERGED:
            return recheck_keys(tracked.anchor)
        overdue = self.today - date.fromisoformat(tracked.anchor.day) >= UNMERGED_PATIENCE
        return {Freshness.UNMERGED.value} if overdue else set()

    def _explanation(self, tracked: Tracked) -> tuple[str, str]:
        if tracked.freshness == Freshness.UNMERGED:
            parts = tracked.anchor.paths + tracked.anchor.symbols
            missing = ", ".join([part.name for part in parts if part.state == State.AWAITED][:5])
            days = UNMERGED_PATIENCE.days
            return f"After {days} days, its code is still not on the default branch: {missing}.", ""
        return "\n".join(explain.reasons(tracked)), explain.diff_of(tracked, self.tracker.tree)

    def _ended(self, context: Context, tracked: Tracked) -> str | None:
        condition = read_condition(context.end_condition) if context.end_condition else None
        proof = None
        if isinstance(condition, Deadline):
            proof = f"{condition} has come" if condition.day <= self.today else ""
        elif isinstance(condition, VersionReached) and (
            tracked.anchor.condition != context.end_condition or self._dependencies_changed
        ):
            proof = self._versions.reached(condition, tracked.content)
        return None if proof is None or bool(proof) == context.end_condition_met else proof

    @cached_property
    def _dependencies_changed(self) -> bool:
        if self.scan.unchanged:
            return False
        from ingestion.freshness.endings.manifests import ecosystem_of

        diff = self.tracker.diff
        return self.scan.full or any(map(ecosystem_of, (*diff.changes, *diff.removed)))

    @cached_property
    def _versions(self) -> "Versions":
        from ingestion.freshness.endings.versions import Versions

        return Versions(self.scan.snapshot, self.scan.notice)


def _storable(tracked: Tracked, context: Context) -> Content:
    """New names come from the repository, so they are cleaned like any other text."""
    content = tracked.content
    if not _scope_moved(context, content):
        return content
    # Cleaning would merge equal evidence, and the anchor pairs with it by position.
    return replace(clean_content(content), evidence=content.evidence)


def _scope_moved(context: Context, content: Content) -> bool:
    before = [*context.scope_paths, *context.scope_symbols]
    return before != [*content.scope_paths, *content.scope_symbols]


def _notes(context: Context, tracked: Tracked, reason: str) -> list[str]:
    notes, content = [], tracked.content
    if _scope_moved(context, content):
        before = [*context.scope_paths, *context.scope_symbols]
        after = [*content.scope_paths, *content.scope_symbols]
        left, came = _listed(before, after), _listed(after, before)
        moved = (
            f"from {left} to {came}"
            if left and came
            else f"{'to' if came else 'out of'} {left}{came}"
        )
        notes.append(f"Followed its code {moved}.")
    if tracked.freshness != context.freshness:
        defaults = {
            Freshness.FRESH: "Its code is on the default branch as it was approved.",
            Freshness.UNMERGED: "Its code is not on the default branch yet.",
        }
        notes.append(
            reason or defaults.get(tracked.freshness) or " ".join(explain.reasons(tracked))
        )
    return notes


def _listed(names: Iterable[str], but: Collection[str]) -> str:
    return ", ".join([name for name in names if name not in but][:5])


@transaction.atomic
def _store(updates: list[_Update]) -> list[int]:
    lock_organization(updates[0].context.organization_id)
    rows = Context.objects.filter(pk__in=[update.context.pk for update in updates])
    revisions = dict(rows.values_list("pk", "revision"))
    reported = Reason.objects.filter(proposal__target__in=rows, proposal__status__in=OPEN)
    under_review = set(reported.values_list("proposal__target", flat=True))
    by_note: dict[str, list[Context]] = {}
    edited_meanwhile = []
    for update in updates:
        context = update.context
        if revisions.get(context.pk) != context.revision:
            edited_meanwhile.append(context.pk)
            continue
        context.content, context.freshness = update.tracked.content, update.tracked.freshness
        context.anchor = update.tracked.anchor.json()
        context.anchor_commit = context.anchor_commit or update.tracked.anchor.first_commit
        if update.reason or context.pk in under_review:
            set_reason(context, Cause.CODE, update.reason, diff=update.patch, ask=update.ask)
        if update.ended is not None:
            context.end_condition_met = bool(update.ended)
            if update.ended:
                update.notes.append(rechecks.announce_ending(context, update.ended))
            else:
                update.notes.append("Its end condition is no longer met.")
                set_reason(context, Cause.ENDING, "")
        by_note.setdefault(" ".join(update.notes), []).append(context)
    save_contexts(by_note.pop("", []))
    for note, contexts in by_note.items():
        save_revisions(contexts, rechecks.SCAN, clean_text(note))
    return edited_meanwhile
