"""Answer one event in the checkouts that it concerns: with violations first, and then context."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from contexts.paths import plain_path
from ingestion.git.worktree import Worktree
from mcp_bridge.hooks.checkout import placements
from mcp_bridge.hooks.payloads import CHECK, FILES, PROMPT, START, Event

if TYPE_CHECKING:
    from mcp_bridge.checking.watch import CheckSource, Watch


class Told(NamedTuple):
    text: str
    # The model or an index was still loading, so the event is worth answering again.
    is_partial: bool = False
    # The repository's, if it has any.
    checks: "CheckSource | None" = None
    # Waits for that loading for some seconds, and says whether it is done.
    wait: Callable[[float], bool] | None = None


class Knowledge(Protocol):
    """This machine's database, or a team server."""

    def ask(self, worktree: Worktree, event: Event, repo: str, deadline: float) -> Told | None:
        """None if the checkout is not connected. `deadline` is on the monotonic clock."""


class Answerer:
    def __init__(
        self,
        knowledge: Callable[[], Knowledge],
        deadline: float,
        state: Path,
        folder: str,
        repo: str,
    ) -> None:
        """`repo`, if given, names the checkout around `folder`, and no other."""
        self._knowledge, self._deadline, self._state = cache(knowledge), deadline, state
        self._folder, self._repo = os.path.realpath(plain_path(folder)) + os.sep, repo

    def answer(self, event: Event) -> Told:
        texts, is_partial, wait = [], False, None
        for told, placed, watch in self._ask(event):
            # The context counts as told by now, so a check that fails must not take it along.
            with suppress(Exception):
                if watch and event.kind == FILES:
                    texts.append(watch.after_tool(placed.tool.edited, placed.tool.written))
                elif watch and event.kind in (START, PROMPT) and not event.is_late:
                    watch.before_turn()
            texts.append(told.text)
            is_partial, wait = is_partial or told.is_partial, wait or told.wait
        return Told(_joined(texts), is_partial, wait=wait)

    def end_turn(self, event: Event, missed: Iterable[Event]) -> Told:
        """What the conversation's edits still violate, those of its `missed` events included."""
        from mcp_bridge.checking.watch import edited_checkouts

        for edit in (each for each in missed if each.tool.edited):
            for _, placed, watch in self._ask(edit, only_checks=True):
                if watch:
                    watch.after_tool(placed.tool.edited, placed.tool.written)
        roots = edited_checkouts(self._state, event.session)
        asked = (self._ask(event._replace(folder=str(root)), only_checks=True) for root in roots)
        watches = [watch for answers in asked for _, _, watch in answers if watch]
        return Told(_joined(watch.end_of_turn(event.may_go_on) for watch in watches))

    def _ask(
        self, event: Event, *, only_checks: bool = False
    ) -> Iterator[tuple[Told, Event, "Watch | None"]]:
        """The answer of each connected checkout, with the event as it is placed there."""
        for number, candidates in enumerate(placements(event)):
            for worktree, placed in candidates:
                repo = self._repo if self._folder.startswith(f"{worktree.root}{os.sep}") else ""
                question = placed._replace(id=f"{event.id}.{number}")
                if only_checks:
                    question = question._replace(kind=CHECK, paths=())
                if told := self._knowledge().ask(worktree, question, repo, self._deadline):
                    yield told, placed, self._watch(worktree, event, told)
                    break

    def _watch(self, worktree: Worktree, event: Event, told: Told) -> "Watch | None":
        if told.checks is None:
            return None
        from mcp_bridge.checking.watch import Watch

        return Watch(worktree, event.session, told.checks, self._state)


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
