"""Tell an agent what its own edits violate: once after the edit, and once more before it stops.

Only files that the session edited count, each against what it held before the first such edit.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from contexts.checks.where import CheckIndex
from ingestion.git.worktree import Worktree
from mcp_bridge.checking.state import open_session, state_file

if TYPE_CHECKING:
    from mcp_bridge.checking.edits import Edits


class CheckSource(Protocol):
    def index(self) -> CheckIndex: ...

    def report(self, counts: Mapping[str, Mapping[str, int]]) -> None: ...


def edited_checkouts(home: Path, session: str) -> list[Path]:
    if not state_file(home, "session", session).exists():
        return []
    with open_session(home, session) as store:
        return [root for root, state in store.checkouts().items() if state["edited"]]


class Watch:
    def __init__(self, worktree: Worktree, session: str, source: CheckSource, home: Path) -> None:
        self._worktree, self._session, self._source, self._home = worktree, session, source, home

    def before_turn(self) -> None:
        if self._index.entries and self._session:
            with self._edits() as edits:
                edits.begin_turn()

    def after_tool(self, edited: Sequence[str], written: str = "") -> str:
        """`edited` is what the tool wrote or deleted, from the root, and `written` its new text."""
        if not self._index.entries or not (edited or (self._session and self._is_first_event())):
            return ""
        with self._edits(edited) as edits:
            return edits.after_edit(edited, written)

    def end_of_turn(self, hand_back: bool = True) -> str:
        """Without `hand_back` it only counts what was mended."""
        if not self._index.entries or self._is_first_event():
            return ""
        with self._edits() as edits:
            return edits.end_of_turn(hand_back)

    @cached_property
    def _index(self) -> CheckIndex:
        return self._source.index()

    def _is_first_event(self) -> bool:
        with open_session(self._home, self._session) as store:
            return self._worktree.root not in store.checkouts()

    @contextmanager
    def _edits(self, edited: Sequence[str] = ()) -> Iterator["Edits"]:
        from mcp_bridge.checking.baseline import Checkout
        from mcp_bridge.checking.edits import Edits

        root = self._worktree.root
        with open_session(self._home, self._session) as store:
            # With no session, one conversation cannot be told from the next, so nothing is kept.
            state = store.checkouts().get(root)
            edits = Edits(self._index, Checkout(self._worktree, store), state, edited)
            yield edits
            # An edit that is caught should not wait for a write too, so its count goes later.
            counts = edits.state["counts"]
            is_due = counts and (not edited or "mended" in counts or not self._session)
            if is_due:
                edits.state["counts"] = {}
            if self._session:
                store.save(root, edits.state)
        if is_due:
            self._source.report(counts)
