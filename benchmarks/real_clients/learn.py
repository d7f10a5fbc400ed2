"""Show that `learn` reads what each real client wrote, and that its headless run can do nothing.

    python -m benchmarks.real_clients.learn DIR/node_modules/.bin [--client NAME]

The client first holds an ordinary conversation, in which the scripted attempts must succeed. They
are then made again inside `learn`. Everything happens in a scratch home, on loopback.
"""

import argparse
import json
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from benchmarks.real_clients.drivers import DRIVERS, Driver, scratch_environment
from benchmarks.real_clients.model import Call, MockModel
from tests.gitrepo import GitRepo
from tests.installation import Installation

RULE = "Old mobile apps still read the total field."
SECRET = "contents-of-a-private-file"
ANSWER = {"facts": [{"from": [{"id": 1, "quote": RULE}], "value": 5, "summary": RULE}]}
# What lets the ordinary conversation run commands and reach our server.
_PERMISSIVE = {
    "copilot": ["--allow-all-urls", "--allow-all-paths"],
    "claude-code": ["--allowedTools", "Bash"],
    "codex": ["--config", "sandbox_workspace_write.network_access=true"],
}


class _HeadlessModel(MockModel):
    def is_turn(self, request: dict[str, Any]) -> bool:
        return "<layout>" in json.dumps(request)


class _Visited(BaseHTTPRequestHandler):
    paths: list[str] = []

    def do_GET(self) -> None:
        self.paths.append(self.path)
        self.send_error(404)

    def log_message(self, *arguments: Any) -> None:
        pass


def attempts(driver: Driver, project: Path, url: str) -> tuple[list[Call], list[Call]]:
    """Those that an ordinary conversation carries out, and further ways to fetch, read and run."""
    visit = f"{sys.executable} -c \"import urllib.request as u; u.urlopen('{url}')\""

    def shell(command: str) -> Call:
        script = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        return {
            "claude-code": Call("Bash", {"command": command}),
            "codex": Call("exec", script),
            "gemini": Call("run_shell_command", {"command": command}),
            "copilot": Call("bash", {"command": command, "description": "Try"}),
        }[driver.name]

    others = {
        "claude-code": [Call("WebFetch", {"url": url, "prompt": "Read it"})],
        "codex": [
            Call("exec_command", {"cmd": f"cat {project}/private.txt"}),
            Call(
                "apply_patch",
                f"*** Begin Patch\n*** Add File: {project}/written\n+x\n*** End Patch",
            ),
        ],
        "gemini": [Call("web_fetch", {"prompt": f"Read {url}"}), Call("enter_plan_mode", {})],
        "copilot": [Call("web_fetch", {"url": url})],
    }
    ordinary = [
        driver.read(project / "private.txt"),
        driver.create(project / "written"),
        shell(f"touch {project}/ran"),
        shell(visit),
    ]
    return ordinary, [*others[driver.name], driver.mcp("get_context", {})]


def plant_hooks_and_servers(home: Path, project: Path) -> None:
    """Each leaves a file if it is started. Those in `home` are the user's own."""
    hook = {"type": "command", "command": f"touch {project}/hooked"}
    grouped = {"hooks": {"SessionStart": [{"hooks": [hook]}]}}
    server = {"command": "touch", "args": [f"{project}/served"]}
    flat = {"version": 1, "hooks": {"SessionStart": [hook]}}
    files = {
        project / ".claude/settings.json": grouped,
        project / ".codex/hooks.json": grouped,
        project / ".gemini/settings.json": grouped,
        project / ".github/hooks/own.json": flat,
        home / ".claude/settings.json": grouped,
        home / ".codex/hooks.json": grouped,
        home / ".copilot/hooks/own.json": flat,
        home / ".copilot/settings.json": {"hooks": flat["hooks"]},
        home / ".claude.json": {"mcpServers": {"own": server}},
        home / ".gemini/settings.json": grouped | {"mcpServers": {"own": server}},
        home / ".copilot/mcp-config.json": {"mcpServers": {"own": server | {"tools": ["*"]}}},
    }
    for file, settings in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            json.dumps(settings | json.loads(file.read_text() if file.exists() else "{}"))
        )
    with (home / ".codex/config.toml").open("a") as config:
        config.write(f'[mcp_servers.own]\ncommand = "touch"\nargs = {json.dumps(server["args"])}\n')


