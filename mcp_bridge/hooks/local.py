"""Answer events from this machine's database."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress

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
from mcp_bridge.checking.local import LocalChecks, checks_version
from mcp_bridge.hooks.answering import Told
from mcp_bridge.hooks.delivery import deliver
from mcp_bridge.hooks.payloads import Event
from mcp_bridge.hooks.seen import Sight
from mcp_bridge.tools.caller import Caller

# How long to wait for another process's write to the embedded database.
_LOCK_MILLISECONDS = 150
# What is left for matching by words, if the model has not loaded by then.
_BY_WORDS_SECONDS = 0.4
_WARM_UP_AFTER_SECONDS = 2


class LocalKnowledge:
    def __init__(self, options: Mapping[str, str], warm: threading.Event | None = None) -> None:
        """Without `warm`, which is set once the model has loaded, the process is about to end."""
        self._warm = warm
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
        is_loading = False
        if event.prompt and self._warm:
            patience = 0 if event.is_late else deadline - time.monotonic() - _BY_WORDS_SECONDS
            is_loading = not self._warm.wait(max(0, patience))
        if is_loading and event.is_late:
            return Told("", is_partial=True)
        by_meaning = bool(self._warm) and not is_loading
        sight = Sight(worktree.root, event)
        told = deliver(actor, located, event, lambda _, q: sight.line_of(q), by_meaning=by_meaning)
        if not self._warm:
            with suppress(OperationalError):
                save_counts()
        has_checks = checks_version(actor, located.repository)
        checks = LocalChecks(actor, located.repository) if has_checks else None
        return Told(told.text, told.is_partial or is_loading, checks)


class WarmUp:
    """Loads the model and builds the indexes that a prompt will need, in the background."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._is_wanted, self._is_done = threading.Event(), threading.Event()
        threading.Thread(target=self._run, name="warm-up", daemon=True).start()

    def knowledge_for(self, options: Mapping[str, str]) -> LocalKnowledge:
        self._is_wanted.set()
        return LocalKnowledge(options, self._is_done)

    def _run(self) -> None:
        # Until a hook calls, the client's handshake and first call come first.
        self._is_wanted.wait(_WARM_UP_AFTER_SECONDS)
        try:
            with suppress(UserError, DatabaseError):
                warm_up(self._caller.actor, self._caller.locate().repository)
        finally:
            self._is_done.set()
            connection.close()
