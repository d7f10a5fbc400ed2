"""Split code of any language into statements, by its brackets and indentation."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`\n]*`"""
_TOKEN = re.compile(rf"{_STRING}|\d[\w.]*|\w+|[=!]==?|[<>]=|&&|\|\||[=-]>|[^\s,;#/*{{}}]")
_WORD = re.compile(r"\w")
_CONTINUED = {"=", "\\", "&&", "||", "+", ".", "=>", "?"}
_CONTINUING = {".", "?", ":", "&&", "||"}
_SPELLINGS = {"!": "not", "&&": "and", "||": "or", "===": "==", "!==": "!="}
_KEYWORDS = {"and", "or", "not", "in", "if", "elif", "for", "while", "switch", "catch", "return"}
_KEYWORDS |= {"with", "except", "function", "func", "await", "async", "assert", "yield"}
# An unclosed bracket, as in a regular expression, must not take in the rest of the file.
_MAX_TOKENS = 400


class Statement(NamedTuple):
    """A logical line. The body of an `if` or a loop is the more indented statements after it."""

    start: int
    end: int
    indent: int
    # Without commas, and with one kind of quote.
    tokens: tuple[str, ...]

    @property
    def head(self) -> str:
        return self.tokens[0]

    @property
    def names(self) -> set[str]:
        return set(filter(is_name, self.tokens))

    @property
    def calls(self) -> set[str]:
        pairs = pairwise(self.tokens)
        return {name for name, after in pairs if after == "(" and is_name(name)} - _KEYWORDS


def is_name(token: str) -> bool:
    return token.isidentifier()


def read_statements(code: Sequence[str], start: int) -> Iterator[Statement]:
    """From line `start` on. `code` is a file's lines without the text of their comments."""
    tokens: list[str] = []
    depth = first = last = 0
    for number in range(start, len(code) + 1):
        line = code[number - 1]
        found = _TOKEN.findall(line)
        if not found or (depth <= 0 and not _WORD.search(line)):
            continue
        goes_on = tokens and (depth > 0 or tokens[-1] in _CONTINUED or found[0] in _CONTINUING)
        if not goes_on or len(tokens) > _MAX_TOKENS:
            if tokens:
                yield _statement(code, first, last, tokens)
            tokens, depth, first = [], 0, number
        tokens, last = tokens + found, number
        depth += sum((token in "([") - (token in ")]") for token in found)
    if tokens:
        yield _statement(code, first, last, tokens)


def indent_of(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip())


def _statement(code: Sequence[str], start: int, end: int, tokens: list[str]) -> Statement:
    plain = (f'"{t[1:-1]}"' if t[1:] and t[0] in "'`" else _SPELLINGS.get(t, t) for t in tokens)
    kept = tuple(token for token in plain if token != "\\") or ("\\",)
    return Statement(start, end, indent_of(code[start - 1]), kept)
