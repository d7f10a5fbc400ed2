"""How each client is kept from acting, and where its answer is.

Each fails closed: a version that lacks one of these options refuses to start.
`benchmarks.real_clients.learn` proves them against the real programs.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from contexts.errors import UserError
from mcp_bridge.clients.catalog import CODEX_HOME, COPILOT_HOME, GEMINI_HOME
from mcp_bridge.setup import json_text
from mcp_bridge.setup.places import expand_path

# Runs the client with these arguments, and gives what it prints.
Query = Callable[..., str]
_ROLE = "You read the material that you are given, and answer with JSON. You have no tools."
# An empty list of tools or servers means all of them to some clients.
_NONE = "teamlore-none"


class Unconfined(Exception):
    """Why this client cannot be kept from reading files, running commands or using the network."""


class Failed(Exception):
    """The client's own report of what went wrong."""


class Recipe:
    # None takes a variable away.
    variables: dict[str, str | None] = {}

    def __init__(self, query: Query, scratch: Path) -> None:
        """`scratch` is for files that the client needs. It runs in another, empty folder."""

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def prompt(self, text: str) -> str:
        # Clients attach the file that follows an @ by themselves, with no tool.
        return text.replace("@", "＠")

    def answer(self, output: str) -> str:
        """Raises Failed, or gives "" if the output holds no answer."""
        raise NotImplementedError


def _copy_home(home: Path, copy: Path, overrides: dict[str, object]) -> None:
    """For a client with no option against the user's own hooks. The copy has their sign-in and
    settings, and takes the transcripts of our calls, which would clutter their history."""
    copy.mkdir()
    settings = copy / "settings.json"
    try:
        for file in filter(Path.is_file, (*home.glob("*.json"), home / ".env")):
            shutil.copy(file, copy)
        theirs = json_text.load(settings.read_text("utf-8")) if settings.exists() else {}
    except (OSError, ValueError, UserError) as error:
        raise Failed(f"its settings in {home} cannot be read: {error}") from None
    # It may have been copied read-only.
    settings.unlink(missing_ok=True)
    settings.write_text(json.dumps(theirs | overrides), encoding="utf-8")


def _objects(output: str) -> Iterator[dict[str, Any]]:
    """Each JSON object that starts a line, whatever notices stand between them."""
    decoder, position = json.JSONDecoder(), 0
    for start in re.finditer(r"^[\[{]", output, re.MULTILINE):
        if start.start() >= position:
            with suppress(ValueError, RecursionError):
                value, position = decoder.raw_decode(output, start.start())
                listed = value if isinstance(value, list) else [value]
                yield from (item for item in listed if isinstance(item, dict))


class ClaudeCode(Recipe):
    def arguments(self) -> list[str]:
        return [
            *("--print", "--output-format", "json", "--tools", "", "--permission-mode", "dontAsk"),
            *("--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome"),
            *("--no-session-persistence", "--system-prompt", _ROLE),
        ]

    def answer(self, output: str) -> str:
        result = [{}, *_objects(output)][-1]
        if result.get("is_error"):
            raise Failed(result.get("result") or result.get("errors") or result.get("subtype"))
        return result.get("result", "")


