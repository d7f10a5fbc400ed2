"""With a team server, this machine keeps the progress, and sends only proposals."""

from collections.abc import Iterable, Sequence
from typing import Any

from contexts.values import fingerprint
from ingestion.learning.answers import Findings
from ingestion.learning.run import Tally
from mcp_bridge.learning.state import read_state, state_file, write_state
from mcp_bridge.team_server import TeamServer
from proposals.lessons import Lesson, Revision, lesson_json, parse_lesson

# A lesson as the server takes it.
Row = dict[str, Any]


class TeamStore:
    def __init__(self, server: TeamServer, repository_id: int) -> None:
        self.server, self._route = server, f"repos/{repository_id}/lessons"
        self.file = state_file("team", f"{server.url} {repository_id}")
        state = read_state(self.file)
        self._answered = set(state.get("answered", ()))
        # Written here first, so that nothing is lost while the server is down.
        self._unsent: list[Row] = state.get("unsent", [])
        # These quote a conversation, and wait until the member has seen them.
        self.held: list[Row] = state.get("held", [])
        self.created: dict[int, Lesson] = {}

    def is_answered(self, key: str) -> bool:
        return fingerprint(key) in self._answered

    def save(self, findings: Findings, tally: Tally) -> None:
        for lesson in findings.lessons:
            is_private = lesson.source == "conversations"
            (self.held if is_private else self._unsent).append(lesson_json(lesson))
            tally.held += is_private
        self.record(findings.answered)
        self.send(tally, findings.revisions)

    def record(self, keys: Iterable[str]) -> None:
        self._answered.update(map(fingerprint, keys))
        self._write()

    def decide(self, row: Row, *, send: bool) -> None:
        self.held.remove(row)
        if send:
            self._unsent.append(row)
        self._write()
        self.send(Tally())

    def send(self, tally: Tally, revisions: Sequence[Revision] = ()) -> None:
        if not (self._unsent or revisions):
            return
        revised = [revision._asdict() for revision in revisions]
        body = {"lessons": self._unsent, "earlier": list(self.created), "revisions": revised}
        results = self.server.api("POST", self._route, body, timeout=120)["results"]
        for row, result in zip(self._unsent, results, strict=True):
            if result["created"]:
                self.created[result["proposal"]["id"]] = parse_lesson(row)
            tally.added += result["created"]
            tally.repeated += not result["created"]
        self._unsent = []
        self._write()

    def _write(self) -> None:
        state = {"answered": sorted(self._answered), "unsent": self._unsent, "held": self.held}
        write_state(self.file, state)
