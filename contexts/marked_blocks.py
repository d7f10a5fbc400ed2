"""The marked blocks that we write into files which people also edit."""

import re
from typing import NamedTuple

from contexts.errors import UserError

# Begins the name of each file that is exported whole, with front matter around its block.
EXPORTED_PREFIX = "teamlore-rules-"
_MARKER = re.compile(
    r"(?:^|(?<=\A\ufeff))[ \t]*<!-- teamlore:(?P<edge>begin|end) (?P<name>[\w-]+)"
    r"(?P<note>[^\n]{0,300}?) -->[ \t]*(?:\r?\n|\Z)",
    re.MULTILINE,
)


class DamagedBlock(UserError):
    """The markers do not pair up, so it is unclear which text is ours."""


class Block(NamedTuple):
    # Offsets in the text, markers included.
    start: int
    end: int
    note: str


def find_block(text: str, name: str) -> Block | None:
    markers = [marker for marker in _MARKER.finditer(text) if marker["name"] == name]
    if not markers:
        return None
    if [marker["edge"] for marker in markers] != ["begin", "end"]:
        line = text.count("\n", 0, markers[-1].start()) + 1
        raise DamagedBlock(
            f"line {line}: there must be one `teamlore:begin {name}` marker and then one"
            f" `teamlore:end {name}`. Repair them, or delete the block."
        )
    return Block(markers[0].start(), markers[1].end(), markers[0]["note"].strip())


def with_block(text: str, name: str, body: str, note: str = "") -> str:
    """Replace or append the block. An empty body removes it, restoring the text as it was."""
    found = find_block(text, name)
    newline = "\r\n" if "\r\n" in text else "\n"
    begin = f"<!-- teamlore:begin {f'{name} {note}'.strip()} -->"
    block = f"{begin}\n\n{body.strip()}\n\n<!-- teamlore:end {name} -->".replace("\n", newline)
    if found is None:
        if not body or not text.removeprefix("\ufeff"):
            return text + block + newline if body else text
        # Like the text, the block ends with a line break or without, so that removal is exact.
        return text + newline + (block + newline if text.endswith("\n") else newline + block)
    before, after = text[: found.start], text[found.end :]
    closed = text[: found.end].endswith("\n")
    if body:
        return before + block + (newline if closed else "") + after
    if not closed:
        return before.removesuffix(newline).removesuffix(newline)
    if not before.removeprefix("\ufeff"):
        return before + after.removeprefix(newline)
    return (before.removesuffix(newline) if before.endswith(newline * 2) else before) + after


def blank_blocks(text: str) -> str:
    """The text with empty lines in place of every block of ours, so that none is read back."""
    if "<!-- teamlore:" not in text:
        return text
    parts, position, inside = [], 0, False
    for marker in _MARKER.finditer(text):
        if not inside:
            parts.append(text[position : marker.start()])
            position = marker.start()
        parts.append("\n" * text.count("\n", position, marker.end()))
        position, inside = marker.end(), marker["edge"] == "begin"
    parts.append("\n" * text.count("\n", position) if inside else text[position:])
    return "".join(parts)
