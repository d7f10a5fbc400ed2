"""Write an installation to an archive."""

import glob
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from contexts.errors import UserError
from memory_site.backup.tables import CONFIG, FORMAT, MANIFEST, archived_models, columns, encode
from notebooks.sections import sync_files


def write_backup(file: Path) -> int:
    """Returns the number of rows. An earlier archive is replaced only by a complete one."""
    if file.exists() and not _is_archive(file):
        raise UserError(f"{file} exists and is not a teamlore backup. Choose another name.")
    sync_files()
    try:
        # A file with no name goes with its process, however that ends.
        with tempfile.TemporaryFile(dir=file.parent) as unnamed:
            rows = _write(unnamed)
            _replace(file, unnamed)
    except OSError as error:
        raise UserError(f"Cannot write {file}: {error.strerror}.") from None
    return rows


def _replace(file: Path, content: IO[bytes]) -> None:
    prefix = f".{file.name}.teamlore-draft-"
    for abandoned in file.parent.glob(f"{glob.escape(prefix)}*"):
        abandoned.unlink(missing_ok=True)
    # Made readable by its owner alone, and on the same disk so that it can be renamed.
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=prefix)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            content.seek(0)
            shutil.copyfileobj(content, stream)
            stream.flush()
            os.fsync(descriptor)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)


def _is_archive(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return file.is_file() and not file.stat().st_size
    # Other programs' archives have a manifest too.
    with zipfile.ZipFile(file) as archive:
        return "contexts.context.jsonl" in archive.namelist()


@contextmanager
def _one_moment() -> Iterator[None]:
    """Read every table as it stood at one moment, without holding up writers."""
    if not settings.EMBEDDED:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # `atomic` would take SQLite's write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write(stream: IO[bytes]) -> int:
    tables: dict[str, dict[str, Any]] = {}
    as_json = json.JSONEncoder(default=encode, separators=(",", ":")).encode
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        with _one_moment():
            migrations = MigrationLoader(connection).graph.leaf_nodes()
            for label, model in archived_models(apps).items():
                table = tables[label] = {"columns": list(columns(model)), "rows": 0}
                rows = model._base_manager.order_by("pk").values_list(*columns(model))
                with archive.open(f"{label}.jsonl", "w", force_zip64=True) as member:
                    for row in rows.iterator():
                        member.write(f"{as_json(row)}\n".encode())
                        table["rows"] += 1
        if (config := settings.DATA_DIR / CONFIG).is_file():
            archive.writestr(CONFIG, config.read_bytes())
        manifest = {
            "format": FORMAT,
            "teamlore": version("teamlore"),
            "created_at": timezone.now().isoformat(),
            "migrations": dict(migrations),
            "tables": tables,
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return sum(table["rows"] for table in tables.values())
