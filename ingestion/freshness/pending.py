"""Keeps open proposals with their code where mining the changed files again would not."""

from django.db import transaction

from contexts.models import Freshness
from contexts.store import lock_organization
from ingestion.freshness.anchor import State, source_commits
from ingestion.freshness.judge import Verdict, judge, may_concern
from ingestion.freshness.reverts import has_reverts
from ingestion.freshness.survey import Survey
from ingestion.freshness.tree import Move, Tree
from ingestion.scan_runs.run import ScanRun
from proposals.intake import move_proposal, withdraw_proposals
from proposals.models import Action, Origin, Proposal


def follow_proposals(run: ScanRun) -> None:
    """Move their scope and evidence; withdraw those whose code or evidence has gone."""
    if not run.changes or not run.previous:
        return
    move = Move(Tree(run.snapshot), run.previous, run.changes)
    proposals = Proposal.objects.open().filter(repository=run.repository)
    proposals = proposals.filter(action__in=(Action.ADD, Action.EDIT)).defer("excerpt")
    if not (move.vacated or has_reverts(move)):
        # Only a deletion, a rename or a revert is worth reading a backlog of thousands for.
        proposals = proposals.exclude(origin=Origin.SCAN)
    affected = [p for p in proposals if _is_affected(p, move)]
    earlier = move.tree.at(run.previous) if affected else None
    if earlier is None:
        return
    survey = Survey(earlier, (name for proposal in affected for name in proposal.scope_symbols))
    verdicts = {p: judge(p.content, survey.anchor(p.content), move) for p in affected}
    with transaction.atomic():
        lock_organization(run.repository.organization_id)
        current = proposals.in_bulk([proposal.pk for proposal in affected])
        lost = []
        for read, verdict in verdicts.items():
            proposal = current.get(read.pk)
            if proposal is None or proposal.edits != read.edits:
                continue
            if proposal.action == Action.ADD and _is_lost(verdict):
                lost.append(proposal.pk)
            elif verdict.content != proposal.content:
                move_proposal(proposal, verdict.content)
        run.withdrawn += withdraw_proposals(run.repository, lost)


def _is_affected(proposal: Proposal, move: Move) -> bool:
    content = proposal.content
    if proposal.origin != Origin.SCAN:
        return may_concern(content, move)
    # Mining has just read the changed files, and moved the proposals that came from them.
    reverted = bool(source_commits(content)) and has_reverts(move)
    return reverted or any(map(move.vacates, content.scope_paths))


def _is_lost(verdict: Verdict) -> bool:
    passages = {part.state for part in verdict.anchor.passages} - {State.AWAITED}
    if verdict.freshness == Freshness.GONE or passages == {State.LOST}:
        return True
    return bool(verdict.anchor.reverted_by) and not passages
