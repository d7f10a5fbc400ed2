"""Bring the database up to this release, safely when several processes start at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from contexts.errors import UserError
from memory_site import environment as env

_APPS = ("contexts", "proposals", "ingestion", "mcp_bridge")
_MIGRATION_LOCK = 0x7EA3_107E


def embedded_is_current() -> bool:
    """Whether our own apps are up to date, known without loading a migration."""
    if not (file := env.database_file()).exists():
        return False
    with closing(sqlite3.connect(file, timeout=60)) as database:
        query = "SELECT 1 FROM sqlite_master WHERE name = 'django_migrations'"
        if not database.execute(query).fetchone():
            return False
        applied = database.execute("SELECT app, name FROM django_migrations").fetchall()
    root = Path(__file__).parent.parent
    shipped = {(app, m.stem) for app in _APPS for m in (root / app / "migrations").glob("0*.py")}
    return shipped == {(app, name) for app, name in applied if app in _APPS}


@contextmanager
def migration_lock() -> Iterator[None]:
    from django.conf import settings
    from django.db import connection
    from filelock import FileLock

    if settings.EMBEDDED:
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            env.create_private(env.database_file())
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA journal_mode=WAL")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def migrate() -> None:
    """Apply what the installed apps lack."""
    from django.conf import settings
    from django.db import connection

    from memory_site.migrator import AtomicMigrator

    with migration_lock():
        executor = AtomicMigrator(connection)
        loader = executor.loader
        unknown = set(loader.applied_migrations) - set(loader.disk_migrations)
        if any(app in _APPS for app, _ in unknown):
            raise UserError("A newer teamlore wrote this database. Upgrade to open it.")
        targets = loader.graph.leaf_nodes()
        if plan := executor.migration_plan(targets):
            in_use = {app for app, _ in loader.applied_migrations}
            if settings.EMBEDDED and any(step.app_label in in_use for step, _ in plan):
                _copy_aside()
            # A database may hold tables whose migration was stopped before it was recorded.
            executor.migrate(targets, plan, fake_initial=True)


def _copy_aside() -> None:
    from django.db import connection
    from django.utils import timezone

    copy = env.data_directory() / f"before-migration-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    draft = copy.with_name("before-migration-unfinished.sqlite3")
    draft.unlink(missing_ok=True)
    env.create_private(draft)
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(draft)])
        draft.replace(copy)
    finally:
        draft.unlink(missing_ok=True)
