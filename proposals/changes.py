"""Proposals about a context that is already approved: re-check it, edit it or retire it."""

from django.db import transaction

from contexts.access import Actor, Right
from contexts.content import clean_content, clean_text, clean_verbatim, parse_text, shorten
from contexts.errors import Conflict, Invalid
from contexts.models import Context, Status
from contexts.services import find_context
from contexts.store import lock_organization
from contexts.values import MAX_WHY, Content
from proposals.erased_text import Scrubber
from proposals.models import Action, Cause, Origin, Proposal, State
from proposals.rate import check_proposal_rate

MAX_REASON = 2_000
MAX_DIFF = 20_000


@transaction.atomic
def propose_change(
    context: Context,
    action: Action,
    note: str,
    *,
    origin: Origin,
    content: Content | None = None,
    diff: str = "",
    actor: Actor | None = None,
) -> Proposal:
    """Queue a change. A context has one open re-check, which gathers every reason for it."""
    lock_organization(context.organization_id)
    note, diff = clean_text(note), _clean_diff(context, diff)
    content = clean_content(content) if content else context.content
    for proposal in Proposal.objects.open().filter(target=context, action=action):
        if action == Action.EDIT and proposal.content != content:
            continue
        is_new = note not in (known := proposal.note) and len(known) < MAX_WHY
        if is_new:
            proposal.reasons.create(text=note)
        if is_new or diff not in ("", proposal.diff):
            proposal.diff = diff or proposal.diff
            proposal.edits += 1
            proposal.save()
        return proposal
    proposal = Proposal(
        organization_id=context.organization_id,
        repository_id=context.repository_id,
        action=action,
        target=context,
        target_revision=context.revision,
        diff=diff,
        origin=origin,
        proposer=actor.user if actor else None,
        token_id=actor.token_id if actor else None,
    )
    proposal.content = content
    proposal.save()
    if note:
        proposal.reasons.create(text=note)
    return proposal


def _clean_diff(context: Context, diff: str) -> str:
    if not diff:
        return ""
    erased = Scrubber.of(context.organization_id, context.repository_id)
    return shorten(erased.source(clean_verbatim(diff)), MAX_DIFF)


def set_reason(
    context: Context, cause: Cause, text: str, *, diff: str | None = None, ask: bool = True
) -> None:
    """Replace a re-check's reason of one cause or, with no text, remove it.

    A re-check that is left with no reason is withdrawn. Without `ask`, an open one is updated
    but none is opened. The caller holds the organization's lock.
    """
    text = clean_text(text)
    proposal = Proposal.objects.open().filter(target=context, action=Action.RECHECK).first()
    if proposal is None:
        if ask and text:
            new = propose_change(context, Action.RECHECK, "", origin=Origin.SCAN, diff=diff or "")
            new.reasons.create(cause=cause, text=text)
        return
    before = proposal.note, proposal.diff, proposal.content
    if text:
        proposal.reasons.update_or_create(cause=cause, defaults={"text": text})
    elif not proposal.reasons.filter(cause=cause).delete()[0]:
        return
    if not proposal.note:
        proposal.status = State.WITHDRAWN
    if diff is not None:
        proposal.diff = _clean_diff(context, diff)
    proposal.content = context.content
    if before != (proposal.note, proposal.diff, proposal.content):
        proposal.edits += 1
        proposal.save()


@transaction.atomic
def request_change(
    actor: Actor,
    context_id: int,
    action: Action,
    reason: str,
    *,
    origin: Origin,
    content: Content | None = None,
) -> Proposal:
    """`propose_change` on behalf of a person or their agent, as `flag_context` does."""
    lock_organization(actor.organization.pk)
    context = find_context(actor, context_id)
    actor.require(Right.PROPOSE)
    if not (reason := parse_text("reason", reason, MAX_REASON)) and action != Action.EDIT:
        raise Invalid("reason", "is required")
    if context.status != Status.ACTIVE:
        raise Conflict(f"Context {context_id} is already {context.status}.")
    check_proposal_rate(actor)
    proposal = propose_change(context, action, reason, origin=origin, content=content, actor=actor)
    actor.audit("proposed", f"proposal {proposal.pk}", context.repository)
    return proposal
