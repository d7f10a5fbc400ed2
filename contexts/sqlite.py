"""What only the embedded database needs."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection


@contextmanager
def waiting_at_most(milliseconds: int) -> Iterator[None]:
    """Give up on SQLite's write lock sooner than usual. No effect on PostgreSQL."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={milliseconds}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")


def scrub_journal() -> None:
    """SQLite zeroes what is deleted, but its write-ahead log still holds the earlier pages.

    So do the copies of the database that were made before upgrades.
    """
    if connection.vendor == "sqlite":
        for copy in settings.DATA_DIR.glob("before-migration-*.sqlite3"):
            copy.unlink(missing_ok=True)
        # Writers queue behind it, so it does not wait out a long read such as a backup.
        with waiting_at_most(2000), connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
