"""Take secrets out of text before it is stored, logged or sent to a model.

A secret is known by its format (`formats`), by the name that it is given (`assignments`), or by
where it stands (`places`). How much it must look like one (`values`) depends on how sure that is.
"""

from collections.abc import Callable, Iterable
from functools import cache

from contexts.redaction.spans import REDACTED, Span, without_spans

__all__ = ["REDACTED", "redact"]

# No secret is found in anything shorter.
_SHORTEST = 6


def redact(text: str) -> str:
    """Replace each secret with a marker. Commit hashes and ordinary prose are left alone."""
    if len(text) < _SHORTEST:
        return text
    lowered = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    spans = [span for find in _finders() for span in find(text, lowered)]
    return without_spans(text, spans) if spans else text


@cache
def _finders() -> tuple[Callable[[str, str], Iterable[Span]], ...]:
    """Their patterns take long to compile, and a process that only reads never needs them."""
    from contexts.redaction.assignments import assigned_secrets
    from contexts.redaction.formats import known_formats
    from contexts.redaction.places import placed_secrets

    return known_formats, assigned_secrets, placed_secrets
