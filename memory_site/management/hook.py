"""`teamlore hook CLIENT`, which runs on every file that an agent reads.

It bypasses the ordinary command path, because a client may block a tool on any other exit status
than 0, and waits for as long as the hook takes. Whatever fails, it ends quietly and in time.
"""

import _thread
import os
import sys
import time
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from ingestion.git.worktree import Worktree
    from mcp_bridge.hooks.payloads import Event

# Leaves room for the interpreter's own start within two seconds.
TIME_LIMIT = 1.7
OPTIONS = ("--url", "--home", "--repo", "--org", "--user")
# Some clients include the whole of the file that was read.
_MAX_INPUT = 32_000_000
# How long to wait for another process's write to the embedded database.
_LOCK_SECONDS = 0.15


def run_hook(arguments: list[str]) -> NoReturn:
    try:
        deadline = time.monotonic() + TIME_LIMIT
        _thread.start_new_thread(_leave_at, (deadline,))
        with os.fdopen(os.dup(1), "wb") as output:
            # From here on, no library's warning and no child process can reach the client.
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            output.write(_respond(arguments, deadline).encode())
    finally:
        os._exit(0)


def _leave_at(deadline: float) -> None:
    time.sleep(max(0, deadline - time.monotonic()))
    os._exit(0)


def _respond(arguments: list[str], deadline: float) -> str:
    import json

    from mcp_bridge.hooks.payloads import CHECK_EVENT, decode

    payload = decode(sys.stdin.buffer.read(_MAX_INPUT))
    try:
        fields = _answer(arguments, payload, deadline)
    except Exception as error:
        if payload.get("hook_event_name") != CHECK_EVENT:
            raise
        fields = {"error": str(error) or repr(error)}
    return json.dumps(fields) if fields else ""


def _answer(arguments: list[str], payload: dict[str, Any], deadline: float) -> dict[str, Any]:
    from mcp_bridge.clients import CLIENTS
    from mcp_bridge.hooks import payloads

    name, options = _parse(arguments)
    client = payloads.host_of(CLIENTS[name], payload)
    event = payloads.read_event(client, payload)
    if event is None or client.hooks is None:
        return {}

    from mcp_bridge.hooks.checkout import after_compactions, has_own_hook, placements
    from mcp_bridge.team_server import find_server

    if client.hooks.compaction_mark:
        transcript = str(payload.get("transcript_path"))
        event = after_compactions(event, transcript, client.hooks.compaction_mark)
    folder = payloads.folder_of(payload) or os.getcwd()  # noqa: PTH109
    if client.name != name and has_own_hook(client, folder):
        return {}
    server = find_server(options.get("--url"))
    text = None
    for worktree, placed in placements(event, folder):
        # `--repo` names the checkout that the agent works in, and no other that it looks into.
        here = os.path.realpath(folder) + os.sep
        repo = options.get("--repo", "") if here.startswith(f"{worktree.root}{os.sep}") else ""
        if server:
            from mcp_bridge.hooks.remote import ask_server

            text = ask_server(server, placed, repo)
        else:
            text = _ask_locally(options, worktree, placed, repo, deadline)
        if text is not None:
            break
    if event.kind == payloads.CHECK:
        return {"repo": text}
    return payloads.reply(client, payload, text or "")


def _parse(arguments: list[str]) -> tuple[str, dict[str, str]]:
    """By hand: argparse is slow to import, and exits with 2, which blocks the tool."""
    from contexts.errors import UserError
    from mcp_bridge.clients import CLIENTS

    words = [part for word in arguments for part in _split_option(word)]
    options = dict(zip(words[1::2], words[2::2], strict=False))
    if len(words) % 2 == 0 or words[0] not in CLIENTS or options.keys() - set(OPTIONS):
        raise UserError(f"Its arguments are not understood: {' '.join(arguments)}")
    return words[0], options


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _ask_locally(
    options: dict[str, str], worktree: "Worktree", event: "Event", repo: str, deadline: float
) -> str | None:
    """None if the checkout is not connected."""
    _start_django(options.get("--home"))

    from contextlib import suppress

    from django.db import OperationalError

    from contexts.accounts import operator_actor
    from contexts.retrieval import save_counts
    from ingestion.repositories.locate import Located, find_repository, locate_checkout
    from mcp_bridge.hooks.delivery import deliver

    actor = operator_actor(options.get("--org"), options.get("--user"))
    located = (
        Located(find_repository(actor, repo), worktree.root)
        if repo
        else locate_checkout(actor, worktree)
    )
    if located is None:
        return None
    # Loading the embedding model would hold up every prompt by most of a second.
    text = deliver(actor, located, event, by_meaning=False, deadline=deadline - 2 * _LOCK_SECONDS)
    with suppress(OperationalError):
        save_counts()
    return text


def _start_django(home: str | None) -> None:
    """On the database as it is: making or migrating one is for a command that may take time."""
    from contexts.errors import UserError
    from memory_site import environment as env
    from memory_site.startup import start

    if home:
        os.environ["TEAMLORE_HOME"] = home
    if not env.text("DATABASE_URL") and not env.database_file().exists():
        raise UserError(f"There is no database in {env.data_directory()}.")
    start(prepare=False)

    from django.conf import settings

    if settings.EMBEDDED:
        database: dict[str, Any] = settings.DATABASES["default"]
        database["OPTIONS"]["timeout"] = _LOCK_SECONDS
