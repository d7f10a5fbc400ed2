"""Have a team server answer an event. No Django, and nothing of a file but its name."""

import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ingestion.git.worktree import Worktree
from mcp_bridge.hooks.answering import Told
from mcp_bridge.hooks.payloads import CHECK, Event
from mcp_bridge.team_server import ServerError, TeamServer

if TYPE_CHECKING:
    from mcp_bridge.checking.watch import CheckSource

ROUTE = "/hooks/event"
_TIMEOUT_SECONDS = 10
# Between two tries, and what one more may take.
_PAUSE_SECONDS, _RETRY_SECONDS = 0.1, 0.7


class RemoteKnowledge:
    def __init__(self, server: TeamServer, state: str) -> None:
        """`state` is the folder for what is fetched."""
        self._server, self._state = server, Path(state)

    def ask(self, worktree: Worktree, event: Event, repo: str, deadline: float) -> Told | None:
        if not self._is_connected(event, repo):
            return None
        reply = self._post(event, repo, can_look=True)
        # A server that has just started builds a large index once the first prompt comes.
        while reply and reply.get("is_partial") and not (reply["text"] or event.is_late):
            if time.monotonic() > deadline - _RETRY_SECONDS:
                break
            time.sleep(_PAUSE_SECONDS)
            reply = self._post(event, repo, can_look=True)
        also = self._match(worktree, event, reply) if reply and reply.get("rules") else {}
        if reply and (also or "look_for" in reply):
            # Under the same id, so that this reply takes the place of the first.
            seen = _lines_seen(worktree, event, reply.get("look_for", {}))
            reply = self._post(event, repo, seen=seen, also=also)
        if reply is None:
            self._mark(event, repo).unlink(missing_ok=True)
            return None
        return Told(reply["text"], bool(reply.get("is_partial")), self._checks(reply.get("checks")))

    def _is_connected(self, event: Event, repo: str) -> bool:
        """A global hook also runs in private projects, of which the server gets only remotes."""
        mark = self._mark(event, repo)
        if not event.prompt and mark.exists():
            return True
        folder = "" if event.remotes or repo else event.checkout
        if not self._post(Event(CHECK, event.client, checkout=folder, remotes=event.remotes), repo):
            return False
        with suppress(OSError):
            self._state.mkdir(mode=0o700, parents=True, exist_ok=True)
            mark.touch()
        return True

    def _mark(self, event: Event, repo: str) -> Path:
        """A file that says that the server has confirmed this checkout."""
        name = ascii((self._server.url, repo, event.remotes, event.checkout)).encode()
        return self._state / f"{zlib.crc32(name):x}{zlib.adler32(name):x}.connected"

    def _match(self, worktree: Worktree, event: Event, reply: dict[str, Any]) -> dict[int, str]:
        """The contexts that apply by what the files hold, which the server never sees."""
        from mcp_bridge.local_matching import local_matcher

        matcher = local_matcher(self._server, reply["repo"])
        try:
            return matcher.match(worktree.root, event.paths, event.tool.written, reply["rules"])
        except ServerError:  # The first reply counts as told, so it must not be lost with this.
            return {}

    def _checks(self, version: str | None) -> "CheckSource | None":
        if not version:
            return None
        from mcp_bridge.checking.remote import ServerChecks

        return ServerChecks(self._server, version, self._state)

    def _post(self, event: Event, repo: str, **more: object) -> dict[str, Any] | None:
        """None if the checkout is not connected there."""
        body = event.for_server() | {"repo": repo} | more
        status, reply = self._server.send("POST", ROUTE, body, timeout=_TIMEOUT_SECONDS)
        if status not in (200, 404):
            raise self._server.refusal(status, reply)
        return reply if status == 200 else None


def _lines_seen(worktree: Worktree, event: Event, quotes: dict[str, Any]) -> dict[str, int]:
    from mcp_bridge.hooks.seen import Quote, Sight

    sight = Sight(worktree.root, event)
    return {key: line for key, quote in quotes.items() if (line := sight.line_of(Quote(*quote)))}
