"""Proposals that a person or an agent makes on purpose. They are pending whatever the cap."""

from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Q

from contexts.access import Actor, Right
from contexts.content import clean_content
from contexts.errors import Conflict
from contexts.models import Context, Repository, Status
from contexts.scope import covers
from contexts.store import lock_organization
from contexts.values import Content, fingerprint
from proposals.models import OPEN, Action, Origin, Proposal, State
from proposals.rate import check_proposal_rate
from proposals.review import lock_proposal


@dataclass(frozen=True)
class Submission:
    # The new proposal or else what already says this: an active context, or a proposal that is
    # open or was rejected.
    item: Proposal | Context
    created: bool


def _says_the_same(existing: Proposal | Context, content: Content) -> bool:
    """The summaries are equal; it is still news if it is said of other code."""
    return not existing.scope_paths or all(
        any(covers(scope, path) or scope == path for scope in existing.scope_paths)
        for path in content.scope_paths
    )


@transaction.atomic
def submit_proposal(
    actor: Actor, repository: Repository | None, content: Content, origin: Origin
) -> Submission:
    actor.require_on(repository, Right.PROPOSE)
    content = clean_content(content)
    lock_organization(actor.organization.pk)
    same = Q(organization=actor.organization, summary_digest=fingerprint(content.summary))
    same &= Q(repository=repository) | Q(repository=None)
    contexts = Context.objects.filter(same, status=Status.ACTIVE)
    proposals = Proposal.objects.filter(same, action=Action.ADD, status__in=(*OPEN, State.REJECTED))
    for existing in (*contexts, *proposals):
        if _says_the_same(existing, content):
            if isinstance(existing, Proposal) and existing.status == State.BACKLOG:
                existing.status, existing.capped = State.PENDING, False
                existing.save()
            return Submission(existing, created=False)
    check_proposal_rate(actor)
    proposal = Proposal(
        organization=actor.organization,
        repository=repository,
        origin=origin,
        proposer=actor.user,
        token_id=actor.token_id,
    )
    proposal.content = content
    proposal.save()
    return Submission(proposal, created=True)


def _reword(proposal: Proposal, content: Content) -> None:
    """Give a locked proposal better wording. It keeps the evidence that it had."""
    before = proposal.content
    # The symbols that it had are in the files that it had.
    in_place = content.scope_paths in ((), before.scope_paths)
    proposal.content = clean_content(
        replace(
            content,
            scope_paths=content.scope_paths or before.scope_paths,
            scope_symbols=content.scope_symbols or (before.scope_symbols if in_place else ()),
            evidence=before.evidence + content.evidence,
            end_condition=content.end_condition or before.end_condition,
            scope_callers=content.scope_callers or before.scope_callers,
            checks=content.checks or before.checks,
        )
    )
    proposal.refined = True
    proposal.edits += 1


@transaction.atomic
def refine_proposal(actor: Actor, proposal_id: int, content: Content) -> Proposal:
    """An agent's rewrite of a mined proposal, which puts it before the reviewers."""
    proposal = lock_proposal(actor, proposal_id, Right.PROPOSE)
    if proposal.status not in OPEN:
        raise Conflict(f"Proposal {proposal_id} is already {proposal.status}.")
    if proposal.action != Action.ADD or proposal.proposer not in (None, actor.user):
        raise Conflict(f"Proposal {proposal_id} is not a mined one or yours. Propose a new one.")
    _reword(proposal, content)
    proposal.status, proposal.capped, proposal.proposer = State.PENDING, False, actor.user
    # These are no longer the team's own words, so they are not approved along with their file.
    proposal.group = ""
    proposal.save()
    return proposal


def rescore_proposal(
    seen: Proposal, score: float, content: Content | None, *, set_aside: bool
) -> bool:
    """Store a model's verdict on a mined proposal, and its wording if it gave one.

    False if someone has decided or edited it since it was `seen`. The caller holds the lock.
    """
    untouched = Proposal.objects.filter(status__in=OPEN, edits=seen.edits, refined=False)
    proposal = untouched.filter(pk=seen.pk).first()
    if proposal is None:
        return False
    if content:
        _reword(proposal, content)
        # The miner's symbols went with the miner's paths.
        if content.scope_paths:
            proposal.scope_symbols = list(content.scope_symbols)
    if proposal.capped and set_aside:
        proposal.status = State.BACKLOG
    # The miner's own score orders those that the model values equally.
    proposal.score, proposal.refined = score + proposal.score / 20, True
    proposal.save()
    return True
