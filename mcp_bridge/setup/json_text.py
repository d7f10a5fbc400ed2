"""Edit JSON that may have comments and trailing commas, by splicing its text.

Removing what `put` added gives back the original bytes. Nothing is remembered between the two,
so the layout carries the one fact that removal needs: the first item put into a container that
was already there touches its bracket, while a container made here starts a new line.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from contexts.errors import UserError
from mcp_bridge.setup.differences import REMOVED, Key, differences
from mcp_bridge.setup.files import newline_of

# As an index in a path, the place after the last item of a list.
END = -1

# Unclosed strings and comments match to the end, so that no input is scanned twice.
_STRING = r'"(?:[^"\\]++|\\.?)*+(?:"|\Z)'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/|\A\ufeff)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])", re.DOTALL)
_SPACE = " \t\r\n"
_SKIP = re.compile(r"[ \t\r\n,:]*")
_decode = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    key: Key
    start: int
    value: int
    end: int


class _Document:
    def __init__(self, text: str) -> None:
        self.text = text
        # Both have the offsets of the text. `plain` is standard JSON.
        self.uncommented = _blank(_COMMENT, text)
        self.plain = _blank(_TRAILING_COMMA, self.uncommented)
        self.is_blank = not self.plain.strip(_SPACE)
        try:
            self.value = {} if self.is_blank else json.loads(self.plain)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise UserError(f"it is not valid JSON ({where}: {error.msg})") from None
        except (RecursionError, ValueError):
            raise UserError("it has too deep a nesting, or too long a number") from None
        if not isinstance(self.value, dict):
            raise UserError("it does not hold a JSON object")
        self.root = _Item("", start := self._skip(0), start, len(self.plain.rstrip(_SPACE)))

    def items(self, container: _Item) -> list[_Item]:
        found: list[_Item] = []
        position = self._skip(container.value + 1)
        while position < container.end - 1:
            key, value = len(found), position
            if self.plain[container.value] == "{":
                key, after = _decode(self.plain, position)
                value = self._skip(after)
            found.append(_Item(key, position, value, _decode(self.plain, value)[1]))
            position = self._skip(found[-1].end)
        return found

    def follow(self, path: Sequence[Key]) -> list[_Item]:
        """The root, then each item along the path for as far as it exists."""
        trail = [self.root]
        for key in path:
            bracket, kind = ("{", "an object") if isinstance(key, str) else ("[", "a list")
            if self.plain[trail[-1].value] != bracket:
                raise UserError(f'its "{trail[-1].key}" is not {kind}')
            # Of two members with one name, parsers keep the last.
            item = {item.key: item for item in self.items(trail[-1])}.get(key)
            if item is None:
                break
            trail.append(item)
        return trail

    def comma_after(self, item: _Item) -> int | None:
        position = self.uncommented.find(",", item.end, self._skip(item.end))
        return position if position >= 0 else None

    def indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    @property
    def step(self) -> str:
        first = re.search(r'\n([ \t]+)"', self.plain)
        return first[1] if first else "  "

    def render(self, value: object, indent: str) -> str:
        lines = json.dumps(value, ensure_ascii=False, indent=self.step)
        return lines.replace("\n", newline_of(self.text) + indent)

    def _skip(self, position: int) -> int:
        gap = _SKIP.match(self.plain, position)
        assert gap
        return gap.end()


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


def load(text: str) -> dict[str, Any]:
    return _Document(text).value


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def put(text: str, path: Sequence[Key], value: object) -> str:
    """Set a value, making what leads to it. An index that the list lacks appends."""
    document = _Document(text)
    trail = [] if document.is_blank else document.follow(path)
    for key in reversed(path[len(trail) :]):
        value = {key: value} if isinstance(key, str) else [value]
    if not trail:
        newline = newline_of(text)
        gap = newline if text.strip("\ufeff") else ""
        return text + gap + document.render(value, "") + newline
    last = trail[-1]
    if len(trail) <= len(path):
        return _append(document, last, path[len(trail) - 1], value)
    old = slice(last.value, last.end)
    edits = list(differences(json.loads(document.plain[old]), value, list(path)))
    if text[old] == document.uncommented[old] or edits == [(list(path), value)]:
        rendered = document.render(value, document.indent_at(last.start))
        return text[: last.value] + rendered + text[last.end :]
    for inner, new in edits:
        text = remove(text, inner) if new is REMOVED else put(text, inner, new)
    return text


def _append(document: _Document, container: _Item, key: Key, value: object) -> str:
    text, items = document.text, document.items(container)
    # After the last item, its comma and any comments.
    tail = len(text[: container.end - 1].rstrip(_SPACE))
    if "/" in text[(items[-1].end if items else container.value) : tail]:
        # A line comment's own trailing spaces belong to it.
        tail += len(rest := text[tail : container.end]) - len(rest.lstrip(" \t"))
    indent = document.indent_at(container.start)
    gap = ""
    if tail > container.value + 1:
        own_lines = items and "\n" in text[container.value : items[0].start]
        indent = document.indent_at(items[0].start) if own_lines else indent + document.step
        gap = newline_of(text) + indent
    name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    added = gap + name + document.render(value, indent)
    if not items:
        return text[:tail] + added + text[tail:]
    if document.comma_after(items[-1]) is not None:
        return text[:tail] + added + "," + text[tail:]
    end = items[-1].end
    return text[:end] + "," + text[end:tail] + added + text[tail:]


def remove(text: str, path: Sequence[Key]) -> str:
    """Remove a value, and the containers that were made for it alone."""
    document = _Document(text)
    trail = [] if document.is_blank else document.follow(path)
    if len(trail) <= len(path):
        return text
    item = trail.pop()
    while trail and _was_made_for(text, trail[-1], item):
        item = trail.pop()
    if not trail:
        newline = newline_of(text)
        return text[: item.start].removesuffix(newline) + text[item.end :].removeprefix(newline)
    siblings = document.items(trail[-1])
    comma = document.comma_after(item)
    after = text[item.end :] if comma is None else text[item.end : comma] + text[comma + 1 :]
    before = text[: item.start]
    if item != siblings[-1]:
        return before + after.lstrip(_SPACE)
    if comma is None and siblings[1:]:
        previous = document.comma_after(siblings[-2])
        assert previous
        before = before[:previous] + before[previous + 1 :]
    # The item's line break goes with it, unless that would join the rest to a line comment.
    shorter = re.sub(r"\r?\n\Z", "", before.rstrip(" \t"))
    swallowed = after[0] not in "\r\n" and _blank(_COMMENT, shorter + "0").endswith(" ")
    return (before if swallowed else shorter) + after


def _was_made_for(text: str, container: _Item, item: _Item) -> bool:
    before, after = text[container.value + 1 : item.start], text[item.end : container.end - 1]
    return "\n" in before and not (before + after).strip(_SPACE)
