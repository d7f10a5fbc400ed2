"""Plain values shared by every layer. Nothing here touches Django."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, Self, get_args

from contexts.checks.values import Check


class Kind(StrEnum):
    DECISION = "decision"
    CONSTRAINT = "constraint"
    WORKAROUND = "workaround"
    CONVENTION = "convention"
    PLAN = "plan"


class Source(StrEnum):
    COMMENT = "comment"
    COMMIT = "commit"
    DOC = "doc"
    ADR = "adr"
    RULE = "rule"
    REVIEW = "review"
    AGENT = "agent"
    CONVERSATION = "conversation"
    DOCUMENT = "document"


MAX_SUMMARY = 200
MAX_WHY = 10_000
MAX_QUOTE = 4_000
MAX_SCOPE_ENTRIES = 200
MAX_SCOPE_LENGTH = 1_000
MAX_EVIDENCE = 50
MAX_CHECKS = 20


@dataclass(frozen=True, slots=True)
class Evidence:
    """Where a fact is stated. Lines are 1-based and inclusive."""

    source: Source
    path: str | None = None
    start: int | None = None
    end: int | None = None
    commit: str | None = None
    quote: str | None = None
    # Only where path and commit cannot give the link, as for a review thread.
    url: str | None = None
    # Whether the quote was found at that place; None if nobody has looked.
    verified: bool | None = None

    def json(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name in self.__slots__ if name != "url" or self.url}
        return stored | {"source": self.source.value}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        given: dict[str, Any] = stored | {"source": Source(stored["source"])}
        return cls(**given)


Names = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Content:
    """What a context or proposal says. `contexts.content.clean_content` makes it fit to store.

    Each field has its type, its limit in characters or entries, and its description. Parsing,
    redaction, JSON and the API's schema follow from those; `Statement` has a column for each.
    """

    kind: Annotated[Kind, 0, "What sort of knowledge it is."]
    summary: Annotated[str, MAX_SUMMARY, "One statement that stands alone."]
    why: Annotated[str, MAX_WHY, "The reason, if one is known."] = ""
    scope_paths: Annotated[Names, MAX_SCOPE_ENTRIES, "Files, folders or globs, from the root."] = ()
    scope_symbols: Annotated[Names, MAX_SCOPE_ENTRIES, "`name` or `Type.member`."] = ()
    scope_tags: Annotated[Names, MAX_SCOPE_ENTRIES, "Topics, such as a language or a team."] = ()
    evidence: Annotated[tuple[Evidence, ...], MAX_EVIDENCE, "Where it is stated."] = ()
    end_condition: Annotated[str, MAX_SUMMARY, "When a workaround or plan can go."] = ""
    scope_callers: Annotated[bool, 0, "It also applies to code that uses its symbols."] = False
    checks: Annotated[tuple[Check, ...], MAX_CHECKS, "What shows that a change breaks it."] = ()


class ContentField(NamedTuple):
    type: Any
    limit: int
    description: str


CONTENT_FIELDS = {field.name: ContentField(*get_args(field.type)) for field in fields(Content)}
# The fields that list records, and the class of each one's entries.
RECORDS = {
    name: entry
    for name, field in CONTENT_FIELDS.items()
    for entry in get_args(field.type)[:1]
    if entry is not str
}


def content_json(content: Content) -> dict[str, Any]:
    stored = {name: getattr(content, name) for name in CONTENT_FIELDS}
    for name, value in stored.items():
        if isinstance(value, tuple):
            stored[name] = [entry.json() for entry in value] if name in RECORDS else list(value)
    return stored | {"kind": content.kind.value}


def stored_content(stored: dict[str, Any]) -> Content:
    """The reverse of `content_json`. A field that an earlier release lacked has its default."""
    given = {name: stored[name] for name in CONTENT_FIELDS if name in stored}
    for name, value in given.items():
        if isinstance(value, list):
            given[name] = tuple(map(RECORDS[name].from_json, value) if name in RECORDS else value)
    given["kind"] = Kind(stored["kind"])
    return Content(**given)


# Operators and signs carry meaning ("x < 3", "C++", "-1", a tick or cross before a rule), as do the
# vowel marks of Indic scripts and Thai, which `\w` leaves out. Other punctuation does not.
_MEANINGFUL = re.compile(
    r"[\w\u0900-\u0963\u0971-\u0eff]+|[<>=+✅✓✔❌✗✘🚫⛔]|!(?==)|(?<!\w)-(?=\d)"
)


def fingerprint(text: str) -> str:
    """Identify a passage whatever its case, wrapping, punctuation or Unicode form."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    normalised = " ".join(_MEANINGFUL.findall(folded)) or folded.strip()
    return hashlib.blake2b(normalised.encode(errors="replace"), digest_size=16).hexdigest()
