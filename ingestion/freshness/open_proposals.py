"""Update the scopes of open proposals whose code moved, which mining again would not do."""

from django.db import transaction

from contexts.models import Freshness
from contexts.store import lock_organization
from ingestion.freshness.anchor import State, source_commits
from ingestion.freshness.builder import AnchorBuilder
from ingestion.freshness.replay import replay
from ingestion.freshness.reverts import has_reverts
from ingestion.freshness.tracking import Tracked, may_affect, with_revert
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.scan_runs.run import ScanRun
from proposals.intake import move_proposal, withdraw_proposals
from proposals.models import Action, Origin, Proposal


def follow_proposals(run: ScanRun) -> None:
    """Move their scope and evidence; withdraw those whose code or evidence has gone."""
    if not run.changes or not run.previous:
        return
    diff = TreeDiff.of_scan(run)
    proposals = Proposal.objects.open().filter(repository=run.repository)
    proposals = proposals.filter(action__in=(Action.ADD, Action.EDIT)).defer("excerpt")
    if not (diff.removed or diff.overwritten or has_reverts(diff)):
        # Only a deletion, a rename or a revert is worth reading a backlog of thousands for.
        proposals = proposals.exclude(origin=Origin.SCAN)
    affected = [p for p in proposals if _is_affected(p, diff)]
    earlier = diff.tree.at(run.previous) if affected else None
    if earlier is None:
        return
    builder = AnchorBuilder(
        earlier, (name for proposal in affected for name in proposal.scope_symbols)
    )
    results = {p: Tracked(p.content, builder.anchor(p.content)) for p in affected}
    moving = [p for p in affected if _may_have_moved(p, diff)]
    moved = dict(zip(moving, replay([results[p] for p in moving], diff), strict=True))
    results = {p: moved.get(p) or with_revert(tracked, diff) for p, tracked in results.items()}
    with transaction.atomic():
        lock_organization(run.repository.organization_id)
        current = proposals.in_bulk([proposal.pk for proposal in affected])
        lost = []
        for read, tracked in results.items():
            proposal = current.get(read.pk)
            if proposal is None or proposal.edits != read.edits:
                continue
            if proposal.action == Action.ADD and _is_lost(tracked):
                lost.append(proposal.pk)
            elif tracked.content != proposal.content:
                move_proposal(proposal, tracked.content)
        run.withdrawn += withdraw_proposals(run.repository, lost)


def _is_affected(proposal: Proposal, diff: TreeDiff) -> bool:
    reverted = bool(source_commits(proposal.content)) and has_reverts(diff)
    return reverted or _may_have_moved(proposal, diff)


def _may_have_moved(proposal: Proposal, diff: TreeDiff) -> bool:
    if proposal.origin != Origin.SCAN:
        return may_affect(proposal.content, diff)
    # Mining has just read the changed files, and moved the proposals that came from them.
    return any(map(diff.removes, proposal.scope_paths))


def _is_lost(tracked: Tracked) -> bool:
    passages = {part.state for part in tracked.anchor.passages} - {State.AWAITED}
    if tracked.freshness == Freshness.GONE or passages == {State.LOST}:
        return True
    return bool(tracked.anchor.reverted_by) and not passages
