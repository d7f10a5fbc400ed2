"""Move a context to another repository, or between a repository and the whole organization."""

from dataclasses import replace

from django.db import transaction

from contexts import services
from contexts.access import Actor, Right
from contexts.errors import Invalid
from contexts.models import Context, Repository
from contexts.store import drop_from_index
from proposals.models import Action, Cause, Proposal, Reason


@transaction.atomic
def move_context(actor: Actor, context_id: int, repository: Repository | None) -> Context:
    """It keeps its number and revisions, and leaves behind what concerns the old code."""
    context = services.lock_context(actor, context_id)
    actor.require_on(repository, Right.REVIEW)
    former = context.repository
    if former == repository:
        return context
    if former and former.restricted:
        raise Invalid(
            "repository",
            f"{former} is restricted, and this context's history would show elsewhere. "
            "Add a new context there, and retire this one",
        )
    drop_from_index(context)
    kept = tuple(each for each in context.content.evidence if not (each.path or each.commit))
    context.content, context.repository = replace(context.content, evidence=kept), repository
    services.reset_anchor(context)
    # The note names no repository, since that may be restricted later.
    note = "Moved to a repository" if repository else "Moved to the whole organization"
    services.save_revisions([context], actor.user.email, note)
    actor.audit("moved", f"context {context.pk}", repository)
    changes = Proposal.objects.filter(target=context)
    Reason.objects.filter(proposal__in=changes).exclude(cause=Cause.FLAG).delete()
    changes.open().filter(action=Action.RECHECK, reasons=None).delete()
    changes.update(repository=repository, diff="", excerpt=None, evidence=context.evidence)
    return context
