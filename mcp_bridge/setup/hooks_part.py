"""Our handlers in a client's hooks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mcp_bridge.clients import CLIENTS, Client, Hooks
from mcp_bridge.setup import json_text
from mcp_bridge.setup.differences import Key
from mcp_bridge.setup.hook_command import HookCommand, find_hook_command
from mcp_bridge.setup.json_text import as_list
from mcp_bridge.setup.launch import NO_END_OF_TURN, Launch


class Handler(NamedTuple):
    """A handler that runs our hook."""

    event: str
    command: HookCommand
    fields: dict[str, Any]
    # The paths of the handler, and of what goes with it: its group, if it is alone there.
    path: list[Key]
    removal: list[Key]
    # Empty if the group has other handlers, whose matcher it is too.
    matcher: object

    @property
    def leaves_out_end_of_turn(self) -> bool:
        return " ".join(NO_END_OF_TURN) in self.command.our_text


@dataclass(frozen=True)
class HooksPart:
    client: Client
    file: Path
    hooks: Hooks
    title = "hooks"

    def handlers_in(self, text: str) -> Iterator[Handler]:
        events: Any = json_text.load(text)
        for key in self.hooks.path:
            events = events.get(key)
        for event, entries in events.items() if isinstance(events, dict) else ():
            for number, entry in enumerate(as_list(entries)):
                if isinstance(entry, dict):
                    yield from _handlers_of(entry, event, [*self.hooks.path, event, number])

    def apply(self, text: str, launch: Launch | None) -> str:
        """What the user has changed in a handler, or added to its command, stays."""
        found = list(self.handlers_in(text))
        wanted: dict[str, str] = {}
        command = ""
        if launch:
            end_of_turn = launch.end_of_turn
            if end_of_turn is None:
                end_of_turn = not any(handler.leaves_out_end_of_turn for handler in found)
            wanted = self.hooks.every_event(end_of_turn=end_of_turn)
            command = launch.hook_command(self._hook_name(), end_of_turn=end_of_turn)
            for key, value in self.hooks.header.items():
                if key not in json_text.load(text):
                    text = json_text.put(text, [key], value)
        # From the end, so that the paths still to come stay valid.
        for handler in reversed(found):
            if launch and (handler.event in wanted or handler.event != self.hooks.end_of_turn):
                text = self._updated(text, handler, command)
            elif theirs := handler.command.without_us():
                text = json_text.put(text, [*handler.path, "command"], theirs)
            else:
                text = json_text.remove(text, handler.removal)
        missing = {e: m for e, m in wanted.items() if e not in {each.event for each in found}}
        entries = hook_entries(self.hooks, missing, {**self.hooks.handler, "command": command})
        for event, entry in entries.items():
            text = json_text.put(text, [*self.hooks.path, event, json_text.END], entry)
        return self._without_header(text) if found and not launch else text

    def _updated(self, text: str, handler: Handler, command: str) -> str:
        if (line := handler.command.replaced_by(command)) != handler.command.line:
            text = json_text.put(text, [*handler.path, "command"], line)
        is_outdated = handler.matcher and handler.matcher == self.hooks.earlier_matcher
        if is_outdated and handler.event in self.hooks.events and not handler.command.without_us():
            matcher = self.hooks.events[handler.event]
            text = json_text.put(text, [*handler.removal, "matcher"], matcher)
        return text

    def _hook_name(self) -> str:
        """Clients that share a hooks file must write the same command into it."""
        sharing = [c for c in CLIENTS.values() if c.hooks and c.hooks.place == self.hooks.place]
        return sharing[-1].name

    def _without_header(self, text: str) -> str:
        if json_text.load(text) == self.hooks.header:
            for key in self.hooks.header:
                text = json_text.remove(text, [key])
        return text


def _handlers_of(entry: dict[str, Any], event: str, path: list[Key]) -> Iterator[Handler]:
    group = as_list(entry.get("hooks", [entry]))
    for number, fields in enumerate(group):
        if isinstance(fields, dict) and (command := find_hook_command(fields.get("command"))):
            own: list[Key] = [*path, "hooks", number] if "hooks" in entry else path
            removal, matcher = (own, "") if group[1:] else (path, entry.get("matcher"))
            yield Handler(event, command, fields, own, removal, matcher)


def hook_entries(
    hooks: Hooks, events: Mapping[str, str], handler: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    body = {"hooks": [handler]} if hooks.grouped else handler
    return {event: ({"matcher": m} if m else {}) | body for event, m in events.items()}
