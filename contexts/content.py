"""Turn what people, agents, files and miners supply into `Content` that is fit to store."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import islice
from typing import Any, TypeVar

from contexts.checks.parsing import parse_checks
from contexts.errors import Invalid
from contexts.redaction import REDACTED, redact
from contexts.scope import FromRoot, read_scopes
from contexts.values import (
    CONTENT_FIELDS,
    MAX_EVIDENCE,
    MAX_QUOTE,
    MAX_SCOPE_ENTRIES,
    MAX_SCOPE_LENGTH,
    MAX_SUMMARY,
    Content,
    Evidence,
    Names,
    Source,
)

Choice = TypeVar("Choice", bound=StrEnum)

# Control characters drive terminals, PostgreSQL refuses NUL, and no database takes half a
# surrogate pair. Direction overrides and tag characters hide text from the reviewer.
_UNSTORABLE = re.compile(
    "\x1b\\[[0-9;?]*[A-Za-z]|"
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)
# Dropped like the other control characters, these would join the words on either side.
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85]")


def clean_text(text: str) -> str:
    """Any prose, redacted and safe to store and show."""
    text = _UNSTORABLE.sub("", _LINE_END.sub("\n", text))
    return redact(unicodedata.normalize("NFC", text)).strip()


def clean_verbatim(text: str) -> str:
    """As `clean_text`, for code and file names, whose spacing and Unicode form must hold."""
    return redact(storable(text))


def storable(text: str) -> str:
    """For what must stay distinct, such as a folder's path: redaction could make two alike."""
    return _UNSTORABLE.sub("", text)


def redaction_notice(typed: object) -> str:
    """A line for whoever gave this text, or these fields, if storing them redacts something."""
    if isinstance(typed, Mapping):
        return redaction_notice(list(typed.values()))
    if isinstance(typed, list | tuple):
        return next(filter(None, map(redaction_notice, typed)), "")
    if isinstance(typed, str) and clean_text(typed).count(REDACTED) > typed.count(REDACTED):
        return f"What looked like a secret was stored as {REDACTED}. If it is real, rotate it."
    return ""


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text.split()), limit)


