"""Our entry in a client's list of MCP servers."""

import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.hooks.channel import split_option
from mcp_bridge.setup import json_text, toml_text
from mcp_bridge.setup.hook_command import is_our_program
from mcp_bridge.setup.json_text import as_list
from mcp_bridge.setup.launch import PINNED, Launch

NAME = "teamlore"
_REMOTE_KEYS = {
    key for c in CLIENTS.values() for key in (*c.servers.http, *c.servers.only_for_http)
} - {"tools"}
# In the entry of a client whose one file serves every project: those that have set it up.
_PROJECTS = "TEAMLORE_SET_UP_FOR"
_EVERY_PROJECT = "*"


def editor_for(file: Path | str) -> ModuleType:
    return toml_text if Path(file).suffix == ".toml" else json_text


@dataclass(frozen=True)
class ServerPart:
    client: Client
    file: Path
    # The checkout that is being set up, or None for all of the user's.
    root: Path | None
    title = "MCP server"

    def entry_in(self, text: str) -> dict[str, Any] | None:
        servers = editor_for(self.file).load(text).get(self.client.servers.key)
        entry = servers.get(NAME) if isinstance(servers, dict) else None
        return entry if entry is None or isinstance(entry, dict) else {}

    def apply(self, text: str, launch: Launch | None) -> str:
        editor, path = editor_for(self.file), [self.client.servers.key, NAME]
        old = self.entry_in(text)
        if _is_hand_written(old or {}) or not (launch or old is not None):
            return text
        projects = self._projects(old or {}, adding=launch is not None)
        if not (launch or projects):
            return editor.remove(text, path)
        new = self._merged(old or {}, launch) if launch else old or {}
        if projects not in ([], [_EVERY_PROJECT]) or _PROJECTS in variables_of(new):
            new = new | {"env": variables_of(new) | {_PROJECTS: os.pathsep.join(projects)}}
        return text if new == old else editor.put(text, path, new)

    def why_kept(self, text: str, launch: Launch | None) -> str:
        """For an entry that `apply` has left in this text, although it was asked to change it."""
        entry = self.entry_in(text)
        if entry and _is_hand_written(entry):
            way_out = (
                "To replace it, delete it and run setup again" if launch else "Delete it there"
            )
            return f"its {NAME} server entry was not written by setup. {way_out}"
        if entry and not launch:
            return f"it serves other projects. To remove it, add --client {self.client.name}"
        return ""

    def _projects(self, entry: dict[str, Any], *, adding: bool) -> list[str]:
        """Those that need an entry of the user's own config afterwards."""
        if self.client.servers.place.project or not (adding or self.root):
            return []
        listed = str(variables_of(entry).get(_PROJECTS, _EVERY_PROJECT)).split(os.pathsep)
        this = str(self.root or _EVERY_PROJECT)
        others = {*listed} - {this} if entry else set()
        return sorted(others | {this} if adding else others)

    def _merged(self, old: dict[str, Any], launch: Launch) -> dict[str, Any]:
        """What the user has added to our entry, such as a timeout or a tool list, stays."""
        kept = {key: value for key, value in old.items() if key not in (*_REMOTE_KEYS, "env")}
        theirs = {name: value for name, value in variables_of(old).items() if name not in PINNED}
        program, *arguments = launch.server_command(self.client)
        if tools := option_of(old, "--tools"):
            arguments += ["--tools", tools]
        ours: dict[str, Any] = {"command": program, "args": arguments}
        if variables := theirs | launch.variables:
            ours["env"] = variables
        return dict(self.client.servers.stdio) | kept | ours


def option_of(entry: dict[str, Any], name: str) -> str | None:
    words = [part for word in as_list(entry.get("args")) for part in split_option(str(word))]
    return words[words.index(name) + 1] if name in words[:-1] else None


def variables_of(entry: dict[str, Any]) -> dict[str, Any]:
    return env if isinstance(env := entry.get("env"), dict) else {}


def _is_hand_written(entry: dict[str, Any]) -> bool:
    """Whether it is for remote MCP, or starts a program other than ours."""
    if "command" not in entry:
        return bool(entry.keys() & _REMOTE_KEYS - {"type"})
    first = str(next(iter(as_list(entry.get("args"))), ""))
    return not (is_our_program(str(entry["command"])) or first.endswith("manage.py"))
