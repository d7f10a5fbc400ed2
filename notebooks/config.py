"""`config.json` in the data directory: how a project's tree is scanned."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from django.conf import settings

from contexts.errors import UserError
from notebooks.files import read_object
from notebooks.names import spelt_plainly

MAX_DEPTH = 50
MAX_ENTRIES = 10_000


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True)
class Config:
    auto_initialize: bool = False
    scan_depth: int = 4
    max_files: int = 200
    preserve_annotations: bool = True
    # Beyond what .gitignore leaves out, for projects that have none.
    ignored_dirs: frozenset[str] = _names(
        "node_modules __pycache__ .venv venv .tox .mypy_cache .pytest_cache .ruff_cache .idea "
        ".gradle .next .terraform dist target vendor"
    )
    ignored_extensions: frozenset[str] = _names(
        ".pyc .class .o .so .dll .exe .png .jpg .jpeg .gif .ico .webp .woff .woff2 .ttf .ds_store"
    )


def read_config(file: Path | None = None) -> Config:
    file = file or settings.DATA_DIR / "config.json"
    defaults = {field.name: field.default for field in fields(Config)}
    values = {}
    for typed, value in read_object(file).items():
        name = spelt_plainly(typed)
        # ide-memory-mcp writes `default_sections`, and its file is taken as it is.
        if name not in (*defaults, "default_sections"):
            raise UserError(f"{file}: {typed[:60]!r} is not one of {', '.join(defaults)}.")
        if name in defaults and value is not None:
            try:
                values[name] = _value(name, value, defaults[name])
            except ValueError as error:
                raise UserError(f"{file}: {name} must be {error}.") from None
    return Config(**values)


def _value(name: str, value: object, default: object) -> Any:
    word = str(value).strip().lower()
    if isinstance(default, bool):
        if word not in ("true", "false"):
            raise ValueError("true or false")
        return word == "true"
    if isinstance(default, int):
        most = MAX_DEPTH if name == "scan_depth" else MAX_ENTRIES
        word = word.removesuffix(".0")
        if not (word.isdecimal() and len(word) < 10 and 1 <= int(word) <= most):
            raise ValueError(f"a whole number from 1 to {most:,}")
        return int(word)
    if not isinstance(value, list) or not all(isinstance(entry, str) for entry in value):
        raise ValueError("a list of names")
    if name == "ignored_extensions":
        return frozenset("." + entry.strip().lstrip("*.").lower() for entry in value)
    return frozenset(entry.strip().replace("\\", "/").strip("/") for entry in value)
