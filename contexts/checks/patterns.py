"""Patterns come from models and people, so they run on RE2, which never backtracks."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import re2

from contexts.errors import Invalid

# Below this many, searching for each is quicker than building one automaton for all.
_MIN_SET = 12


def _options(max_mem: int) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, max_mem
    return options


def _source(pattern: str) -> bytes:
    """`^` and `$` match at each line."""
    return b"(?m)" + pattern.encode()


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Any:
    """A pattern that searches UTF-8 bytes. A bad one is refused with RE2's reason."""
    try:
        return re2.compile(_source(pattern), _options(2 << 20))
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")[:200]
        if any(part in reason for part in ("(?=", "(?!", "(?<")):
            reason = "lookahead and lookbehind are not supported; use `unless` for exceptions"
        elif reason.startswith("invalid escape sequence") and reason[-1].isdigit():
            reason = "backreferences are not supported"
        raise Invalid("checks", f"`{pattern[:80]}` is not an RE2 pattern: {reason}") from None


def occurring(patterns: Sequence[str], text: bytes) -> Sequence[str]:
    """Those of `patterns` that occur in `text`. Many are found in one pass over it."""
    automaton = _pattern_set(tuple(patterns)) if len(patterns) >= _MIN_SET else None
    if automaton is None:
        return [pattern for pattern in patterns if compile_pattern(pattern).search(text)]
    return [patterns[index] for index in automaton.Match(text) or ()]


@lru_cache(maxsize=128)
def _pattern_set(patterns: tuple[str, ...]) -> Any:
    """None if they are too large for one automaton."""
    automaton = re2.Set.SearchSet(_options(16 << 20))
    try:
        for pattern in patterns:
            automaton.Add(_source(pattern))
        automaton.Compile()
    except re2.error:
        return None
    return automaton
