"""Run each migration so that it may be killed at any point."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState


class AtomicMigrator(MigrationExecutor):
    """Commits a migration together with the row that records it.

    Django commits the two apart whenever a migration makes an index. If stopped between them,
    it would try to make the same tables again at every start.
    """

    def apply_migration(self, *args: Any, **kwargs: Any) -> ProjectState:
        with self._one_transaction():
            return super().apply_migration(*args, **kwargs)

    def unapply_migration(self, *args: Any, **kwargs: Any) -> ProjectState:
        with self._one_transaction():
            return super().unapply_migration(*args, **kwargs)

    @contextmanager
    def _one_transaction(self) -> Iterator[None]:
        # SQLite can switch foreign keys off, as altering a table needs, only outside a transaction.
        with self.connection.constraint_checks_disabled(), transaction.atomic():
            yield
