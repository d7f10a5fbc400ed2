"""Checks as a person writes them, one a line: forbid `DateTime\\(` unless `Naive` in db/."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from contexts.checks.values import Check
from contexts.errors import Invalid

HELP = (
    "One a line, with RE2 patterns in backticks: forbid `print\\(` unless `debug` in src/ · "
    "together `_SECRET` with app/log_filter.py · keep `session\\.commit\\(\\)`"
)

_KEYWORDS = {"unless": "unless", "in": "paths", "with": "with"}
# As in Markdown, text that holds a backtick goes between longer runs of them.
_WORD = re.compile(r"(`+)(?!`)(.+?)(?<!`)\1(?!`)|[^\s`]+|`")


def checks_text(checks: Iterable[Check]) -> str:
    return "\n".join(map(check_line, checks))


def check_line(check: Check) -> str:
    words = [check.type.value]
    if check.pattern:
        words.append(_quoted(check.pattern))
    if check.unless:
        words += ["unless", _quoted(check.unless)]
    for keyword, paths in (("in", check.paths), ("with", check.with_paths)):
        if paths:
            words += [keyword, ", ".join(map(_path_word, paths))]
    return " ".join(words)


def _path_word(path: str) -> str:
    return _quoted(path) if re.search(r"[\s`,]", path) or path.lower() in _KEYWORDS else path


def _quoted(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def read_line(line: str) -> dict[str, Any]:
    """One check, in the shape of its JSON."""
    type_, *words = _WORD.finditer(line)
    fields: dict[str, Any] = {"type": type_[0].rstrip(":")}
    field = "pattern"
    for previous, word in pairwise([type_, *words]):
        fence, quoted = word.groups()
        if word[0] == "`":
            raise Invalid("checks", f"a backtick is not closed in: {line[:80]}")
        if fence and len(fence) > 1:
            quoted = quoted.removeprefix(" ").removesuffix(" ")
        if keyword := _KEYWORDS.get(word[0].lower()):
            field = keyword
            if field in fields:
                raise Invalid("checks", f"{word[0]!r} comes twice in: {line[:80]}")
            fields[field] = None
        elif field in ("paths", "with"):
            if fields[field] and "," not in (previous[0][-1], word[0][0]):
                problem = "put commas between paths, and a path with spaces in backticks"
                raise Invalid("checks", f"{problem}. Got: {line[:80]}")
            fields[field] = [*(fields[field] or ()), quoted or word[0].strip(",")]
        elif fence and not fields.get(field):
            fields[field] = quoted
        else:
            problem = "write one check a line" if fence else "put each pattern in backticks"
            raise Invalid("checks", f"{problem}, as in forbid `print\\(` in src/. Got: {line[:80]}")
    if empty := [word for word, name in _KEYWORDS.items() if name in fields and not fields[name]]:
        raise Invalid("checks", f"nothing follows {empty[0]!r} in: {line[:80]}")
    return fields
