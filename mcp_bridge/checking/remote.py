"""Checks from a team server, kept on this machine until they change. It gets ids and counts."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from contexts.checks.values import stored_rule
from contexts.checks.where import CheckIndex
from mcp_bridge.checking.state import state_file
from mcp_bridge.team_server import ServerError, TeamServer

_REPORT_SECONDS = 0.5
# The latest version and its checks, by server and repository.
_indexes: dict[tuple[str, int], tuple[str, CheckIndex]] = {}


class ServerChecks:
    def __init__(self, server: TeamServer, version: str, home: Path) -> None:
        """`version` is what the server last gave: `LocalChecks.version`."""
        self._server, self._version, self._home = server, version, home
        self._repository_id = int(version.partition("-")[0])

    def index(self) -> CheckIndex:
        key = self._server.url, self._repository_id
        known = _indexes.get(key)
        if known is None or known[0] != self._version:
            rows = self._rows(state_file(self._home, "checks", *key))
            known = _indexes[key] = self._version, CheckIndex(map(stored_rule, rows))
        return known[1]

    def _rows(self, file: Path) -> list[dict]:
        # One that another hook is writing at this moment is not JSON yet, and is fetched again.
        with suppress(OSError, ValueError, KeyError):
            return json.loads(file.read_bytes())[self._version]
        rows = self._server.api("GET", f"repos/{self._repository_id}/checks")["results"]
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_bytes(json.dumps({self._version: rows}).encode())
        return rows

    def report(self, counts: Mapping[str, Mapping[str, int]]) -> None:
        route = f"repos/{self._repository_id}/check-counts"
        with suppress(ServerError):
            self._server.api("POST", route, counts, timeout=_REPORT_SECONDS)
