"""Checks from this installation's database."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from django.db import OperationalError

from contexts.access import Actor
from contexts.checks.where import CheckIndex
from contexts.models import Repository
from contexts.retrieval.indexes import current_index
from ingestion.checks.rules import rules_in_force


class LocalChecks:
    """A repository's checks as they are at this moment."""

    def __init__(self, actor: Actor, repository: Repository) -> None:
        self._repository = repository
        sequence = current_index(actor.organization).sequence
        # The time tells this repository from one with its id in an installation made anew.
        self._version = f"{repository.pk}-{repository.created_at.timestamp()}-{sequence}"

    @property
    def version(self) -> str:
        """Changes whenever the checks may have. Empty if there are none."""
        return self._version if self.index().entries else ""

    def index(self) -> CheckIndex:
        return _index(self._repository, self._version)

    def report(self, counts: Mapping[str, Mapping[str, int]]) -> None:
        from ingestion.checks.counts import record_counts

        # While a long write holds the database, the agent's answer matters more than a count.
        with suppress(OperationalError):
            record_counts(self._repository, counts)


@lru_cache(maxsize=64)
def _index(repository: Repository, version: str) -> CheckIndex:
    return CheckIndex(rules_in_force(repository))
