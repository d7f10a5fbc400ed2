"""Every change to approved knowledge. Each makes a revision in the same transaction."""

from collections.abc import Sequence

from django.db import transaction

from contexts.access import Actor, Right
from contexts.content import clean_content
from contexts.errors import Conflict, Invalid, NotFound
from contexts.models import Context, Freshness, Repository, Revision, Status
from contexts.sqlite import scrub_journal
from contexts.store import delete_context, lock_organization, save_contexts
from contexts.values import Content, content_json


def find_context(actor: Actor, context_id: int) -> Context:
    contexts = Context.objects.visible_to(actor).select_related("repository")
    if context := contexts.filter(pk=context_id).first():
        return context
    raise NotFound(f"There is no context {context_id}.")


def lock_context(actor: Actor, context_id: int, right: Right = Right.REVIEW) -> Context:
    """Read a context in order to change it in this transaction."""
    lock_organization(actor.organization.pk)
    context = find_context(actor, context_id)
    actor.require_on(context.repository, right)
    return context


def save_revisions(contexts: Sequence[Context], actor_name: str, note: str) -> None:
    """Store new or changed contexts, each with a revision. The caller holds the lock."""
    for context in contexts:
        context.revision += context.pk is not None
    save_contexts(contexts)
    revisions = [
        Revision(
            context=context,
            number=context.revision,
            snapshot=content_json(context.content)
            | {"status": context.status, "freshness": context.freshness},
            actor_name=actor_name,
            note=note,
        )
        for context in contexts
    ]
    Revision.objects.bulk_create(revisions, batch_size=500)


def _save(actor: Actor, context: Context, action: str, note: str = "") -> Context:
    save_revisions([context], actor.user.email, note or action.capitalize())
    actor.audit(action, f"context {context.pk}", context.repository)
    return context


def reset_anchor(context: Context) -> None:
    """Mark it fresh for today's code, which the next scan records as its anchor."""
    context.freshness = Freshness.FRESH
    context.anchor_commit = context.repository.scanned_commit if context.repository else ""
    context.anchor = {}


def draft_context(actor: Actor, repository: Repository | None, content: Content) -> Context:
    """An unsaved context from content that is already clean."""
    context = Context(organization=actor.organization, repository=repository)
    context.content = content
    reset_anchor(context)
    return context


@transaction.atomic
def create_context(
    actor: Actor, repository: Repository | None, content: Content, note: str = ""
) -> Context:
    actor.require_on(repository, Right.REVIEW)
    return _save(actor, draft_context(actor, repository, clean_content(content)), "created", note)


@transaction.atomic
def edit_context(
    actor: Actor, context_id: int, content: Content, revision: int | None = None, note: str = ""
) -> Context:
    """`revision` is the one that the editor read; a later one is a conflict."""
    context = lock_context(actor, context_id)
    if revision is not None and revision != context.revision:
        raise Conflict(
            f"Context {context_id} is now at revision {context.revision}. Read it again."
        )
    before, content = context.content, clean_content(content)
    if content == before:
        return context
    context.content = content
    if (content.scope_paths, content.scope_symbols) != (before.scope_paths, before.scope_symbols):
        reset_anchor(context)
    if content.end_condition != before.end_condition:
        context.end_condition_met = False
    return _save(actor, context, "edited", note)


@transaction.atomic
def confirm_context(actor: Actor, context_id: int, note: str = "") -> Context:
    context = lock_context(actor, context_id)
    reset_anchor(context)
    return _save(actor, context, "confirmed", note)


@transaction.atomic
def retire_context(actor: Actor, context_id: int, note: str = "") -> Context:
    context = lock_context(actor, context_id)
    if context.status != Status.ACTIVE:
        return context
    context.status = Status.RETIRED
    return _save(actor, context, "retired", note)


@transaction.atomic
def reactivate_context(actor: Actor, context_id: int, note: str = "") -> Context:
    context = lock_context(actor, context_id)
    if context.status == Status.ACTIVE:
        return context
    context.status, context.superseded_by = Status.ACTIVE, None
    return _save(actor, context, "reactivated", note)


@transaction.atomic
def supersede_context(actor: Actor, context_id: int, successor: Context) -> Context:
    context = lock_context(actor, context_id)
    if context == successor or successor.repository_id not in (None, context.repository_id):
        raise Invalid("supersedes", f"context {context_id} is not of the same repository")
    for each in (context, successor):
        if each.status != Status.ACTIVE:
            raise Conflict(f"Context {each.pk} is already {each.status}.")
    context.status, context.superseded_by = Status.SUPERSEDED, successor
    return _save(actor, context, "superseded", f"Superseded by context {successor.pk}")


@transaction.atomic
def erase_context(actor: Actor, context_id: int) -> None:
    """Remove it for good, with its revisions and proposals. Fingerprints stay, so no scan
    brings it back."""
    context = lock_context(actor, context_id, Right.MANAGE)
    actor.audit("erased", f"context {context_id}", context.repository)
    delete_context(context)
    transaction.on_commit(scrub_journal, robust=True)
