"""The smallest edits that turn one value into another, so that comments between its parts stay."""

from collections.abc import Iterator
from typing import Any

Key = str | int
# In place of a value: the key goes.
REMOVED: Any = object()


def differences(old: Any, new: Any, path: list[Key]) -> Iterator[tuple[list[Key], Any]]:
    """Removals come last, from the end, so that each path is valid when its turn comes."""
    if not (new and isinstance(new, dict | list) and type(old) is type(new)):
        if old != new:
            yield path, new
        return
    before, after = (dict(enumerate(v)) if isinstance(v, list) else v for v in (old, new))
    for key, value in after.items():
        yield from differences(before.get(key, REMOVED), value, [*path, key])
    for key in reversed(before):
        if key not in after:
            yield [*path, key], REMOVED
