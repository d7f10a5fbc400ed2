"""`teamlore hook CLIENT`, which runs on every file that an agent reads.

It bypasses the ordinary command path, because a client may block a tool on any other exit status
than 0, and waits for as long as the hook takes. Whatever fails, it ends quietly and in time.
Until `run_mcp` has declined to answer, it imports only what is built into Python.
"""

import _thread
import os
import sys
import time

from mcp_bridge.hooks import channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from mcp_bridge.hooks.answering import Knowledge
    from mcp_bridge.hooks.call import HookCall

# Leaves room for the interpreter's own start within two seconds.
TIME_LIMIT = 1.7
# The end of a turn holds up no tool, and no later hook can make up for it. Clients wait for 5.
END_OF_TURN_LIMIT = 4
# For keeping what was missed, once the time is up.
_GRACE_SECONDS = 0.7
_END_OF_TURN_KEYS = (b'"stop_hook_active"', b'"loop_count"')
# Some clients include the whole of the file that was read.
_MAX_INPUT = 32_000_000
# Django imports these as it starts, and a hook has no use for them.
_UNUSED_BY_HOOKS = ("sqlparse", "multiprocessing", "mimetypes", "calendar", "zoneinfo")


def run_hook(arguments: list[str]) -> "NoReturn":
    try:
        # `learn` runs a client as a model, whose answers must not be steered.
        if not os.environ.get("TEAMLORE_HEADLESS"):
            _Hook(arguments).run()
    finally:
        os._exit(0)


class _Hook:
    def __init__(self, arguments: list[str]) -> None:
        self._started, self._limit = time.monotonic(), TIME_LIMIT
        self._ending = _thread.allocate_lock()
        self._call: HookCall | None = None
        self._output = os.fdopen(os.dup(1), "wb")
        # From here on, no library's warning and no child process can reach the client.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        # By hand: argparse is slow to import, and exits with 2, which blocks the tool.
        client, *words = (part for word in arguments or [""] for part in channel.split_option(word))
        self._options = dict(zip(words[::2], [*words[1::2], ""], strict=False))
        state, source = channel.settings(*(self._options.get(n, "") for n in ("--url", "--home")))
        self._request: dict[str, Any] = {
            "client": client,
            "options": self._options,
            "state": state,
            "source": source,
            "id": os.urandom(6).hex(),
        }

    def run(self) -> None:
        _thread.start_new_thread(self._end_in_time, ())
        request = self._request
        payload = sys.stdin.buffer.read(_MAX_INPUT)
        if any(key in payload for key in _END_OF_TURN_KEYS):
            self._limit = max(self._limit, END_OF_TURN_LIMIT)
        request |= {"payload": payload, "folder": _folder(), "deadline": time.time() + self._left()}
        output = channel.ask_listener(request)
        if output is None:
            self._call = self._new_call()
            self._call.run(self._knowledge, self._started + self._limit)
        self._end(output)

    def _left(self) -> float:
        return self._started + self._limit - time.monotonic()

    def _end_in_time(self) -> None:
        try:
            while (left := self._left()) > 0:
                time.sleep(left)
            _thread.start_new_thread(self._end, (None,))
            time.sleep(_GRACE_SECONDS)
        finally:
            os._exit(0)

    def _end(self, output: bytes | None) -> None:
        """Without `output`, with what is ready of the call."""
        with self._ending:
            try:
                if output is None:
                    output = (self._call or self._new_call()).finish()
                self._output.write(output)
                self._output.flush()
            finally:
                os._exit(0)

    def _new_call(self) -> "HookCall":
        from mcp_bridge.hooks.call import HookCall

        return HookCall(self._request)

    def _knowledge(self) -> "Knowledge":
        from mcp_bridge.team_server import find_server

        if server := find_server(self._options.get("--url")):
            from mcp_bridge.hooks.remote import RemoteKnowledge

            return RemoteKnowledge(server, self._request["state"])
        _start_django(self._options.get("--home"))
        from mcp_bridge.hooks.local import LocalKnowledge

        # Loading the embedding model here would hold up every prompt by most of a second.
        return LocalKnowledge(self._options)


def _folder() -> str:
    try:
        return os.getcwd()  # noqa: PTH109
    except OSError:  # It has been deleted, as a worktree may be.
        return ""


def _start_django(home: str | None) -> None:
    """On the database as it is: making or migrating one is for a command that may take time."""
    from contexts.errors import UserError
    from memory_site import environment as env
    from memory_site.startup import start

    if home:
        os.environ["TEAMLORE_HOME"] = home
    if not env.text("DATABASE_URL") and not env.database_file().exists():
        raise UserError(f"There is no database in {env.data_directory()}.")
    for name in _UNUSED_BY_HOOKS:
        _import_on_first_use(name)
    start(prepare=False)


def _import_on_first_use(name: str) -> None:
    def load(attribute: str) -> object:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    from importlib import import_module

    stand_in = type(sys)(name)
    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
