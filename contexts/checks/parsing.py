"""Read checks from any interface, and refuse one that could not work, with the cause."""

import json
import re
from collections.abc import Mapping
from typing import Any

from contexts.checks.plain_form import read_line
from contexts.checks.values import Check, CheckType
from contexts.errors import Invalid
from contexts.redaction import redact
from contexts.scope import FromRoot, read_scopes
from contexts.values import MAX_CHECKS

MAX_PATTERN = 1_000
MAX_PATHS = 200
MAX_PATH = 1_000
_MAX_TEXT = 100_000
_KEYS = ("type", "pattern", "unless", "paths", "with")
_OPERATOR = re.compile(r"\\[A-Za-z]|(?<!\\)(?:\[[^\]]*\]|\{[\d,]+\}|\.[*+?]|[()*+?|^$])")
_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t"})


def parse_checks(field: str, value: object, from_root: FromRoot | None = None) -> tuple[Check, ...]:
    """From a list of objects, one object, either as JSON text, or the plain form."""
    try:
        entries = _entries(value)
        if len(entries) > MAX_CHECKS:
            raise Invalid(field, f"has {len(entries):,} entries; the limit is {MAX_CHECKS}")
        return tuple(dict.fromkeys(_parse_check(entry, from_root) for entry in entries))
    except Invalid as error:
        raise Invalid(field, redact(error.problem)) from None


def _entries(value: object) -> list[Any]:
    if isinstance(value, str):
        if len(text := value.lstrip("\ufeff").strip()) > _MAX_TEXT:
            raise Invalid("checks", f"has {len(text):,} characters; the limit is {_MAX_TEXT:,}")
        if not text.startswith(("[", "{")):
            return [line for line in re.split(r"[\r\n]+", text) if line.strip()]
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise Invalid("checks", f"is not valid JSON: {error}") from None
    if isinstance(value, Mapping):
        return [value]
    if not isinstance(value, list | tuple):
        raise Invalid("checks", "must be a list")
    return list(value)


def _parse_check(entry: object, from_root: FromRoot | None) -> Check:
    if isinstance(entry, str) and entry.strip() and len(entry) <= _MAX_TEXT:
        entry = read_line(entry)
    if not isinstance(entry, Mapping):
        raise Invalid("checks", 'each must be an object, as in {"type": "forbid", "pattern": "…"}')
    # A misspelt key would silently widen the check.
    if unknown := [key for key in entry if key not in _KEYS]:
        raise Invalid("checks", f"{str(unknown[0])[:40]!r} is not one of {', '.join(_KEYS)}")
    named = str(entry.get("type") or "").strip().lower()
    if named not in tuple(CheckType):
        raise Invalid("checks", f"type {named[:40]!r} is not one of {', '.join(CheckType)}")
    check = Check(
        CheckType(named),
        _parse_pattern("pattern", entry.get("pattern")),
        _parse_pattern("unless", entry.get("unless")),
        _parse_paths("paths", entry.get("paths"), from_root),
        _parse_paths("with", entry.get("with"), from_root),
    )
    if check.type == CheckType.TOGETHER and not check.with_paths:
        raise Invalid("checks", "together needs `with`: the files that must change too")
    if check.type != CheckType.TOGETHER and check.with_paths:
        raise Invalid("checks", f"only together takes `with`, and this is {check.type}")
    if not check.pattern and (check.type == CheckType.KEEP or check.unless):
        raise Invalid("checks", f"{'unless' if check.unless else 'keep'} needs a pattern")
    return check


def _parse_pattern(key: str, value: object) -> str:
    if value is None or value == "":
        return ""
    if not isinstance(value, str):
        raise Invalid("checks", f"{key} must be text")
    if len(value) > MAX_PATTERN:
        raise Invalid("checks", f"{key} has {len(value):,} characters; the limit is 1,000")
    pattern = value.translate(_ESCAPES)
    if "\b" in pattern:
        raise Invalid("checks", rf'{key} holds a backspace: in JSON, write a word boundary "\\b"')
    if hidden := next((character for character in pattern if not character.isprintable()), None):
        raise Invalid("checks", rf"{key} holds a hidden character: write \x{{{ord(hidden):x}}}")
    # Redacting it would change what it matches.
    literals = (re.sub(r"\\(.)", r"\1", part) for part in _OPERATOR.split(pattern))
    if any(redact(literal) != literal for literal in literals):
        raise Invalid("checks", f"{key} seems to hold a secret: match its shape, not its value")

    from contexts.checks.patterns import compile_pattern

    if not pattern.strip() or compile_pattern(pattern).search(b""):
        raise Invalid("checks", f"`{pattern[:80]}` matches empty text, and so nearly any file")
    return pattern


def _parse_paths(key: str, value: object, from_root: FromRoot | None) -> tuple[str, ...]:
    entries = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(entries, list | tuple) or not all(isinstance(e, str) for e in entries):
        raise Invalid("checks", f"{key} must be a list of paths")
    if len(entries) > MAX_PATHS or any(len(entry) > MAX_PATH for entry in entries):
        raise Invalid("checks", f"{key} takes {MAX_PATHS} paths of {MAX_PATH:,} characters at most")
    if odd := [entry for entry in entries if not entry.strip().isprintable()]:
        raise Invalid("checks", f"{odd[0][:80]!r} is not a path")
    return tuple(dict.fromkeys(map(redact, read_scopes(filter(str.strip, entries), from_root))))
