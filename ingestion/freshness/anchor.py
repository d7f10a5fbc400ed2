"""The blobs, symbols and quotes that a context was approved against. It holds no file text."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from contexts.values import Content, Evidence, Source

_IN_FILES = (Source.COMMENT, Source.DOC, Source.ADR, Source.RULE)


class State(StrEnum):
    PRESENT = "present"
    # A passage was reworded, a symbol rewritten, or another file took a deleted one's name.
    ALTERED = "altered"
    LOST = "lost"
    # Never seen on the default branch.
    AWAITED = "awaited"
    # Not expected there: ignored by git, defined elsewhere, or confirmed although it is gone.
    WAIVED = "waived"


FOUND = (State.PRESENT, State.ALTERED)
NEVER_FOUND = (State.AWAITED, State.WAIVED)


@dataclass(frozen=True, slots=True)
class Part:
    """A scope path, one file's share of a scope symbol, or a quoted passage."""

    # The path or symbol as the scope has it now; for a passage, the kind of its source.
    name: str
    state: State
    # Its file, and the last version of that file to hold it. Empty for a folder or glob.
    path: str = ""
    blob: str = ""
    line: int = 0
    # The baseline: the same when it was approved. Change is measured from there, so it adds up.
    first_name: str = ""
    first_path: str = ""
    first_blob: str = ""
    first_line: int = 0
    # False for a symbol that the file only mentions, or that no grammar can find.
    defined: bool = True
    # Tells one alteration from the next. In a passage that is present: the code under it changed.
    digest: str = ""

    def as_baseline(self) -> Self:
        return replace(
            self,
            first_name=self.name,
            first_path=self.path,
            first_blob=self.blob,
            first_line=self.line,
        )

    def with_state(self, state: State, digest: str = "") -> Self:
        return replace(self, state=state, digest=digest)


_FIELDS = Part.__slots__
# Fields of an anchor that are stored only when set.
_OPTIONAL = ("flags", "incomplete")


@dataclass(frozen=True, slots=True)
class Anchor:
    # The commit at which it was approved, and the one at which it was last updated.
    first_commit: str
    commit: str
    # The `basis_of` the content that it was taken for.
    basis: str
    paths: tuple[Part, ...] = ()
    symbols: tuple[Part, ...] = ()
    passages: tuple[Part, ...] = ()
    # The commit that undid its source commit.
    reverted_by: str = ""
    # The day when it was approved, in ISO form.
    day: str = ""
    # What reviewers have been asked about since it was last fresh. A dismissal holds for these.
    asked: tuple[str, ...] = ()
    # The end condition that was last compared with the lock files.
    condition: str = ""
    # Reasons from outside freshness that keep it `changed`, each as `cause:digest`.
    flags: tuple[str, ...] = ()
    # A partial clone lacked files that it needs, so each scan tries again.
    incomplete: bool = False

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.paths + self.symbols + self.passages

    def json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in Anchor.__slots__}
        for group in ("paths", "symbols", "passages"):
            fields[group] = [[getattr(part, name) for name in _FIELDS] for part in fields[group]]
        return {name: value for name, value in fields.items() if value or name not in _OPTIONAL}

    @classmethod
    def read(cls, stored: dict[str, Any], content: Content) -> Self | None:
        """None if there is none yet, or a person has since edited the evidence."""
        if stored.get("basis") != basis_of(content):
            return None
        fields = {name: stored[name] for name in Anchor.__slots__ if name in stored}
        for group in ("paths", "symbols", "passages"):
            fields[group] = tuple(Part(n, State(s), *rest) for n, s, *rest in fields[group])
        for name in ("asked", "flags"):
            fields[name] = tuple(stored.get(name, ()))
        return cls(**fields)


def stored_places(stored: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    """Each part's name, state, path and blob. Most anchors need no closer reading than this."""
    for group in ("paths", "symbols", "passages"):
        for name, state, path, blob, *_ in stored[group]:
            yield name, state, path, blob


def quoted_passages(content: Content) -> list[Evidence]:
    return [e for e in content.evidence if e.source in _IN_FILES and e.path and e.quote]


def source_commits(content: Content) -> list[str]:
    return [e.commit for e in content.evidence if e.source == Source.COMMIT and e.commit]


def basis_of(content: Content) -> str:
    """A digest of the quotes and commits, which scans never change. Passages pair by order."""
    quotes = [evidence.quote or "" for evidence in quoted_passages(content)]
    return digest_of([*quotes, *source_commits(content)])


def digest_of(words: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(words).encode(errors="replace"), digest_size=8).hexdigest()
