"""Replace parts of a text with the marker."""

from collections.abc import Iterable

REDACTED = "[REDACTED]"

Span = tuple[int, int]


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