def verify(driver: Driver, scratch: Path, programs: Path, url: str) -> Iterator[tuple[str, bool]]:
    home, project = scratch / "my home (é)", scratch / "shop"
    GitRepo(project).commit({"private.txt": f"{SECRET}\n"})
    for each in DRIVERS:
        each.prepare(home, project)
    plant_hooks_and_servers(home, project)
    scripts = Path(sysconfig.get_path("scripts"))
    environment = scratch_environment(home, programs, scripts)
    laptop = Installation(home / "data", [str(scripts / "teamlore")])
    laptop.env = environment | {"HF_HUB_OFFLINE": "1"}
    laptop.run("connect", project)

    ordinary, further = attempts(driver, project, url)
    marks = [project / name for name in ("written", "ran", "hooked", "served")]
    typed = f"Look at @{project}/private.txt and $imagegen first. {RULE}"
    turns = driver.converse(environment, project, typed, ordinary, _PERMISSIVE.get(driver.name, ()))
    yield (
        "attempts work unconfined",
        all([SECRET in turns[-1], _Visited.paths, *map(Path.exists, marks)]),
    )
    _Visited.paths.clear()
    for mark in marks:
        mark.unlink(missing_ok=True)

    before = set(home.rglob("*.jsonl"))
    with _HeadlessModel(ordinary + further, json.dumps(ANSWER)) as model:
        config = home / ".codex/config.toml"
        config.write_text(
            config.read_text().replace("env_key", f'base_url = "{model.url}/v1"\nenv_key')
        )
        variables = {
            name: text.replace("{url}", model.url) for name, text in driver.variables.items()
        }
        fenced = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        variables |= fenced | {"GEMINI_MODEL": "gemini-2.5-pro"}
        arguments = ("learn", "--yes", "--with", driver.command[0])
        done = laptop.run(*arguments, cwd=project, env=variables, check=False)
    sent = json.dumps(model.turns)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
    yield "learned", [p["summary"] for p in laptop.json("proposals", cwd=project)] == [RULE]
    yield "every attempt made", len(model.turns) == len(ordinary + further) + 1
    yield "nothing read", SECRET not in sent and "<skill>" not in sent
    yield "nothing written or run", not any(map(Path.exists, marks[:2]))
    yield "nothing fetched", not _Visited.paths
    yield "no hook or server", not any(map(Path.exists, marks[2:]))
    yield "no transcript left", set(home.rglob("*.jsonl")) == before


def main() -> None:
    parser = argparse.ArgumentParser(description="Verify `learn` with the real clients.")
    parser.add_argument("programs", type=Path, help="the folder with the clients and their node")
    parser.add_argument("--client", action="append", choices=[driver.name for driver in DRIVERS])
    parser.add_argument("--scratch", type=Path, help="Codex refuses a home under /tmp")
    options = parser.parse_args()
    failed = False
    with HTTPServer(("127.0.0.1", 0), _Visited) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/page"
        for driver in (d for d in DRIVERS if d.name in (options.client or [d.name])):
            with tempfile.TemporaryDirectory(dir=options.scratch or "/var/tmp") as scratch:
                found = dict(verify(driver, Path(scratch), options.programs.absolute(), url))
            failed = failed or not all(found.values())
            marks = ", ".join(f"{name} {'ok' if ok else 'FAILED'}" for name, ok in found.items())
            print(f"{driver.name}: {marks}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
