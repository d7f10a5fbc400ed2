"""What benchmarks share: a scratch installation, an MCP client over stdio, and tables."""

import compileall
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parent.parent
TEAMLORE = [sys.executable, str(ROOT / "manage.py")]
APPS = ("contexts", "proposals", "ingestion", "notebooks", "mcp_bridge", "memory_site")
# Keeps peers from calling home or editing the user's editor settings.
QUIET_PEERS = {
    "DO_NOT_TRACK": "1",
    "REPOWISE_SKIP_EDITOR_SETUP": "1",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


def environment(**variables: str) -> dict[str, str]:
    """This process's, without the developer's own settings, and with bytecode caching on."""
    unwanted = ("TEAMLORE_", "PYTHONDONTWRITEBYTECODE")
    return {k: v for k, v in os.environ.items() if not k.startswith(unwanted)} | variables


def run(command: Sequence[object], env: Mapping[str, str], cwd: Path | None = None) -> str:
    """The output of a command that must succeed."""
    done = subprocess.run(
        list(map(str, command)), env=env, cwd=cwd, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return done.stdout


class Scratch:
    """A teamlore installation in a folder of its own."""

    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder = folder
        home = str(folder / "home")
        self.env = environment(TEAMLORE_HOME=home, TEAMLORE_BACKGROUND_SCANS="0", **variables)

    def run(self, *arguments: object, cwd: Path | None = None) -> str:
        return run([*TEAMLORE, *arguments], self.env, cwd or self.folder)

    def connect_empty(self, name: str) -> Path:
        """Connect a new checkout with one empty commit as `name`, and return it."""
        checkout = self.folder / name
        checkout.mkdir(parents=True)
        git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        run([*git, "init", "-q"], self.env, checkout)
        run([*git, "remote", "add", "origin", f"https://example.com/{name}"], self.env, checkout)
        run([*git, "commit", "-q", "--allow-empty", "-m", f"Start {name}"], self.env, checkout)
        self.run("connect", checkout)
        return checkout

    def approve(self, rows: Iterable[Mapping[str, Any]], *options: object) -> None:
        file = self.folder / "rows.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        self.run("import_contexts", file, "--approve", *options)

    def server(self, cwd: Path, *options: str) -> "StdioServer":
        return StdioServer([*TEAMLORE, "run_mcp", *options], self.env, cwd)


@contextmanager
def scratch(**variables: str) -> Iterator[Scratch]:
    for app in APPS:
        compileall.compile_dir(ROOT / app, quiet=1)
    with tempfile.TemporaryDirectory(prefix="teamlore-benchmark-") as folder:
        yield Scratch(Path(folder).resolve(), **variables)


class StdioServer:
    """Any MCP server as a child process. Plain JSON-RPC keeps a client library out of timings."""

    def __init__(self, command: Sequence[object], env: Mapping[str, str], cwd: Path) -> None:
        self.spawned = time.perf_counter()
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            list(map(str, command)),
            env=env,
            cwd=cwd,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
        )
        self._last_id = 0
        hello = {"capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
        self.request("initialize", hello | {"protocolVersion": "2025-06-18"})
        self._send({"method": "notifications/initialized"})

    def __enter__(self) -> "StdioServer":
        return self

    def __exit__(self, *error: object) -> None:
        try:
            self.process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def _send(self, message: dict[str, Any]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        for line in self.process.stdout:
            reply = json.loads(line)
            if "method" not in reply and reply.get("id") == self._last_id:
                if "error" in reply or reply["result"].get("isError"):
                    raise SystemExit(f"{method} failed: {reply}")
                return reply["result"]
        raise SystemExit(f"{self.process.args} ended before it answered {method}")

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        return "".join(block.get("text", "") for block in result["content"])

    def time_call(self, tool: str, arguments: Mapping[str, Any], expect: str = "") -> float:
        """Milliseconds for one call, whose answer must contain `expect`."""
        started = time.perf_counter()
        answer = self.call(tool, arguments)
        elapsed = milliseconds_since(started)
        if expect not in answer:
            raise SystemExit(f"{tool}({arguments}) answered without {expect!r}: {answer[:500]}")
        return elapsed

    def wait_until_idle(self) -> None:
        """Let it finish whatever it does after starting, which would slow its answers."""
        process = psutil.Process(self.process.pid)
        while process.cpu_percent(interval=2) > 3:
            pass

    def megabytes(self) -> float:
        """Resident memory, with that of its children."""
        process = psutil.Process(self.process.pid)
        family = [process, *process.children(recursive=True)]
        return sum(member.memory_info().rss for member in family) / 2**20


def milliseconds_since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def read_lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in chain([header, ["-"] * len(header)], rows):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
