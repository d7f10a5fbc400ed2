"""Someone's machine, with a home folder of its own, and a project that has approved knowledge."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager

from mcp_bridge.hooks import channel
from tests.gitrepo import GitRepo
from tests.installation import Installation, eventually

REMOTE = "https://git.example.com/acme/shop.git"
CHARGE = "A charge is never retried without its idempotency key"
CENTS = "Money is a whole number of cents"
# The real command with longer time limits, which a busy test machine would otherwise reach.
_PATIENT = """
import sys, time
from memory_site.management import hook
from memory_site import cli
hook.TIME_LIMIT = hook.channel._GREETING_SECONDS = 60
if "--url" in sys.argv:
    sys.modules["django"] = None
{first}
cli.main()
"""
# For `hook`: its time is up while it starts Django.
SLOW = (
    "hook.TIME_LIMIT = 1; hook._GRACE_SECONDS = 60; hook._start_django = lambda _: time.sleep(60)"
)


def laptop(folder, database=None):
    """`database` is a data directory to start from."""
    home = folder / "my home (é)"
    home.mkdir(parents=True)
    if database:
        shutil.copytree(database, home / "data")
    machine = Installation(home / "data")
    # No agent of the real machine is found, and none of its config is touched.
    programs = [sysconfig.get_path("scripts"), os.path.dirname(shutil.which("git"))]  # noqa: PTH120
    kept = {k: v for k, v in machine.env.items() if k.startswith(("TEAMLORE_HOME", "PYTHON"))}
    machine.env = kept | {
        "HOME": str(home),
        "PATH": os.pathsep.join(programs),
        "HF_HUB_OFFLINE": "1",
        "TEAMLORE_BACKGROUND_SCANS": "0",
    }
    return machine


def shop(folder):
    repo = GitRepo(folder / "shop", remote=REMOTE)
    repo.commit({"pay/client.py": "def charge(): ...\n", "README.md": "Shop\n"})
    return repo


def load_knowledge(machine, repo):
    rows = [
        {"kind": "constraint", "summary": CHARGE, "scope_paths": ["pay/"]},
        {"kind": "convention", "summary": CENTS},
    ]
    file = machine.home.parent / "rows.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    machine.run("connect", repo)
    machine.run("import_contexts", file, "--approve", cwd=repo)


def read_payload(repo, path="pay/client.py", session="s", **fields):
    payload = {
        "hook_event_name": "PostToolUse",
        "session_id": session,
        "cwd": str(repo),
        "tool_name": "Read",
        "tool_input": {"file_path": path},
    }
    return json.dumps(payload | fields)


def hook(machine, payload, *arguments, env=None, first=""):
    """What `teamlore hook` prints. `first` is a line of Python to run before it."""
    script = _PATIENT.format(first=first)
    command = [sys.executable, "-c", script, "hook", *(arguments or ["claude-code"])]
    done = subprocess.run(
        command, input=payload, env=machine.env | (env or {}), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def announced(machine):
    return [fields for _, fields in channel.listeners(str(machine.home / "hooks"))]


@contextmanager
def run_mcp(machine, repo, *arguments):
    command = [*machine.command, "run_mcp", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=machine.env, cwd=repo) as process:
        eventually(lambda: announced(machine))
        yield process
