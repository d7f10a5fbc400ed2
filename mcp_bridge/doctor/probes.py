"""Run a configured server or hook as a client would. Each gives what it saw, or a UserError."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import anyio
from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import TextContent

from contexts.errors import UserError
from mcp_bridge.clients import Hooks
from mcp_bridge.hooks.payloads import CHECK_EVENT

SERVER_SECONDS = 60
HOOK_SECONDS = 20


def try_server(command: Sequence[str], variables: Mapping[str, str], folder: Path) -> str:
    started = time.monotonic()
    server = StdioServerParameters(
        command=locate_program(command[0]), args=list(command[1:]), env=dict(variables), cwd=folder
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            failed, text = anyio.run(_call, server, errors)
        except Exception as error:
            errors.seek(0)
            said = errors.read().strip().rpartition("\n")[2].removeprefix("teamlore: ")
            raise UserError(f"it does not start: {said or repr(error)}") from None
    if failed:
        raise UserError(f"get_context fails: {text}")
    return f"get_context answered {time.monotonic() - started:.1f} s after the start"


async def _call(server: StdioServerParameters, errors: IO[str]) -> tuple[bool, str]:
    with anyio.fail_after(SERVER_SECONDS):
        async with Client(stdio_client(server, errors), mode="legacy") as client:  # type: ignore[arg-type]
            result = await client.call_tool("get_context", {"paths": ["teamlore-doctor"]})
    return result.is_error, " ".join(p.text for p in result.content if isinstance(p, TextContent))


def shell_command(hooks: Hooks, named: object) -> list[str]:
    """How the client starts a hook's command line. `named` is its handler's `shell`, if any."""
    on_windows = sys.platform == "win32"
    if not on_windows and named != "powershell":
        return ["sh", "-c"]
    if named != "powershell" and hooks.prefers_git_bash and (bash := _git_bash()):
        return [bash, "-c"]
    program = "powershell" if on_windows and not shutil.which("pwsh") else "pwsh"
    return [program, "-NoProfile", "-NonInteractive", "-Command"]


def _git_bash() -> str | None:
    """Not the `bash` on the PATH, which may be WSL's."""
    git = shutil.which("git")
    beside_git = [folder / "bin/bash.exe" for folder in Path(git).parents[:3]] if git else []
    places = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *map(str, beside_git)]
    return next(filter(os.path.isfile, places), None)


def try_hook(command: Sequence[str], variables: Mapping[str, str], folder: Path) -> str:
    started = time.monotonic()
    try:
        done = subprocess.run(
            [locate_program(command[0]), *command[1:]],
            input=json.dumps({"hook_event_name": CHECK_EVENT, "cwd": str(folder)}),
            env=variables,
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=HOOK_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"it does not run: {error}") from None
    if done.returncode:
        raise UserError(f"it exits with {done.returncode}: {done.stderr.strip()[-300:]}")
    if done.stdout.strip() and not done.stdout.startswith("{"):
        raise UserError(f"it prints more than its reply: {done.stdout[:200]}")
    if not done.stdout.strip():
        raise UserError("it gave up at its time limit. The machine or the server is too slow")
    reply = json.loads(done.stdout)
    if not reply.get("repo"):
        raise UserError(reply.get("error") or "it finds no connected repository here")
    return f"reached {reply['repo']} in {time.monotonic() - started:.2f} s"


def locate_program(program: str) -> str:
    if found := shutil.which(program):
        return found
    raise UserError(f"{program} {'does not exist' if os.sep in program else 'is not on the PATH'}")
