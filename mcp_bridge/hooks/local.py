"""Answer events from this machine's database."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from django.db import DatabaseError, OperationalError, close_old_connections, connection

from contexts.accounts import operator_actor
from contexts.errors import UserError
from contexts.retrieval import save_counts
from ingestion.git.worktree import Worktree
from ingestion.repositories.locate import (
    Located,
    find_repository,
    locate_checkout,
)
from mcp_bridge.answers import warm_up
from mcp_bridge.checking.local import LocalChecks
from mcp_bridge.hooks.answering import Told
from mcp_bridge.hooks.delivery import deliver
from mcp_bridge.hooks.payloads import Event
from mcp_bridge.hooks.seen import Sight

if TYPE_CHECKING:
    from mcp_bridge.tools import Caller

# How long to wait for another process's write to the embedded database.
_LOCK_MILLISECONDS = 150
_WARM_UP_AFTER_SECONDS = 2


class LocalKnowledge:
    def __init__(self, options: Mapping[str, str], warm_up: "WarmUp | None" = None) -> None:
        """Without `warm_up` the process is about to end, and the model is never loaded."""
        self._warm_up = warm_up
        close_old_connections()
        if connection.vendor == "sqlite":
            with connection.cursor() as cursor:
                cursor.execute(f"PRAGMA busy_timeout = {_LOCK_MILLISECONDS}")
                # A power cut may then lose what was last told, which is no loss.
                cursor.execute("PRAGMA synchronous = NORMAL")
        self._actor = operator_actor(options.get("--org"), options.get("--user"))

    def ask(self, worktree: Worktree, event: Event, repo: str, deadline: float) -> Told | None:
        actor = self._actor
        located = (
            Located(find_repository(actor, repo), worktree.root)
            if repo
            else locate_checkout(actor, worktree)
        )
        if located is None:
            return None
        sight = Sight(worktree.root, event)
        answer = partial(deliver, actor, located, event, lambda _, quote: sight.line_of(quote))
        if self._warm_up is None:
            told = answer(by_meaning=False)
            with suppress(OperationalError):
                save_counts()
        elif not event.prompt or self._warm_up.wait(0):
            told = answer(by_meaning=True)
        elif event.is_late:
            told = Told("", is_partial=True)
        else:
            told = answer(by_meaning=False)._replace(is_partial=True, wait=self._warm_up.wait)
        checks = LocalChecks(actor, located.repository)
        return told._replace(checks=checks if checks.version else None)


class WarmUp:
    """Loads the model and builds the indexes that a prompt will need, in the background."""

    def __init__(self, caller: "Caller") -> None:
        self._caller = caller
        self._is_wanted, self._is_done = threading.Event(), threading.Event()
        threading.Thread(target=self._run, name="warm-up", daemon=True).start()

    def knowledge_for(self, options: Mapping[str, str]) -> LocalKnowledge:
        return LocalKnowledge(options, self)

    def wait(self, seconds: float) -> bool:
        """Whether it is done within that time."""
        self._is_wanted.set()
        return self._is_done.wait(seconds)

    def _run(self) -> None:
        # Unless a prompt is waiting, the client's handshake and the briefing come first.
        self._is_wanted.wait(_WARM_UP_AFTER_SECONDS)
        try:
            with suppress(UserError, DatabaseError):
                warm_up(self._caller.actor, self._caller.locate().repository)
        finally:
            self._is_done.set()
            connection.close()
