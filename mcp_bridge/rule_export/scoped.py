"""Divide path-scoped contexts among files that each stay within a client's limit."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from contexts.marked_blocks import EXPORTED_PREFIX
from contexts.scope import is_glob
from contexts.values import fingerprint
from ingestion.rulefiles.globs import glob_of
from mcp_bridge.rule_export.knowledge import Item
from mcp_bridge.rule_export.rendering import render_item

# Beyond this many different scopes, those in one folder share a file.
MAX_GROUPS = 100
_MAX_GLOBS_LENGTH = 1_000
# For the markers, heading and front matter keys, and for CRLF line ends in a Windows checkout.
_OVERHEAD = 450


@dataclass(frozen=True)
class Entry:
    item: Item
    text: str
    globs: tuple[str, ...]


def entries_of(items: Sequence[Item], root: Path) -> list[Entry]:
    return [Entry(item, render_item(item), _globs(item["scope_paths"], root)) for item in items]


def _globs(scopes: Sequence[str], root: Path) -> tuple[str, ...]:
    globs = sorted({glob_of(scope, _is_folder(scope, root)) for scope in scopes})
    if sum(len(glob) + 8 for glob in globs) <= _MAX_GLOBS_LENGTH:
        return tuple(globs)
    shared = posixpath.commonpath([_folders(glob, 10) for glob in globs])
    return (posixpath.join(shared[:_MAX_GLOBS_LENGTH], "**"),)


def _is_folder(scope: str, root: Path) -> bool:
    return not is_glob(scope) and posixpath.isdir(root / scope)


def _folders(glob: str, depth: int) -> str:
    """The first folders of a glob, as far as they are spelt out."""
    return "/".join(re.split(r"[*?]", glob)[0].split("/")[:-1][:depth])


def divide(entries: Sequence[Entry], limit: int) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each file's name without its ending, its globs, and its entries."""
    for key, group in sorted(_groups(entries).items()):
        slug = re.sub(r"[^a-z0-9]+", "-", key.split(",")[0].lower())[-40:].strip("-")
        # The key's bytes, since a fingerprint of its text would ignore case and punctuation.
        name = "-".join(filter(None, (slug, fingerprint(key.encode().hex())[:6])))
        for number, part in enumerate(_parts(group, limit - _OVERHEAD), 1):
            globs = sorted({glob for entry in part for glob in entry.globs})
            ending = f"-{number}" if number > 1 else ""
            yield f"{EXPORTED_PREFIX}{name}{ending}", globs, [entry.text for entry in part]


def _groups(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    for depth in (None, 4, 3, 2, 1):
        groups = defaultdict(list)
        for entry in entries:
            groups[_folders(entry.globs[0], depth) if depth else ",".join(entry.globs)].append(
                entry
            )
        if len(groups) <= MAX_GROUPS:
            break
    return groups


def _parts(group: list[Entry], room: int) -> Iterator[list[Entry]]:
    part: list[Entry] = []
    listed: set[str] = set()
    size = 0
    for entry in sorted(group, key=lambda entry: entry.globs):
        if part and size + _size(entry, listed) > room:
            yield part
            part, listed, size = [], set(), 0
        size += _size(entry, listed)
        part.append(entry)
        listed.update(entry.globs)
    yield part


def _size(entry: Entry, listed: set[str]) -> int:
    globs = sum(len(glob) + 8 for glob in entry.globs if glob not in listed)
    return len(entry.text) + entry.text.count("\n") + 2 + globs
