"""Pass JSON-RPC messages on as they are: either protocol era works, with no SDK to load."""

import json
import logging
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlencode

from contexts.errors import UserError
from mcp_bridge.relay.placing import place
from mcp_bridge.relay.stand_in import answer_here
from mcp_bridge.team_server import ServerError, TeamServer

logger = logging.getLogger(__name__)

Message = dict[str, Any]

_CALLS = ("tools/call", "prompts/get")
# A client waits about ten seconds for the handshake and the list, and a minute for a call.
_HANDSHAKE_SECONDS = 3
_CALL_SECONDS = 30
# As many as one answer shows.
_MOST_USES = 30
_PARSE_ERROR, _INTERNAL_ERROR = -32700, -32603


class Relay:
    def __init__(
        self, server: TeamServer, folder: Path, repo: str | None, groups: Sequence[str] = ()
    ) -> None:
        """`groups` narrows the tools that are listed; without it the server's list is passed on."""
        self.server, self.folder, self.repo, self.groups = server, folder, repo, groups
        # What `initialize` agreed on. The newer era has no handshake, and says it in each message.
        self._version = ""

    def serve(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        """Until the client closes `reader`. A slow call does not hold up the others."""
        writing = threading.Lock()

        def write(reply: Message) -> None:
            with writing:
                writer.write(json.dumps({"jsonrpc": "2.0"} | reply).encode() + b"\n")
                writer.flush()

        with ThreadPoolExecutor(8) as threads:
            for line in filter(bytes.strip, reader):
                threads.submit(self._handle, line, write)

    def _handle(self, line: bytes, write: Callable[[Message], None]) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            write({"id": None, "error": {"code": _PARSE_ERROR, "message": "Not a JSON object."}})
            return
        # A stateless server has no use for notifications, and sends no requests to answer.
        if "id" not in message or "method" not in message:
            return
        try:
            reply = self._call(message) if message["method"] in _CALLS else self._describe(message)
        except UserError as error:
            reply = _failure(message, str(error))
        except Exception as error:
            logger.exception("The relay failed")
            reply = _failure(message, f"The relay failed inside ({type(error).__name__}).")
        write(reply | {"id": message["id"]})

    def _call(self, message: Message) -> Message:
        params = message.get("params") or {}
        where: Message = {}
        notes: Sequence[str] = ()
        if isinstance(arguments := params.get("arguments") or {}, dict):
            if params.get("name") == "check_diff":  # It reads code, which stays on this machine.
                from mcp_bridge.checking.diff import relayed_diff_text

                base = arguments.get("base")
                return _tool_reply(relayed_diff_text(self.server, self.folder, self.repo, base))
            arguments, where, notes, root = place(arguments, self.folder, self.repo)
            if root and params.get("name") == "get_context":
                where = where | {"also": self._uses(arguments, where, root)}
            given = {name: value for name, value in arguments.items() if value is not None}
            message = message | {"params": params | {"arguments": given}}
        query = urlencode(where, doseq=True, errors="replace")
        reply = self._forward(message, query, _CALL_SECONDS)
        result = reply.get("result", {})
        if notes and result.get("content") and "structuredContent" not in result:
            result["content"][0]["text"] += "".join(f"\n{note}" for note in notes)
        return reply

    def _uses(self, arguments: Message, where: Message, root: Path) -> list[str]:
        """Contexts whose symbols the files use as they are now, which only this machine sees."""
        from mcp_bridge.local_matching import local_matcher

        paths = [arguments.get(name) for name in ("paths", "path")]
        paths = [p for each in paths for p in (each if isinstance(each, list) else [each])]
        named = arguments.get("repo") or where.get("repo") or where.get("checkout")
        for repo in ([named] if named else where["remote"]) if any(paths) else ():
            # The call itself says if the server is down or the repository unknown.
            with suppress(ServerError):
                files = [path for path in paths if isinstance(path, str)]
                found = local_matcher(self.server, str(repo)).match(root, files)
                return [f"{pk}:{label}" for pk, label in found.items()][:_MOST_USES]
        return []

    def _describe(self, message: Message) -> Message:
        """The handshake and the lists, which must succeed for a tool's error ever to be seen."""
        reply = None
        try:
            reply = None if self.groups else self._forward(message, "", _HANDSHAKE_SECONDS)
        except ServerError as error:
            logger.warning("%s", error)
        reply = reply or answer_here(message, self._headers(message), self.groups)
        if message["method"] == "initialize":
            self._version = reply.get("result", {}).get("protocolVersion", "")
        return reply

    def _forward(self, message: Message, query: str, timeout: float) -> Message:
        path, headers = f"/mcp?{query}".removesuffix("?"), self._headers(message)
        status, reply = self.server.send("POST", path, message, headers, timeout)
        if not isinstance(reply, dict) or "jsonrpc" not in reply:
            raise self.server.refusal(status, reply)
        return reply

    def _headers(self, message: Message) -> dict[str, str]:
        params = message.get("params") or {}
        version = (params.get("_meta") or {}).get("io.modelcontextprotocol/protocolVersion")
        routing = {
            "MCP-Protocol-Version": version or self._version,
            "Mcp-Method": message["method"],
            "Mcp-Name": params.get("name") or params.get("uri") or "",
        }
        # Every name of ours is plain ASCII. The server refuses a call that lacks its header.
        plain = {name: v for name, v in routing.items() if re.fullmatch(r"[!-~]+", str(v))}
        return {"Accept": "application/json, text/event-stream"} | plain


def _failure(message: Message, text: str) -> Message:
    if message["method"] != "tools/call":
        return {"error": {"code": _INTERNAL_ERROR, "message": text}}
    return _tool_reply(text, is_error=True)


def _tool_reply(text: str, *, is_error: bool = False) -> Message:
    content = [{"type": "text", "text": text}]
    return {"result": {"content": content, "isError": is_error, "resultType": "complete"}}
