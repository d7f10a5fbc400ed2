"""Find parts of a text, and replace them with the marker."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

REDACTED = "[REDACTED]"

Span = tuple[int, int]


class Finder(NamedTuple):
    # An RE2 pattern, in any case. A text that does not match it is not given to `find`.
    hint: str
    find: Callable[[str], Iterable[Span]]


def finder(hint: str, pattern: str, is_secret: Callable[[str], object]) -> Finder:
    """Finds the last group that takes part in each match, if it passes for a secret."""

    def find(text: str) -> Iterator[Span]:
        for match in re.finditer(pattern, text):
            start, end = match.span(match.lastindex or 0)
            if text[end : end + 1] not in ('"', "'"):
                end = start + len(text[start:end].rstrip(".,;:)"))
            if end > start and is_secret(text[start:end]):
                yield start, end

    return Finder(hint, find)


def without_spans(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap get one marker. The lines after each keep their numbers."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += (text[done:start], REDACTED)
        parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join(parts) + text[done:]
