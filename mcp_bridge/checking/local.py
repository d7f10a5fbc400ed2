"""Checks from this installation's database."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from django.db import OperationalError

from contexts.access import Actor
from contexts.checks.where import CheckIndex
from contexts.models import Organization, Repository
from ingestion.checks.rules import rules_in_force


class LocalChecks:
    def __init__(self, actor: Actor, repository: Repository) -> None:
        self._repository = repository

    def index(self) -> CheckIndex:
        return _index(self._repository, _version(self._repository))

    def report(self, counts: Mapping[str, Mapping[str, int]]) -> None:
        from ingestion.checks.counts import record_counts

        # While a long write holds the database, the agent's answer matters more than a count.
        with suppress(OperationalError):
            record_counts(self._repository, counts)


def checks_version(actor: Actor, repository: Repository) -> str:
    """Changes whenever the repository's checks may have. Empty if it has none."""
    version = _version(repository)
    return version if _index(repository, version).entries else ""


def _version(repository: Repository) -> str:
    organization = Organization.objects.filter(pk=repository.organization_id)
    sequence = organization.values_list("sequence", flat=True).get()
    # The time tells this repository from one with its id in an installation made anew.
    return f"{repository.pk}-{repository.created_at.timestamp()}-{sequence}"


@lru_cache(maxsize=64)
def _index(repository: Repository, version: str) -> CheckIndex:
    return CheckIndex(rules_in_force(repository))
