"""A reviewer's decisions: approve, reject, undo, erase."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from contexts import services
from contexts.access import Actor, Right
from contexts.content import clean_text, parse_content, parse_text
from contexts.errors import Conflict, NotFound
from contexts.models import Context, Status
from contexts.sqlite import scrub_journal
from contexts.store import delete_context, lock_organization
from contexts.values import Content, content_json, stored_content
from proposals.changes import MAX_REASON
from proposals.models import OPEN, Action, Proposal, State
from proposals.serialization import RELATED

_UNDONE_FIELDS = ("status", "freshness", "anchor_commit", "anchor", "end_condition_met")


def find_proposal(actor: Actor, proposal_id: int) -> Proposal:
    proposals = Proposal.objects.visible_to(actor).select_related(*RELATED)
    if proposal := proposals.filter(pk=proposal_id).first():
        return proposal
    raise NotFound(f"There is no proposal {proposal_id}.")


def lock_proposal(actor: Actor, proposal_id: int, right: Right = Right.REVIEW) -> Proposal:
    """Read a proposal in order to change it. Of two reviewers, the second sees the first's act."""
    lock_organization(actor.organization.pk)
    proposal = find_proposal(actor, proposal_id)
    actor.require_on(proposal.repository, right)
    return proposal


def _lock_open(actor: Actor, proposal_id: int, version: int | None) -> Proposal:
    proposal = lock_proposal(actor, proposal_id)
    if proposal.status not in OPEN:
        raise Conflict(f"Proposal {proposal_id} is already {proposal.status}.")
    if version is not None and version != proposal.version:
        raise Conflict(f"Proposal {proposal_id} has changed since you read it. Read it again.")
    return proposal


def _decide(actor: Actor, proposal: Proposal, status: State) -> None:
    proposal.status, proposal.reviewer, proposal.reviewed_at = status, actor.user, timezone.now()
    proposal.save()
    actor.audit(status.value, f"proposal {proposal.pk}", proposal.repository)


def proposed_content(proposal: Proposal) -> Content:
    """The content to approve: for a re-check or retirement, the context's current one."""
    if proposal.target and proposal.action != Action.EDIT:
        return proposal.target.content
    return proposal.content


@transaction.atomic
def approve_proposal(
    actor: Actor,
    proposal_id: int,
    *,
    edits: Mapping[str, Any] | None = None,
    version: int | None = None,
    supersedes: Iterable[int] = (),
    retire: bool = False,
) -> Context:
    """Create, edit or retire the context. A re-check confirms it, or with `retire` retires it."""
    proposal = _lock_open(actor, proposal_id, version)
    content = parse_content(edits or {}, base=proposed_content(proposal))
    note = f"Approved proposal {proposal.pk}"
    before: dict[str, Any] = {}
    if target := proposal.target:
        if target.status != Status.ACTIVE:
            raise Conflict(f"Context {target.pk} is already {target.status}.")
        # A reviewer who names a version has seen the context as it is now.
        unseen = version is None and target.revision != proposal.target_revision
        if unseen and proposal.action == Action.EDIT:
            raise Conflict(f"Context {target.pk} has changed since this edit was proposed.")
        before = {field: getattr(target, field) for field in _UNDONE_FIELDS}
        before["content"] = content_json(target.content)
        if retire or proposal.action == Action.RETIRE:
            context = services.retire_context(actor, target.pk, note)
        else:
            context = services.edit_context(actor, target.pk, content, note=note)
            if proposal.action == Action.RECHECK:
                context = services.confirm_context(actor, target.pk, note)
    elif retire:
        raise Conflict(f"Proposal {proposal_id} adds a context, so there is none to retire.")
    else:
        context = services.create_context(actor, proposal.repository, content, note)
    superseded = [services.supersede_context(actor, pk, context).pk for pk in set(supersedes)]
    proposal.context = context
    proposal.undo = {
        "before": before,
        "revision": context.revision,
        "superseded": superseded,
        "retired": context.status == Status.RETIRED,
        "draft": reviewers_draft(proposal),
    }
    _decide(actor, proposal, State.APPROVED)
    return context


