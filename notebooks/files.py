"""On a laptop each section is also a file, which its user may edit.

A file is written before the transaction that changed its section commits. So a file is never
behind the database, and whatever differs in it is newer.
"""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from contexts.errors import UserError
from contexts.models import Notebook
from notebooks.names import is_section_name

MAX_SECTION_CHARACTERS = 1_000_000


class Unreadable(UserError):
    """A file that cannot be taken in, and so must not be written over."""


def folder_of(notebook: Notebook) -> Path | None:
    return settings.DATA_DIR / "projects" / notebook.project_id if settings.EMBEDDED else None


def section_files(folder: Path) -> list[str]:
    """The sections that have a file."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (every call lists it, and paths cost more)
    except FileNotFoundError:
        return []
    return [name[:-3] for name in names if name.endswith(".md") and is_section_name(name[:-3])]


def read_notes(file: str | Path) -> str | None:
    """None if there is no such file."""
    try:
        with open(file, encoding="utf-8-sig") as stream:  # noqa: PTH123 (as above)
            text = stream.read(MAX_SECTION_CHARACTERS + 1)
    except FileNotFoundError:
        return None
    except UnicodeError:
        raise Unreadable(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Unreadable(f"{file} cannot be read: {error.strerror}.") from None
    if len(text) > MAX_SECTION_CHARACTERS:
        raise Unreadable(f"{file} has over {MAX_SECTION_CHARACTERS:,} characters. Shorten it.")
    return text


def read_object(file: Path) -> dict[str, Any]:
    """Of a JSON file. One that is missing or blank has no keys."""
    text = read_notes(file) or ""
    try:
        value = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise UserError(f"{file} must hold a JSON object.")
    return value


def keep_original(folder: Path, name: str, revision: int, text: str) -> Path:
    """Save a file's text beside it, under a name that no section can have."""
    write_files(folder, {f"{name}.{revision}": text})
    return folder / f"{name}.{revision}.md"


def write_files(folder: Path, texts: dict[str, str]) -> None:
    """All are drafted before any is replaced, so a full disk changes none of them."""
    # A section may be a link into the user's own notes.
    files = (folder / f"{name}.md" for name in texts)
    targets = [file.resolve() if file.is_symlink() else file for file in files]
    drafts = [target.with_name(f".{target.name}.new") for target in targets]
    try:
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        for target, draft, text in zip(targets, drafts, texts.values(), strict=True):
            with draft.open("wb") as stream:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                stream.write(text.encode())
                stream.flush()
                os.fsync(stream.fileno())
        for target, draft in zip(targets, drafts, strict=True):
            draft.replace(target)
    except OSError as error:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()
        raise UserError(
            f"Nothing was saved: {folder} cannot be written ({error.strerror})."
        ) from None
