"""The unit that miners find and the ranker judges."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ingestion.git import Change


class Origin(StrEnum):
    COMMENT = "comment"
    DOCSTRING = "docstring"
    CONFIG = "config"
    DOC = "doc"
    COMMIT = "commit"
    REVERT = "revert"
    TRAILER = "trailer"


class Message(NamedTuple):
    """What was written about a change: a commit's message, or a pull request's description."""

    # The commit that made or merged the change, and its time in seconds since the epoch.
    hash: str
    committed: int
    subject: str
    body: str
    changes: tuple[Change, ...]

    @property
    def lines(self) -> list[str]:
        return [self.subject, "", *self.body.split("\n")]


@dataclass(slots=True)
class Passage:
    origin: Origin
    # Unwrapped, without code samples. A line break separates paragraphs or list items.
    text: str
    # Lines of the file, or of the commit's message.
    start: int
    end: int
    # As it was written.
    quote: str
    path: str = ""
    commit: Message | None = None
    # The title of its section, or the commit's subject.
    heading: str = ""
    # For a revert: the subject of the change that it undid.
    reverted_subject: str = ""
    # Passages of one comment or commit share a block; only the best of them is proposed.
    block: str = ""
    # What is known of its place, such as "in_test" or "above_definition".
    traits: tuple[str, ...] = ()
    # The line of code that a comment speaks of.
    code: str = ""
    # The files and symbols that it concerns.
    paths: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    # For a commit: the share of its lines that are still there, and where they are today.
    survival: float = 1.0
    surviving_lines: dict[str, list[int]] = field(default_factory=dict)


def held(traits: dict[str, bool]) -> tuple[str, ...]:
    return tuple(trait for trait, holds in traits.items() if holds)