@transaction.atomic
def reject_proposal(
    actor: Actor, proposal_id: int, reason: str = "", version: int | None = None
) -> Proposal:
    proposal = _lock_open(actor, proposal_id, version)
    proposal.reject_reason = clean_text(parse_text("reason", reason, MAX_REASON))
    _decide(actor, proposal, State.REJECTED)
    return proposal


def outcome(proposal: Proposal) -> str:
    """Its status, in the word of the button that decided it."""
    if proposal.status == State.REJECTED and proposal.action != Action.ADD:
        return "dismissed"
    if proposal.status != State.APPROVED:
        return proposal.status
    if proposal.action == Action.RETIRE or (proposal.undo or {}).get("retired"):
        return "retired"
    return "confirmed" if proposal.action == Action.RECHECK else "approved"


def reviewers_draft(proposal: Proposal) -> dict[str, Any]:
    """The `edits`, `supersedes` and `reason` of a decision that was undone."""
    return (proposal.undo or {}).get("draft", {})


def _draft_of_decision(proposal: Proposal) -> dict[str, Any]:
    if not (proposal.context and proposal.undo):
        return reviewers_draft(proposal) | {"reason": proposal.reject_reason}
    offered = proposal.content
    if proposal.action in (Action.RECHECK, Action.RETIRE):
        offered = stored_content(proposal.undo["before"]["content"])
    before, after = content_json(offered), content_json(proposal.context.content)
    edits = {name: value for name, value in after.items() if value != before[name]}
    return reviewers_draft(proposal) | {"edits": edits, "supersedes": proposal.undo["superseded"]}


@transaction.atomic
def undo_decision(actor: Actor, proposal_id: int, decided_at: datetime | None = None) -> Proposal:
    """Put a decided proposal back in the queue, unless its context has changed since.

    `decided_at` is the time of the decision that the caller means; a later one is a conflict.
    """
    proposal = lock_proposal(actor, proposal_id)
    if proposal.status not in (State.APPROVED, State.REJECTED):
        raise Conflict(f"Proposal {proposal_id} is {proposal.status}: there is nothing to undo.")
    if decided_at not in (None, proposal.reviewed_at):
        raise Conflict(f"Proposal {proposal_id} was decided again since, so nothing was undone.")
    context, undo = proposal.context, proposal.undo
    if context and (not undo or context.revision != undo["revision"]):
        raise Conflict(f"Context {context.pk} has changed since. Edit or retire it instead.")
    proposal.undo = {"draft": _draft_of_decision(proposal)}
    proposal.status, proposal.reject_reason = State.PENDING, ""
    proposal.reviewer = proposal.reviewed_at = proposal.context = None
    if context and proposal.target:
        # Taking it back makes a revision, which is no reason to refuse the same edit again.
        proposal.target_revision = context.revision + 1
    proposal.save()
    actor.audit("reopened", f"proposal {proposal.pk}", proposal.repository)
    if context and undo:
        _revert_approval(actor, context, undo, f"Undid the approval of proposal {proposal.pk}")
    return find_proposal(actor, proposal_id)


def _revert_approval(actor: Actor, context: Context, undo: dict[str, Any], note: str) -> None:
    for superseded in context.supersedes.filter(pk__in=undo["superseded"]):
        services.reactivate_context(actor, superseded.pk, note)
    if not (before := undo["before"]):
        delete_context(context)
        return
    context.content = stored_content(before["content"])
    for field in _UNDONE_FIELDS:
        setattr(context, field, before[field])
    services.save_revisions([context], actor.user.email, note)


@transaction.atomic
def erase_proposal(actor: Actor, proposal_id: int) -> None:
    """Remove it for good. Its fingerprints stay, so no scan brings it back."""
    proposal = lock_proposal(actor, proposal_id, Right.MANAGE)
    if proposal.context_id:
        # Its words would live on in the context and its revisions, and still be served.
        raise Conflict(
            f"Proposal {proposal_id} was approved. Erase context {proposal.context_id} instead."
        )
    actor.audit("erased", f"proposal {proposal_id}", proposal.repository)
    proposal.delete()
    transaction.on_commit(scrub_journal, robust=True)
