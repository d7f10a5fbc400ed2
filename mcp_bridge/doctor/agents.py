"""Checks on each client's config: read it back, and really run what it says."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from contexts.errors import UserError
from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.doctor.findings import Finding
from mcp_bridge.doctor.probes import try_hook, try_server
from mcp_bridge.setup.files import read_exactly
from mcp_bridge.setup.launch import PINNED, own_program
from mcp_bridge.setup.parts import HooksPart, Part, RulePart, ServerPart, parts_of
from mcp_bridge.setup.places import is_installed
from mcp_bridge.setup.report import shown

Probe = Callable[[Sequence[str], Mapping[str, str], Path], str]


class AgentChecks:
    def __init__(self, folder: Path, root: Path | None, url: str | None) -> None:
        """`url` is the team server that the user has vouched for, if any."""
        self.folder, self.root, self.url = root or folder, root, url
        self._tried: dict[object, str | UserError] = {}

    def findings(self) -> Iterator[Finding]:
        scopes = [self.root, None] if self.root else [None]
        any_found = False
        for client in CLIENTS.values():
            own = scopes if client.servers.place.project else [None]
            found = [finding for root in own for finding in self._scope(client, root)]
            any_found = any_found or bool(found)
            yield from found
            if not found and is_installed(client):
                fix = f"teamlore setup --client {client.name}"
                yield Finding("warn", client.title, "installed, but not attached", fix)
        if not any_found:
            yield Finding("FAIL", "agents", "none is attached here", "teamlore setup")

    def _scope(self, client: Client, root: Path | None) -> Iterator[Finding]:
        fix = f"teamlore setup --client {client.name}{'' if root else ' --global'}"
        attached = False
        for part in parts_of(client, root):
            if not (attached or isinstance(part, ServerPart)):
                return
            subject, name = f"{client.title} {part.title}", shown(part.file, root)
            try:
                text = read_exactly(part.file)
                if isinstance(part, ServerPart) and not _mentions_us(part, text):
                    continue
                attached = True
                yield Finding("ok", subject, f"{name}: {self._part(part, text)}")
            except _NotRun as error:
                yield Finding("warn", subject, f"{name}: {error}", fix)
            except (UserError, OSError) as error:
                yield Finding("FAIL", subject, f"{name}: {error}", f"see to that, or run: {fix}")

    def _part(self, part: Part, text: str) -> str:
        if isinstance(part, RulePart):
            if part.apply(text, None) == text:
                raise UserError("the rule is missing")
            return "in place"
        if isinstance(part, HooksPart):
            return self._hooks(part, text)
        entry = part.entry_in(text) or {}
        if not part.client.servers.allows_comments and not _is_standard_json(text):
            raise UserError(f"{part.client.title} cannot read its comments or trailing commas")
        arguments, env = entry.get("args"), entry.get("env")
        if "command" not in entry or not isinstance(arguments, list):
            raise _NotRun("not run, as the client connects to it by itself")
        pinned = {k: str(v) for k, v in env.items() if k in PINNED} if isinstance(env, dict) else {}
        return self._try(try_server, "run_mcp", [*map(str, [entry["command"], *arguments])], pinned)

    def _hooks(self, part: HooksPart, text: str) -> str:
        commands = {event: command for event, _, command in part.handlers_in(text)}
        if missing := [event for event in part.hooks.events if event not in commands]:
            raise UserError(f"there is no hook for {', '.join(missing)}")
        if '"disableAllHooks": true' in re.sub(r":\s*", ": ", text):
            raise UserError("disableAllHooks is set")
        try:
            lines = [shlex.split(line.removeprefix("& ")) for line in set(commands.values())]
        except ValueError:
            raise UserError("a command has a quote that is not closed") from None
        return "; ".join(self._try(try_hook, "hook", words, {}) for words in lines)

    def _try(self, probe: Probe, verb: str, words: list[str], pinned: dict[str, str]) -> str:
        self._refuse_foreign(verb, words)
        environment = os.environ | pinned
        # A URL in a project's files must not be sent a token that was meant for another server.
        if self.url is None or self.url not in words:
            environment.pop("TEAMLORE_TOKEN", None)
        key = (*words, *pinned.items())
        if key not in self._tried:
            try:
                self._tried[key] = probe(words, environment, self.folder)
            except UserError as error:
                self._tried[key] = error
        if isinstance(result := self._tried[key], UserError):
            raise result
        return result

    def _refuse_foreign(self, verb: str, words: list[str]) -> None:
        """Anyone may have committed a project's config, and we never run a repository's code."""
        program = words[: words.index(verb)] if verb in words else words
        if list(map(Path, program)) == list(map(Path, own_program())) or program == ["teamlore"]:
            return
        path = Path(program[0] if program else "")
        outside = path.is_absolute() and self.folder not in path.resolve().parents
        gone = path.is_absolute() and not path.exists()
        if not (len(program) == 1 and path.stem == "teamlore" and (outside or gone)):
            raise _NotRun(f"not run, as `{shlex.join(program)}` is not an installed teamlore")


class _NotRun(Exception):
    """The entry may well work, but it is not ours to run."""


def _mentions_us(part: ServerPart, text: str) -> bool:
    """A broken file is our concern only if we are in it."""
    return "teamlore" in text and part.entry_in(text) is not None


def _is_standard_json(text: str) -> bool:
    try:
        json.loads(text.removeprefix("\ufeff"))
    except ValueError:
        return False
    return True
