"""Proposals that a person or an agent makes on purpose. They are pending whatever the cap."""

from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.content import clean_content
from contexts.errors import Conflict, Forbidden
from contexts.models import Context, Repository
from contexts.store import lock_organization
from contexts.values import Content, Evidence, Source
from proposals.lookups import credibility, is_invented, set_content
from proposals.mentions import Said, record_mentions
from proposals.models import OPEN, Action, Origin, Proposal, State
from proposals.rate import check_proposal_rate
from proposals.repeats import add_repeat, find_repeated, find_reworded, is_open, lift
from proposals.review import lock_proposal


@dataclass(frozen=True)
class Submission:
    # The new proposal or else what already says this: an active context, or a proposal that is
    # open or was rejected.
    item: Proposal | Context
    created: bool


def submit_proposal(
    actor: Actor,
    repository: Repository | None,
    content: Content,
    origin: Origin,
    *,
    typed: str = "",
    as_new: bool = False,
) -> Submission:
    """Queue a rule, or count it as a repeat of what already says it.

    `typed` is the sentence, if we know that the actor typed it. With `as_new`, only the very same
    summary makes it a repeat.
    """
    actor.require_on(repository, Right.PROPOSE)
    if typed:
        said = Evidence(Source.CONVERSATION, quote=typed, verified=True)
        content = replace(content, evidence=(*content.evidence, said))
    content, organization_id = clean_content(content), actor.organization.pk
    reworded = "" if as_new else find_reworded(organization_id, repository, content)
    with transaction.atomic():
        lock_organization(organization_id)
        item = earlier = find_repeated(organization_id, repository, content, reworded)
        if item is None:
            item = _create(actor, repository, content, origin)
        elif isinstance(item, Proposal) and is_open(item):
            wording = Source.CONVERSATION if origin == Origin.PERSON else Source.AGENT
            add_repeat(item, content, repository, wording)
            lift(item, credibility(item.content))
        # What is said most often leads the queue, whatever its score.
        if not is_invented(content):
            heard = (e.quote for e in content.evidence if e.source == Source.CONVERSATION)
            quoted = next(filter(None, heard), "") if origin == Origin.AGENT else ""
            statement = Said("", timezone.now(), typed=typed, quoted=quoted)
            record_mentions(item, [statement], actor, repository)
    return Submission(item, created=earlier is None)


def _create(
    actor: Actor, repository: Repository | None, content: Content, origin: Origin
) -> Proposal:
    check_proposal_rate(actor)
    proposal = Proposal(
        organization=actor.organization,
        repository=repository,
        origin=origin,
        score=credibility(content),
        proposer=actor.user,
        token_id=actor.token_id,
    )
    proposal.content = content
    proposal.save()
    actor.audit("proposed", f"proposal {proposal.pk}", repository)
    return proposal


@transaction.atomic
def withdraw_own_proposal(actor: Actor, proposal_id: int) -> Proposal:
    """Its author takes it out of the queue, which needs no right to review."""
    proposal = lock_proposal(actor, proposal_id, Right.PROPOSE)
    if proposal.status not in OPEN:
        raise Conflict(f"Proposal {proposal_id} is already {proposal.status}.")
    is_theirs = proposal.proposer == actor.user and proposal.origin != Origin.SCAN
    if not is_theirs or proposal.action != Action.ADD or proposal.people > 1:
        raise Forbidden(f"Proposal {proposal_id} is not yours alone, so a reviewer decides it.")
    proposal.status = State.WITHDRAWN
    proposal.edits += 1
    proposal.save()
    actor.audit("withdrawn", f"proposal {proposal_id}", proposal.repository)
    return proposal


def _reword(proposal: Proposal, content: Content) -> None:
    """Give a locked proposal better wording. It keeps the evidence that it had."""
    before = proposal.content
    # The symbols that it had are in the files that it had.
    in_place = content.scope_paths in ((), before.scope_paths)
    reworded = replace(
        content,
        scope_paths=content.scope_paths or before.scope_paths,
        scope_symbols=content.scope_symbols or (before.scope_symbols if in_place else ()),
        evidence=before.evidence + content.evidence,
        end_condition=content.end_condition or before.end_condition,
        scope_callers=content.scope_callers or before.scope_callers,
        checks=content.checks or before.checks,
    )
    set_content(proposal, clean_content(reworded))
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
