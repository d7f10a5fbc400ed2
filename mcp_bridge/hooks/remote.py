"""Have a team server answer an event. No Django, and nothing of a file but its name."""

from typing import Any

from ingestion.git.worktree import Worktree
from mcp_bridge.hooks.call import Told
from mcp_bridge.hooks.payloads import CHECK, Event
from mcp_bridge.hooks.seen import Quote, Sight
from mcp_bridge.team_server import TeamServer

ROUTE = "/hooks/event"
_TIMEOUT_SECONDS = 10


class RemoteKnowledge:
    def __init__(self, server: TeamServer) -> None:
        self._server = server

    def ask(self, worktree: Worktree, event: Event, repo: str, deadline: float) -> Told | None:
        # A global hook also runs in private projects, whose prompts are not the server's business.
        if event.prompt and not self._post(event._replace(kind=CHECK, prompt="", paths=()), repo):
            return None
        reply = self._post(event, repo, can_look=True)
        if reply and reply.get("look_for"):
            sight = Sight(worktree.root, event)
            lines = {key: sight.line_of(Quote(*quote)) for key, quote in reply["look_for"].items()}
            reply = self._post(event, repo, seen={key: n for key, n in lines.items() if n})
        return Told(reply["text"]) if reply else None

    def _post(self, event: Event, repo: str, **more: object) -> dict[str, Any] | None:
        """None if the checkout is not connected there."""
        body = event.for_server() | {"repo": repo} | more
        status, reply = self._server.send("POST", ROUTE, body, timeout=_TIMEOUT_SECONDS)
        if status not in (200, 404):
            raise self._server.refusal(status, reply)
        return reply if status == 200 else None
