"""Set or remove one table of a TOML file, and leave the other lines as they are.

tomlkit counts the comments after a table as part of it and writes LF into a CRLF file, so whole
sections are spliced as text. The result is parsed again before it is believed.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from contexts.errors import UserError
from mcp_bridge.setup.differences import REMOVED, differences
from mcp_bridge.setup.files import newline_of

_BOM = "\ufeff"


def load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix(_BOM))
    except (ValueError, RecursionError) as error:
        raise UserError(f"it is not valid TOML ({error})") from None


def put(text: str, path: Sequence[str], value: dict[str, Any] | None) -> str:
    group, name = path
    wanted = load(text)
    if not isinstance(wanted.setdefault(group, {}), dict):
        raise UserError(f'its "{group}" is not a table')
    wanted[group].pop(name, None)
    if value is not None:
        wanted[group][name] = value
    body = text.removeprefix(_BOM)
    for edit in (_splice, _edit):
        try:
            edited = edit(body, group, name, value)
            if {group: {}} | tomllib.loads(edited) == wanted:
                return text[: len(text) - len(body)] + edited
        except ValueError:
            continue
    raise UserError(f'its "{group}" is written in a way that cannot be edited safely')


def remove(text: str, path: Sequence[str]) -> str:
    return put(text, path, None)


def _splice(text: str, group: str, name: str, value: dict[str, Any] | None) -> str:
    newline = newline_of(text)
    key = r"""[ \t]*["']?{}["']?[ \t]*""".format
    # From the line break before the header to the last line that is neither comment nor blank.
    section = re.compile(
        rf"(?P<gap>\A|(?:\r?\n){{1,2}})[ \t]*\[{key(group)}\.{key(name)}[.\]][^\r\n]*"
        r"(?:(?:\r?\n[ \t]*+(?:#[^\r\n]*+)?)++[^\[\r\n][^\r\n]*)*"
    )
    table = ""
    if value is not None:
        old = "".join(found[0] for found in section.finditer(text)).replace("\r\n", "\n").strip()
        table = (
            _edit(f"{old}\n", group, name, value) if old else tomlkit.dumps({group: {name: value}})
        )
        table = table.strip("\n").replace("\n", newline)
    first = section.search(text)
    if first is None:
        if not table or not text:
            return text + (table and table + newline)
        # Like the text, the table ends with a line break or without, so that removal is exact.
        return text + newline + (table + newline if text.endswith("\n") else newline + table)
    before, rest = text[: first.start()], section.sub("", text[first.end() :])
    if table:
        return before + first["gap"] + table + rest
    return before + (rest if first["gap"] else rest.removeprefix(newline))


def _edit(text: str, group: str, name: str, value: dict[str, Any] | None) -> str:
    """Change an entry where it stands. A new one is written as `name = { ... }`."""
    document: Any = tomlkit.parse(text)
    entries = document.setdefault(group, {})
    if value is None:
        entries.pop(name, None)
        return tomlkit.dumps(document)
    entries.setdefault(name, tomlkit.inline_table())
    for (*parents, key), new in differences(entries[name].unwrap(), value, [name]):
        container = reduce(getitem, parents, entries)
        if new is REMOVED:
            del container[key]
        elif isinstance(container, list) and key == len(container):
            container.append(new)
        else:
            container[key] = new
    return tomlkit.dumps(document)
