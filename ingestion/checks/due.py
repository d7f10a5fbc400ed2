"""Which checks have not been tried yet. Pages never run git, so a scan tries them."""

import json
import time
from typing import Any, NamedTuple

from django.db.models import Q

from contexts.digests import digest
from contexts.models import Context, Repository, Status
from ingestion.models import Trial
from proposals.models import Action, Proposal

# Looking reads every open proposal and active context, and an idle worker wakes more often.
_SECONDS_BETWEEN_LOOKS = 5
_last_look = -float("inf")


class Subject(NamedTuple):
    """A proposal or context with checks."""

    # The field of `Trial` that points to it.
    field: str
    id: int
    organization_id: int
    repository_id: int | None
    checks: list[dict[str, Any]]
    scope_paths: list[str]

    @property
    def basis(self) -> str:
        return basis_of(self.checks, self.scope_paths)


def basis_of(checks: list[dict[str, Any]], scope_paths: list[str]) -> str:
    """Changes whenever an earlier trial stops being true of them."""
    return digest(json.dumps([checks, scope_paths], sort_keys=True))


def subjects(where: Q) -> list[Subject]:
    proposals = Proposal.objects.open().filter(action__in=(Action.ADD, Action.EDIT))
    contexts = Context.objects.filter(status=Status.ACTIVE)
    return [
        Subject(field, *row)
        for field, rows in (("proposal", proposals), ("context", contexts))
        for row in rows.filter(where).exclude(checks=[]).values_list(*Subject._fields[1:])
    ]


def untried_repositories() -> list[Repository]:
    """Without those that are being scanned or have failed to be, which have their own schedule."""
    if not (wanted := subjects(Q())):
        return []
    stored = Trial.objects.values_list("repository", "proposal", "context", "basis")
    tried = {(r, "proposal" if p else "context", p or c, basis) for r, p, c, basis in stored}
    by_owner: dict[tuple[int, int | None], list[Subject]] = {}
    for subject in wanted:
        by_owner.setdefault((subject.organization_id, subject.repository_id), []).append(subject)
    idle = Repository.objects.exclude(source="").filter(
        scan__retry_at=None, scan__requested_at=None, scan__finished_at__isnull=False
    )
    return [
        repository
        for repository in idle
        if any(
            (repository.pk, subject.field, subject.id, subject.basis) not in tried
            for owner in (repository.pk, None)
            for subject in by_owner.get((repository.organization_id, owner), ())
        )
    ]


def due_for_trials() -> list[Repository]:
    global _last_look
    if time.monotonic() - _last_look < _SECONDS_BETWEEN_LOOKS:
        return []
    _last_look = time.monotonic()
    return untried_repositories()
