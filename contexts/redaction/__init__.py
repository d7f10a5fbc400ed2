"""Take secrets out of text before it is stored, logged or sent to a model.

A secret is known by its format (`formats`), by the name that it is given (`assignments`), by where
it stands (`places`), or by the talk around it (`strays`). How much it must look like one (`values`)
depends on how sure that is.
"""

from collections.abc import Callable
from functools import cache

from contexts.redaction.spans import REDACTED, Finder, without_spans

__all__ = ["REDACTED", "redact"]

# No secret is found in anything shorter.
_SHORTEST = 6


def redact(text: str) -> str:
    """Replace each secret with a marker. Commit hashes and ordinary prose are left alone."""
    if len(text) < _SHORTEST:
        return text
    data = text.encode(errors="replace")
    hinted = [finders[number] for finders, match in _finders() for number in match(data) or ()]
    if not hinted:
        return text
    return without_spans(text, [span for finder in hinted for span in finder.find(text)])


@cache
def _finders() -> list[tuple[list[Finder], Callable[[bytes], list[int] | None]]]:
    """Groups of finders, each with one pass over a text that says which hints it has.

    Their patterns take long to compile, and a process that only reads never needs them.
    """
    import re2

    from contexts.redaction import assignments, formats, places, strays

    groups = []
    # One hint of `formats` counts characters, which would multiply the states of the others'.
    for finders in formats.FINDERS, assignments.FINDERS + places.FINDERS + strays.FINDERS:
        hints = re2.Set.SearchSet()
        for finder in finders:
            hints.Add(f"(?i){finder.hint}")
        hints.Compile()
        groups.append((finders, hints.Match))
    return groups
