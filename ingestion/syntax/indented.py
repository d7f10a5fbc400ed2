"""Definitions in languages that have no grammar here, found by keyword and ended by indentation."""

import re
from collections.abc import Iterator, Sequence

from ingestion.syntax.values import Comment, Symbol

_BRACED = re.compile(
    r"[ \t]*(?:@?\w+(?:\([^()]*\))? )*?(?:(?:class|interface|object|struct|enum|trait|protocol"
    r"|extension) (?!class |func )(?P<type>\w+)"
    r"|(?:fun|func|def) (?!interface )(?:<[^()]*?> )?(?:[\w<>?, ]+\.)?(?P<member>\w+))"
)
_ELIXIR = re.compile(
    r"[ \t]*(?:def(?:module|protocol) (?:\w+\.)*(?P<type>\w+)"
    r"|def(?:macro|guard|delegate)?p? (?P<member>\w+[?!]?))"
)
_DEFINITIONS = {"kotlin": _BRACED, "swift": _BRACED, "scala": _BRACED, "elixir": _ELIXIR}
# At the depth of its first line, these go on with a definition or close it.
_GOES_ON = re.compile(r"[)\]{}]|(?:end|rescue|catch|after|else|when)\b")
_ANNOTATION = re.compile(r"\s*@(?!(?:module|type)?doc\b)(?:[A-Z]|spec\b|impl\b|objc\b)")
_MAX_LINE = 300


def indented_symbols(language: str, text: str, comments: Sequence[Comment]) -> Iterator[Symbol]:
    if not (definition := _DEFINITIONS.get(language)):
        return
    lines = text.split("\n")
    for comment in comments:
        for row in range(comment.start - 1 + comment.is_trailing, min(comment.end, len(lines))):
            lines[row] = ""
    # The last row of each definition that is still open, and its name if it is a type.
    enclosing: list[tuple[int, str | None]] = []
    # Rows before this one belong to an earlier definition, even if they begin with an annotation.
    above = 0
    for row, line in enumerate(lines):
        if not (found := definition.match(line, 0, _MAX_LINE)):
            continue
        while enclosing and enclosing[-1][0] < row:
            enclosing.pop()
        owner = enclosing[-1][1] if enclosing else ""
        if owner is None:
            continue  # It is local to a function.
        first, last = row, _last_row(lines, row)
        while first > above and _ANNOTATION.match(lines[first - 1]):
            first -= 1
        above = row + 1
        enclosing.append((last, found["type"]))
        name = found["type"] or found["member"]
        yield Symbol(f"{owner}.{name}" if owner else name, first + 1, last + 1)


def _last_row(lines: list[str], first: int) -> int:
    depth, last = _depth(lines[first]), first
    for row in range(first + 1, len(lines)):
        if not (line := lines[row].strip()):
            continue
        indent = _depth(lines[row])
        if indent < depth or (indent == depth and not _GOES_ON.match(line)):
            break
        last = row
    return last


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
