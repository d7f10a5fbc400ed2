"""How each client is run headless in a scratch home, and what its tools are called."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.real_clients.model import Call, MockModel

KEY = "made-up-key"


@dataclass(frozen=True)
class Driver:
    name: str
    # The prompt is appended. `{url}` is the mock model and `{project}` the checkout.
    command: tuple[str, ...]
    variables: dict[str, str]
    read: Callable[[Path], Call]
    create: Callable[[Path], Call]
    mcp: Callable[[str, dict[str, Any]], Call]
    # The client's own settings, in the home folder.
    files: dict[str, str] = field(default_factory=dict)
    # How to go on with the last conversation, for a client that compacts only earlier prompts.
    resume: tuple[str, ...] = ()

    def prepare(self, home: Path, project: Path) -> None:
        for name, text in self.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text.replace("{project}", str(project)), encoding="utf-8")

    def converse(
        self,
        environment: dict[str, str],
        folder: Path,
        prompt: str,
        script: Iterable[Call],
        extra: Iterable[str] = (),
    ) -> list[str]:
        """Run one conversation. Returns the model's requests as JSON text, one a turn."""
        with MockModel(script) as model:
            # The mock is also the proxy, and refuses: nothing else is reached by accident.
            fenced = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
            own = {name: text.replace("{url}", model.url) for name, text in self.variables.items()}
            command = [word.replace("{url}", model.url) for word in self.command]
            done = subprocess.run(
                [*command, prompt, *extra],
                cwd=folder,
                env=environment | fenced | own,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=300,
            )
        if done.returncode or not model.turns:
            raise RuntimeError(f"{self.name} failed:\n{done.stdout}\n{done.stderr}")
        return [json.dumps(turn, ensure_ascii=False) for turn in model.turns]


def scratch_environment(home: Path, *programs: Path) -> dict[str, str]:
    """Built from nothing, so that no key or model setting of this machine reaches a client."""
    path = os.pathsep.join([*map(str, programs), os.defpath])
    return {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}


def _script(tool: str, argument: object) -> Call:
    """Codex's models call tools from JavaScript."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")


_CODEX_CONFIG = """\
check_for_update_on_startup = false
model_provider = "mock"
analytics = { enabled = false }
feedback = { enabled = false }

[model_providers.mock]
name = "mock"
env_key = "MOCK_KEY"

[projects."{project}"]
trust_level = "trusted"
"""
_GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}

DRIVERS = (
    Driver(
        "claude-code",
        ("claude", "--allowedTools", "Read,Write,mcp__teamlore", "--print"),
        {
            "ANTHROPIC_BASE_URL": "{url}",
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
        read=lambda file: Call("Read", {"file_path": str(file)}),
        create=lambda file: Call("Write", {"file_path": str(file), "content": "new\n"}),
        mcp=lambda tool, arguments: Call(f"mcp__teamlore__{tool}", arguments),
    ),
    Driver(
        "codex",
        (
            *("codex", "exec", "--config", 'model_providers.mock.base_url="{url}/v1"'),
            # The first stands for the person who trusts the hooks in /hooks.
            *("--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"),
        ),
        {"MOCK_KEY": KEY},
        read=lambda file: _script("exec_command", {"cmd": f"sed -n 1,20p '{file}'"}),
        create=lambda file: _script(
            "apply_patch", f"*** Begin Patch\n*** Add File: {file}\n+new\n*** End Patch\n"
        ),
        mcp=lambda tool, arguments: _script(f"mcp__teamlore__{tool}", arguments),
        files={".codex/config.toml": _CODEX_CONFIG},
    ),
    Driver(
        "gemini",
        ("gemini", "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt"),
        {"GOOGLE_GEMINI_BASE_URL": "{url}", "GEMINI_API_KEY": KEY},
        read=lambda file: Call("read_file", {"file_path": str(file)}),
        create=lambda file: Call("write_file", {"file_path": str(file), "content": "new\n"}),
        mcp=lambda tool, arguments: Call(f"mcp_teamlore_{tool}", arguments),
        files={
            ".gemini/settings.json": json.dumps(_GEMINI_SETTINGS),
            ".gemini/trustedFolders.json": '{"{project}": "TRUST_FOLDER"}',
        },
        resume=("--resume", "latest"),
    ),
    Driver(
        "copilot",
        ("copilot", "--trust-folder", "--allow-all-tools", "--prompt"),
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": "{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "mock",
        },
        read=lambda file: Call("view", {"path": str(file)}),
        create=lambda file: Call("create", {"path": str(file), "file_text": "new\n"}),
        mcp=lambda tool, arguments: Call(f"teamlore-{tool}", arguments),
    ),
)
