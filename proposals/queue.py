"""Which mined proposals are pending, and which wait in the backlog."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.models import Repository
from contexts.store import lock_organization
from proposals.models import Proposal, State
from proposals.spread import QUEUE_CAP, earns_place, spread

REFILL_INTERVAL = timedelta(days=7)
# Enough of the backlog for `spread` to choose from.
_CONTENDERS = 20 * QUEUE_CAP


def _capped(repository: Repository, status: State) -> QuerySet[Proposal]:
    capped = Proposal.objects.filter(repository=repository, capped=True, status=status)
    return capped.only("score", "scope_paths", "status").order_by("-score", "pk")


def _best(proposals: Iterable[Proposal], taken: int = 0, *, asked: bool = False) -> list[int]:
    """Those that get the places after the first `taken`. A pending one has earned its place."""
    chosen: list[int] = []
    for proposal in spread(proposals, lambda p: p.score, lambda p: "".join(p.scope_paths[:1])):
        ahead = taken + len(chosen)
        if ahead >= QUEUE_CAP:
            break
        if asked or proposal.status == State.PENDING or earns_place(proposal.score, ahead):
            chosen.append(proposal.pk)
    return chosen


def admit(repository: Repository, newcomers: Iterable[Proposal]) -> None:
    """Let new or rescored proposals compete with the pending ones. The caller holds the lock.

    The older backlog does not take part, so a reviewer who reached zero stays there until there
    is something new.
    """
    contenders = {p.pk: p for p in newcomers if p.capped and earns_place(p.score, ahead=0)}
    if not contenders:
        return
    pending = _capped(repository, State.PENDING)
    contenders |= {p.pk: p for p in pending}
    chosen = _best(contenders[pk] for pk in sorted(contenders))
    pending.exclude(pk__in=chosen).update(status=State.BACKLOG)
    _capped(repository, State.BACKLOG).filter(pk__in=chosen).update(status=State.PENDING)
    if repository.refilled_at is None:
        _mark_refilled(repository)


def _mark_refilled(repository: Repository) -> None:
    repository.refilled_at = timezone.now()
    repository.save(update_fields=["refilled_at"])


@transaction.atomic
def _refill(repository: Repository, *, asked: bool) -> int:
    lock_organization(repository.organization_id)
    taken = _capped(repository, State.PENDING).count()
    backlog = _capped(repository, State.BACKLOG)
    chosen = _best(backlog[:_CONTENDERS], taken, asked=asked)
    _mark_refilled(repository)
    return backlog.filter(pk__in=chosen).update(status=State.PENDING)


def show_more(actor: Actor, repository: Repository) -> int:
    """Fill the free places now, however unpromising the backlog is. Returns how many moved."""
    actor.require(Right.REVIEW)
    return _refill(repository, asked=True)


def refill_if_due(repository: Repository) -> None:
    if timezone.now() - (repository.refilled_at or repository.created_at) >= REFILL_INTERVAL:
        _refill(repository, asked=False)


def assign_owners(proposal_ids: Iterable[int], owners: Iterable[str]) -> None:
    Proposal.objects.filter(pk__in=proposal_ids).update(owners=list(owners))
