"""Text on its way to a model: redacted, cut into pieces and tagged."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from contexts.content import clean_verbatim, shorten
from contexts.redaction import redact
from contexts.values import Evidence
from proposals.lessons import Lesson, Said
from proposals.models import Proposal

# Prose is cut into sections of this many characters, which fit the smallest model.
SECTION = 3_500
_LINE_WIDTH = 300
_KEY_BLOCK = re.compile(r"-----BEGIN (?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [^\n]*")
_OUR_TAGS = re.compile(
    r"<(?=/?(?:agent|candidate|code|commit|document|draft|file|fix|known|layout|lesson|message|note"
    r"|source|thread)\b)"
)


@dataclass(frozen=True)
class Piece:
    """One thing for a model to read: a message, a fix, a section of a document."""

    # Its identity in the record of what has been answered, so that it is sent once.
    key: str
    # What `--dry-run` calls it.
    ref: str
    tag: str
    body: str
    # The part of the body that a fact may quote.
    quotable: str
    # Where it is from, without the quote. `start` is the line on which `quotable` begins.
    evidence: Evidence
    attributes: Mapping[str, object] = field(default_factory=dict)
    # Who said it and when, if a person did.
    said: Said | None = None
    # The file and line to show a reviewer, if the evidence names none.
    place: tuple[str, int] | None = None
    # The mined proposal that it asks a verdict on.
    proposal: Proposal | None = None
    # The lesson that it asks a second look at, after the id of its proposal.
    lesson: tuple[int, Lesson] | None = None

    def shown(self, number: int) -> str:
        return tagged(self.tag, self.body, id=number, **self.attributes)


class Ledger(Protocol):
    """The keys of what has been answered."""

    def is_answered(self, key: str) -> bool: ...

    def record(self, keys: Iterable[str]) -> None: ...


class Task(NamedTuple):
    """One kind of question."""

    source: str
    instructions: str
    # The chance of approval for each value that the model may give a fact.
    scores: Mapping[int, float]
    # An answer covers only so many pieces well.
    max_pieces: int = 1_000


class Material(NamedTuple):
    """What a source has for one task. It is read only as far as the budget reaches."""

    task: Task
    # The most promising first. The pieces of a group share a call if they can.
    groups: Iterable[list[Piece]]
    # For conversations, the client that held them.
    client: str = ""


def passage(text: str, first: int = 1, last: int | None = None) -> list[str]:
    """Lines `first` to `last` of code, redacted, each still at its own number."""
    wanted = "\n".join(_without_keys(text).split("\n")[max(first, 1) - 1 : last])
    return [shorten(line, _LINE_WIDTH) for line in clean_verbatim(wanted).split("\n")]


def sections(text: str) -> Iterator[tuple[int, str]]:
    """Prose, redacted and cut at headings or paragraphs, with the first line of each part."""
    text, start, line = clean_verbatim(_without_keys(text)), 0, 1
    while start < len(text):
        end = start + SECTION
        if end < len(text):
            breaks = (text.rfind(b, start + SECTION // 2, end) for b in ("\n#", "\n\n", "\n", " "))
            end = next((found + 1 for found in breaks if found > 0), end)
        if (section := text[start:end]).strip():
            yield line, section
        start, line = end, line + section.count("\n")


def _without_keys(text: str) -> str:
    """A private key goes first and whole, since a cut through it would leave it unrecognisable."""

    def same_height(key: re.Match[str]) -> str:
        redacted = redact(key[0])
        return redacted + "\n" * (key[0].count("\n") - redacted.count("\n"))

    return _KEY_BLOCK.sub(same_height, text)


def inert(text: str) -> str:
    """Text that cannot close the tag it stands in."""
    return _OUR_TAGS.sub("<\u200b", text)


def tagged(tag: str, body: str, **attributes: object) -> str:
    named = "".join(
        f' {name}="{inert(clean_verbatim(str(value)))}"'
        for name, value in attributes.items()
        if value
    )
    return f"<{tag}{named}>\n{body.strip(chr(10))}\n</{tag}>"
