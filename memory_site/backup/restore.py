"""Bring an archive into an empty installation."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.loader import MigrationLoader

from contexts.errors import UserError
from contexts.models import Organization, User
from ingestion.models.history import index_root
from memory_site import schema
from memory_site.backup.tables import CONFIG, FORMAT, MANIFEST, archived_models, columns
from memory_site.migrator import AtomicMigrator
from notebooks.sections import sync_files

Tables = dict[str, type[models.Model]]

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValidationError),
    *(KeyError, TypeError, ValueError, AttributeError, IntegrityError, DataError),
)
_MADE_BY_A_FIRST_COMMAND = {
    *(f"contexts.{n}" for n in ("organization", "user", "membership", "auditevent", "signinlink")),
    # With no repository connected, these only cache the log of a checkout that was asked about.
    *(f"ingestion.{name}" for name in ("history", "storedcommit", "filechange")),
}


def restore_backup(file: Path) -> int:
    """Fill an empty installation, and return the number of rows.

    The rows go into the schema that they were written from, and the ordinary migrations then
    bring them up to this release.
    """
    if not file.is_file():
        raise UserError(f"There is no file {file}.")
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            tables = _tables_when_written(manifest)
            # Read through once first, so that damage is found before anything changes.
            rows = sum(1 for label in tables for _ in _rows(archive, manifest, label, tables))
            config = CONFIG in archive.namelist() and archive.read(CONFIG)
            with schema.migration_lock():
                _make_empty()
                shutil.rmtree(index_root(), ignore_errors=True)
                # Before the rows: once they are in, a restore that was killed cannot be repeated.
                if config and not (settings.DATA_DIR / CONFIG).exists():
                    (settings.DATA_DIR / CONFIG).write_bytes(config)
                _migrate_to(manifest["migrations"])
                _load(archive, manifest, tables)
    except _DAMAGE as error:
        raise UserError(f"{file} is damaged or is not a teamlore backup ({error}).") from None
    schema.migrate()
    sync_files()
    return rows


def _tables_when_written(manifest: dict[str, Any]) -> Tables:
    loader = MigrationLoader(None)
    written_at = list(manifest["migrations"].items())
    if manifest["format"] > FORMAT or not all(node in loader.graph for node in written_at):
        raise UserError(
            f"A newer teamlore ({manifest['teamlore']}) wrote this backup. Upgrade to restore it."
        )
    return archived_models(loader.project_state(written_at).apps)


def _rows(
    archive: zipfile.ZipFile, manifest: dict[str, Any], label: str, tables: Tables
) -> Iterator[dict[str, Any]]:
    described, known = manifest["tables"][label], columns(tables[label])
    fields = [known[name] for name in described["columns"]]
    count = 0
    with archive.open(f"{label}.jsonl") as member:
        for line in filter(bytes.strip, member):
            count += 1
            pairs = zip(fields, json.loads(line), strict=True)
            yield {field.attname: field.to_python(value) for field, value in pairs}
    if count != described["rows"]:
        raise ValueError(f"{label} has {count} rows instead of {described['rows']}")


@transaction.atomic
def _make_empty() -> None:
    """Remove the owner and organization that any first command makes, if there is nothing else."""
    present = set(connection.introspection.table_names())
    filled = {
        label: model._meta.db_table
        for label, model in archived_models(apps).items()
        if model._meta.db_table in present and model._base_manager.exists()
    }
    if filled and not (filled.keys() <= _MADE_BY_A_FIRST_COMMAND and _has_only_its_operator()):
        raise UserError(
            "This installation already has data, and restore never overwrites. "
            "Point TEAMLORE_HOME or TEAMLORE_DATABASE_URL at an empty one."
        )
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(filled.values())))


def _has_only_its_operator() -> bool:
    operators = list(User.objects.values_list("is_operator", flat=True)[:2])
    return settings.EMBEDDED and operators == [True] and Organization.objects.count() == 1


def _migrate_to(migrations: dict[str, str]) -> None:
    """An empty installation may be unprepared, or prepared by a later release than the archive."""
    for backwards in (True, False):
        executor = AtomicMigrator(connection)
        targets = [(app, migrations.get(app)) for app in executor.loader.migrated_apps]
        if plan := [step for step in executor.migration_plan(targets) if step[1] == backwards]:
            executor.migrate(targets, plan)


@transaction.atomic
def _load(archive: zipfile.ZipFile, manifest: dict[str, Any], tables: Tables) -> None:
    for label, model in tables.items():
        for field in columns(model).values():
            if isinstance(field, models.DateField):
                # These models are copies, so this changes nothing beyond the restore.
                field.auto_now = field.auto_now_add = False
        rows = _rows(archive, manifest, label, tables)
        while batch := [model(**row) for row in islice(rows, 1000)]:
            model._base_manager.bulk_create(batch)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