class Codex(Recipe):
    # With no environment, it has nowhere to run a command or open a file.
    variables = {"CODEX_EXEC_SERVER_URL": "none"}
    # Every other feature is turned off, so that a tool of a later version is too.
    _CONNECTION_FEATURES = re.compile(r"auth_storage|api_key|proxy|compression|identity")

    def __init__(self, query: Query, scratch: Path) -> None:
        if (environments := expand_path(CODEX_HOME)[0] / "environments.toml").exists():
            raise Unconfined(f"{environments} gives it a place to run commands")
        rows = [line.split() for line in query("features", "list").splitlines()]
        self.features = [
            row[0]
            for row in rows
            if row[-1:] == ["true"]
            and "removed" not in row
            and not self._CONNECTION_FEATURES.search(row[0])
        ]
        servers = _objects(query("mcp", "list", "--json"))
        self.servers = [server["name"] for server in servers if "name" in server]

    def arguments(self) -> list[str]:
        servers = ", ".join(f"{json.dumps(name)} = {{enabled = false}}" for name in self.servers)
        settings = (
            *('approval_policy="never"', 'web_search="disabled"', "agents.enabled=false"),
            *("notify=[]", "project_doc_max_bytes=0", "skills.include_instructions=false"),
            f"mcp_servers={{{servers}}}",
        )
        features = dict.fromkeys(("shell_tool", "hooks", *self.features))
        return [
            *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for feature in features for word in ("--disable", feature)),
            *(word for setting in settings for word in ("--config", setting)),
        ]

    def prompt(self, text: str) -> str:
        # It loads the skill that follows a $.
        return re.sub(r"\$(?=\w)", "$\u200b", super().prompt(text))

    def answer(self, output: str) -> str:
        answer = ""
        for event in _objects(output):
            if event.get("type") == "turn.failed":
                raise Failed(event["error"]["message"])
            if event.get("type") == "item.completed" and event["item"]["type"] == "agent_message":
                answer = event["item"]["text"]
        return answer


class Gemini(Recipe):
    _DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'

    def __init__(self, query: Query, scratch: Path) -> None:
        if any(self._system_policies().glob("*.toml")):
            raise Unconfined(f"the policies in {self._system_policies()} overrule ours")
        self.policy, role = scratch / "deny.toml", scratch / "role.md"
        if "," in str(self.policy):
            raise Unconfined(f"it reads the comma in {self.policy} as a list. Set TMPDIR")
        self.policy.write_text(self._DENY_ALL, encoding="utf-8")
        role.write_text(_ROLE, encoding="utf-8")
        # From an editor's terminal it would be sent the open files and the selection.
        editor = dict.fromkeys(name for name in os.environ if name.startswith("GEMINI_CLI_IDE_"))
        self.variables = {"GEMINI_SYSTEM_MD": str(role), "GEMINI_CLI_HOME": str(scratch), **editor}
        home = expand_path(GEMINI_HOME)[0]
        _copy_home(home, scratch / home.name, {"hooksConfig": {"enabled": False}})
        # Where it also looks for its key.
        with suppress(OSError):
            shutil.copy(home.parent / ".env", scratch)

    @staticmethod
    def _system_policies() -> Path:
        folders = {
            "darwin": "/Library/Application Support/GeminiCli",
            "win32": r"C:\ProgramData\gemini-cli",
        }
        return Path(folders.get(sys.platform, "/etc/gemini-cli"), "policies")

    def arguments(self) -> list[str]:
        return [
            *("--output-format", "json", "--skip-trust", "--approval-mode", "default"),
            *("--admin-policy", str(self.policy), "--extensions", "none"),
            *("--allowed-mcp-server-names", _NONE),
        ]

    def answer(self, output: str) -> str:
        result = [{}, *_objects(output)][-1]
        if error := result.get("error"):
            raise Failed(error["message"])
        return result.get("response", "")


class Copilot(Recipe):
    def __init__(self, query: Query, scratch: Path) -> None:
        listed = _objects(query("mcp", "list", "--json"))
        self.servers = [name for found in listed for name in found.get("mcpServers", ())]
        home = scratch / "copilot"
        self.variables = {"COPILOT_ALLOW_ALL": None, "COPILOT_HOME": str(home)}
        off = {"disableAllHooks": True, "enabledPlugins": {}}
        _copy_home(expand_path(COPILOT_HOME)[0], home, off)

    def arguments(self) -> list[str]:
        return [
            *("--output-format", "json", f"--available-tools={_NONE}", "--disable-builtin-mcps"),
            *(f"--disable-mcp-server={name}" for name in self.servers),
            *("--no-ask-user", "--no-custom-instructions", "--no-remote-export"),
        ]

    def answer(self, output: str) -> str:
        answer = ""
        for event in _objects(output):
            if event.get("type") == "session.error":
                raise Failed(event["data"]["message"])
            if event.get("type") == "assistant.message":
                answer = event["data"]["content"]
        return answer


RECIPES: dict[str, type[Recipe]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "gemini": Gemini,
    "copilot": Copilot,
}
