"""The one path by which contexts reach the database, so that search indexes can follow them."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from contexts.models import Context, Erasure, Organization, Repository, Vector
from contexts.scope_keys import write_scope_keys


def lock_organization(organization_id: int) -> None:
    """Make this transaction the only writer of the organization's contexts and proposals.

    One lock, always taken first, rules out lost updates and deadlocks alike. On SQLite the
    transaction already holds it.
    """
    Organization.objects.select_for_update(no_key=True).values("pk").get(pk=organization_id)


def _advance(organization_id: int) -> int:
    # The row stays locked until commit, so numbers become visible in order.
    organization = Organization.objects.filter(pk=organization_id)
    organization.update(sequence=F("sequence") + 1)
    return organization.values_list("sequence", flat=True).get()


@transaction.atomic(savepoint=False)
def save_contexts(contexts: Sequence[Context]) -> None:
    """Insert or update contexts of one organization, under its next sequence number."""
    if not contexts:
        return
    sequence, now = _advance(contexts[0].organization_id), timezone.now()
    for context in contexts:
        context.sequence, context.updated_at = sequence, now
        if context.pk is not None:
            context.save(force_update=True)
    Context.objects.bulk_create([c for c in contexts if c.pk is None], batch_size=500)
    write_scope_keys(contexts)


@transaction.atomic(savepoint=False)
def drop_from_index(context: Context) -> None:
    """Tell every process that it is leaving the repository, or organization, that it is in."""
    Erasure.objects.create(
        organization_id=context.organization_id,
        sequence=_advance(context.organization_id),
        context_id=context.pk,
        repository_id=context.repository_id,
    )


@transaction.atomic(savepoint=False)
def delete_context(context: Context) -> None:
    drop_from_index(context)
    context.delete()


@transaction.atomic(savepoint=False)
def delete_repository(repository: Repository) -> None:
    """Its contexts go with it. No index is told: an id is never used again."""
    lock_organization(repository.organization_id)
    repository.delete()


@transaction.atomic
def rebuild_index(organization_id: int) -> None:
    """Derive the scope keys again, drop the vectors, and make every process read afresh."""
    contexts = Context.objects.filter(organization=organization_id)
    contexts.update(sequence=_advance(organization_id))
    Vector.objects.filter(context__in=contexts).delete()
    needed = ("organization", "repository", "kind", "status", "freshness", "scope_callers")
    write_scope_keys(list(contexts.only(*needed, "scope_paths", "scope_symbols", "scope_tags")))
