"""`run_mcp`'s end of the channel: it answers the hooks of the same user."""

import hmac
import logging
import marshal
import os
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from mcp_bridge.hooks import channel
from mcp_bridge.hooks.answering import Knowledge
from mcp_bridge.hooks.call import HookCall

logger = logging.getLogger(__name__)

_WORKERS = 4
_IDLE_SECONDS = 5
# After each query or file access, a hook's thread waits this long for one that imports or indexes.
_SWITCH_SECONDS = 0.0005
# What a hook needs to print a reply before its own time is up.
_MARGIN_SECONDS = 0.15
# A socket's whole path may have about 100 bytes.
_LONGEST_TEMPORARY_FOLDER = 70

# From a hook's options.
KnowledgeFor = Callable[[Mapping[str, str]], Knowledge]


@contextmanager
def answering_hooks(url: str, knowledge_for: KnowledgeFor) -> Iterator[None]:
    """In the background. Where no channel can be opened, each hook answers by itself."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    with ExitStack() as stack:
        try:
            stack.callback(_Listener(url, knowledge_for).close)
        except OSError as error:
            logger.warning("Hooks cannot reach this process, and will be slower: %s", error)
        yield


class _Listener:
    def __init__(self, url: str, knowledge_for: KnowledgeFor) -> None:
        self._knowledge_for = knowledge_for
        self._state, self._source = channel.settings(url, "")
        Path(self._state).mkdir(mode=0o700, parents=True, exist_ok=True)
        for file, announced in channel.listeners(self._state):
            if connection := channel.connect(file, announced):
                connection.close()
        self._socket = _open_socket()
        self._file = Path(self._state, f"{os.urandom(8).hex()}.listener")
        self._announced: dict[str, Any] = {
            "version": channel.VERSION,
            "address": self._socket.getsockname(),
            "password": os.urandom(channel.SECRET_BYTES),
            "greeting": os.urandom(channel.SECRET_BYTES),
            "folder": str(Path.cwd()),
            "started": time.time(),
        }
        self._announce()
        # Long-lived threads keep their connections to the database.
        self._workers = ThreadPoolExecutor(_WORKERS, "hook")
        self._is_open = True
        threading.Thread(target=self._accept, name="hooks", daemon=True).start()

    def close(self) -> None:
        self._is_open = False
        channel.withdraw(str(self._file), self._announced["address"])
        self._socket.close()
        self._workers.shutdown(wait=False, cancel_futures=True)

    def _announce(self) -> None:
        # A temporary file has mode 0600 from its first moment.
        with tempfile.NamedTemporaryFile(dir=self._state, delete=False) as draft:
            draft.write(marshal.dumps(self._announced))
        Path(draft.name).replace(self._file)

    def _accept(self) -> None:
        self._socket.settimeout(_IDLE_SECONDS)
        while self._is_open:
            try:
                connection, _ = self._socket.accept()
            except TimeoutError:
                # A hook in a container that shares the folder takes this process for ended.
                if self._is_open and not self._file.exists():
                    with suppress(OSError):
                        self._announce()
            except OSError:
                time.sleep(_MARGIN_SECONDS)
            else:
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            connection.settimeout(_IDLE_SECONDS)
            password = channel.receive_exactly(connection, channel.SECRET_BYTES)
            if hmac.compare_digest(password, self._announced["password"]):
                connection.sendall(self._announced["greeting"])
                channel.send(connection, self._output(channel.receive(connection)))

    def _output(self, request: dict[str, Any]) -> bytes | None:
        """None leaves it to the hook, whose own environment may do better than this one."""
        # The monotonic clock is not the same in every process on every system.
        seconds = request["deadline"] - time.time() - _MARGIN_SECONDS
        try:
            call = HookCall(request)
            if request["source"] != self._source or call.is_check:
                return None
            knowledge = lambda: self._knowledge_for(call.options)  # noqa: E731
            work = self._workers.submit(call.run, knowledge, time.monotonic() + seconds)
            wait([work], timeout=max(0, seconds))
            output = call.finish()
        except Exception:
            logger.debug("A hook was left to answer by itself", exc_info=True)
            return None
        return None if call.has_failed else output


def _open_socket() -> socket.socket:
    if not hasattr(socket, "AF_UNIX"):
        return socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
    is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY_FOLDER
    # Only this user can enter the folder.
    folder = tempfile.mkdtemp(prefix="teamlore-", dir=None if is_short else "/tmp")
    return socket.create_server(f"{folder}/hooks", family=socket.AF_UNIX, backlog=socket.SOMAXCONN)
