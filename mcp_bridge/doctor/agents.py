"""Checks on each client's config: read it back, and really run what it says."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from contexts.errors import UserError
from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.doctor.findings import Finding
from mcp_bridge.doctor.probes import locate_program, shell_command, try_hook, try_server
from mcp_bridge.setup.files import read_exactly
from mcp_bridge.setup.hooks_part import Handler, HooksPart
from mcp_bridge.setup.launch import PINNED, own_program
from mcp_bridge.setup.parts import Part, RulePart, parts_of
from mcp_bridge.setup.places import is_installed
from mcp_bridge.setup.report import shown
from mcp_bridge.setup.server_part import ServerPart

_ONLY_FOR_STDIO = ("command", "args", "env", "env_vars", "cwd")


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
            except _Warning as error:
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
        for_http = [key for key in part.client.servers.only_for_http if key in entry]
        if for_http and (for_stdio := [key for key in _ONLY_FOR_STDIO if key in entry]):
            raise UserError(
                f"{part.client.title} refuses the whole file, since our entry has both "
                f"{for_stdio[0]} and {', '.join(for_http)}"
            )
        arguments, env = entry.get("args"), entry.get("env")
        if "command" not in entry or not isinstance(arguments, list):
            raise _Warning("not run, as the client connects to it by itself")
        pinned = {k: str(v) for k, v in env.items() if k in PINNED} if isinstance(env, dict) else {}
        words = [*map(str, [entry["command"], *arguments])]
        return self._try("run_mcp", words, words, pinned)

    def _hooks(self, part: HooksPart, text: str) -> str:
        handlers = list(part.handlers_in(text))
        end_of_turn = not any(handler.leaves_out_end_of_turn for handler in handlers)
        hooked = {handler.event for handler in handlers}
        missing = [e for e in part.hooks.every_event(end_of_turn=end_of_turn) if e not in hooked]
        if part.hooks.events.keys() - hooked:
            raise UserError(f"there is no hook for {', '.join(missing)}")
        if '"disableAllHooks": true' in re.sub(r":\s*", ": ", text):
            raise UserError("disableAllHooks is set")
        outcome = "; ".join(dict.fromkeys(self._hook(part, handler) for handler in handlers))
        if missing:
            raise _Warning(f"{outcome}, but there is no hook for {', '.join(missing)}")
        return outcome

    def _hook(self, part: HooksPart, handler: Handler) -> str:
        """Only our own part of its command is run."""
        command = handler.command
        if command.is_wrapped:
            raise _Warning(f"not run, as another program starts teamlore in `{command.line}`")
        # A shell would run whatever else is in there, and anyone may have committed it.
        if not command.is_literal:
            raise _Warning(f"not run, as a shell would expand `{command.our_text}`")
        shell = shell_command(part.hooks, handler.fields.get("shell"))
        return self._try("hook", command.words, [*shell, command.our_text], {})

    def _try(self, verb: str, words: list[str], started: list[str], pinned: dict[str, str]) -> str:
        """`words` are our program and its arguments, which the command `started` runs."""
        self._refuse_foreign(verb, words)
        environment = os.environ | pinned
        # A URL in a project's files must not be sent a token that was meant for another server.
        if self.url is None or self.url not in words:
            environment.pop("TEAMLORE_TOKEN", None)
        key = (*started, *pinned.items())
        if key not in self._tried:
            probe = try_hook if verb == "hook" else try_server
            try:
                locate_program(words[0])
                self._tried[key] = probe(started, environment, self.folder)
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
            raise _Warning(f"not run, as `{shlex.join(program)}` is not an installed teamlore")


class _Warning(Exception):
    """The entry may well work, but it is incomplete or not ours to run."""


def _mentions_us(part: ServerPart, text: str) -> bool:
    """A broken file is our concern only if we are in it."""
    return "teamlore" in text and part.entry_in(text) is not None


def _is_standard_json(text: str) -> bool:
    try:
        json.loads(text.removeprefix("\ufeff"))
    except ValueError:
        return False
    return True