def first_few(names: Sequence[str], most: int, show: Callable[[str], str] = str) -> str:
    """As in "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, names[:most])) + more


def choose(choices: type[Choice], field: str, value: object) -> Choice:
    try:
        return choices(str(value).strip().lower())
    except ValueError:
        problem = f"{shorten(repr(value), 40)} is not one of {', '.join(choices)}"
        raise Invalid(field, problem) from None


def clean_content(content: Content) -> Content:
    """Redact every field and cut it to its limit. Everything stored passes through here."""
    cleaned = {name: _clean_field(name, getattr(content, name)) for name in CONTENT_FIELDS}
    if not cleaned["summary"]:
        raise Invalid("summary", "is required")
    return Content(**cleaned)


def _clean_field(name: str, value: Any) -> Any:
    field, clean = CONTENT_FIELDS[name], _CLEANERS.get(name, clean_text)
    if field.type is str:
        return (shorten if field.limit > MAX_SUMMARY else one_line)(clean(value), field.limit)
    if isinstance(value, tuple | list):
        return tuple(islice(dict.fromkeys(filter(None, map(clean, value))), field.limit))
    return value


def _clean_evidence(evidence: Evidence) -> Evidence:
    return replace(
        evidence,
        path=evidence.path and clean_verbatim(evidence.path),
        quote=evidence.quote and shorten(clean_text(evidence.quote), MAX_QUOTE),
        url=evidence.url and clean_text(evidence.url),
    )


_CLEANERS: dict[str, Callable[[Any], Any]] = {
    "scope_paths": clean_verbatim,
    "scope_tags": lambda tag: clean_text(tag).lower(),
    "evidence": _clean_evidence,
    # Redaction would change what a pattern matches, so parsing refuses one with a secret.
    "checks": lambda check: check,
}


def parse_content(
    data: Mapping[str, Any], base: Content | None = None, from_root: FromRoot | None = None
) -> Content:
    """Read untrusted fields, refusing what is over a limit. Absent ones come from `base`."""
    given = (name for name in CONTENT_FIELDS if data.get(name) is not None)
    fields = {name: _parse_field(name, data[name], from_root) for name in given}
    for name in ("kind", "summary"):
        if not fields.get(name, base):
            raise Invalid(name, "is required")
    if "end_condition" in fields:
        from contexts.end_conditions import parse_end_condition

        fields["end_condition"] = parse_end_condition(fields["end_condition"])
    if "scope_paths" in fields:
        stored = base.scope_paths if base else ()
        fields["scope_paths"] = read_scopes(fields["scope_paths"], from_root, stored)
    return clean_content(replace(base, **fields) if base else Content(**fields))


def _parse_field(name: str, value: object, from_root: FromRoot | None) -> Any:
    field = CONTENT_FIELDS[name]
    if field.type is str:
        return parse_text(name, value, field.limit)
    if field.type == Names:
        return _parse_names(name, value)
    if field.type is bool:
        return parse_flag(name, value)
    if name == "evidence":
        return _parse_evidence(name, value)
    if name == "checks":
        return parse_checks(name, value, from_root)
    return choose(field.type, name, value)


def parse_flag(field: str, value: object) -> bool:
    if (word := str(value).strip().lower()) not in ("true", "false", "1", "0", "yes", "no"):
        raise Invalid(field, "must be true or false")
    return word in ("true", "1", "yes")


def parse_text(field: str, value: object, limit: int) -> str:
    if not isinstance(value, str):
        raise Invalid(field, "must be text")
    if len(text := value.strip()) > limit:
        raise Invalid(field, f"has {len(text):,} characters; the limit is {limit:,}")
    return text


def parse_list(field: str, value: object, limit: int) -> list[Any]:
    entries = [value] if isinstance(value, str | Mapping) else value
    if not isinstance(entries, list | tuple):
        raise Invalid(field, "must be a list")
    if len(entries) > limit:
        raise Invalid(field, f"has {len(entries):,} entries; the limit is {limit}")
    return list(entries)


def _parse_names(field: str, value: object) -> tuple[str, ...]:
    entries = parse_list(field, value, MAX_SCOPE_ENTRIES)
    return tuple(filter(None, (parse_text(field, entry, MAX_SCOPE_LENGTH) for entry in entries)))


def _parse_evidence(field: str, value: object) -> tuple[Evidence, ...]:
    return tuple(map(parse_citation, parse_list(field, value, MAX_EVIDENCE)))


def parse_citation(item: object) -> Evidence:
    if not isinstance(item, Mapping):
        raise Invalid("evidence", "each entry must be an object")

    def text(name: str, limit: int, shape: str = "(?s).*") -> str | None:
        value = parse_text(f"evidence.{name}", item.get(name) or "", limit)
        if value and not re.fullmatch(shape, value):
            raise Invalid(f"evidence.{name}", f"{shorten(value, 40)!r} is not a valid {name}")
        return value or None

    def line(name: str) -> int | None:
        if item.get(name) is None:
            return None
        if not (number := re.fullmatch(r"([1-9][0-9]{0,8})(?:\.0)?", str(item[name]))):
            raise Invalid(f"evidence.{name}", "must be a line number, from 1")
        return int(number[1])

    path, start, end = text("path", MAX_SCOPE_LENGTH), line("start"), line("end")
    if start and end and end < start:
        raise Invalid("evidence.end", "is before start")
    commit = text("commit", 64, "[0-9a-fA-F]{4,64}")
    implied = Source.COMMIT if commit and not path else Source.COMMENT
    verified = item.get("verified")
    return Evidence(
        source=choose(Source, "evidence.source", item.get("source") or implied),
        path=path,
        start=start,
        end=end,
        commit=commit and commit.lower(),
        quote=text("quote", MAX_QUOTE),
        url=text("url", MAX_SCOPE_LENGTH, r"https?://\S+"),
        verified=None if verified is None else parse_flag("evidence.verified", verified),
    )
