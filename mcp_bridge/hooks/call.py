"""One run of a hook, from its input to its output, in its own process or in `run_mcp`."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contexts.errors import UserError
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks import missed, payloads
from mcp_bridge.hooks.payloads import (
    CHECK,
    COMPACTED,
    END_OF_TURN,
    FILES,
    PROMPT,
    RESTART,
    START,
    Event,
)

if TYPE_CHECKING:
    from mcp_bridge.hooks.answering import Knowledge

OPTIONS = ("--url", "--home", "--repo", "--org", "--user", "--end-of-turn")
# Past this many characters further events wait for the next hook. Clients accept 10,000.
_FULL = 3_400
# For how long an event is tried again while a model or an index loads.
_LOADING_SECONDS = 60
# What a prompt still needs once the model has loaded.
_ANSWER_SECONDS = 0.1


class HookCall:
    """`run` does the work. `finish` gives the output, from any thread and at any moment."""

    def __init__(self, request: Mapping[str, Any]) -> None:
        """`request` is as `teamlore hook` makes it."""
        self._payload = payloads.decode(request["payload"])
        self._state, self._name = Path(request["state"]), request["client"]
        self.options: dict[str, str] = request["options"]
        self.is_check = self._payload.get("hook_event_name") == payloads.CHECK_EVENT
        self._lock = threading.Lock()
        self._texts: list[str] = []
        self._error: Exception | None = None
        self._is_done = self._is_finished = False
        # Still to answer, and those that this run will leave to the next.
        self._events: list[Event] = []
        self._deferred: list[Event] = []
        is_known = self._name in CLIENTS and self.options.keys() <= {*OPTIONS}
        if not (is_known and all(self.options.values())):
            arguments = " ".join([self._name, *map(" ".join, self.options.items())])
            self._error = UserError(f"Its arguments are not understood: {arguments}")
            return
        self._folders = folders = payloads.folders_of(self._payload) or [request["folder"]]
        self._client = payloads.calling_client(CLIENTS[self._name], self._payload)
        event = payloads.read_event(self._client, self._payload) if self._client.hooks else None
        if event and event.is_empty and not missed.any_for(self._state, event.conversation):
            return
        if event and event.kind == FILES and not self._payload.get("cwd"):
            event = event._replace(other_folders=tuple(folders[1:]))
        if event and not (event.kind == END_OF_TURN and self.options.get("--end-of-turn") == "off"):
            self._events = [
                event._replace(folder=folder, id=f"{request['id']}{number}")
                for number, folder in enumerate(folders if event.kind == START else folders[:1])
            ]

    @property
    def has_failed(self) -> bool:
        return self._error is not None and not self._texts

    def run(self, knowledge: Callable[[], "Knowledge"], deadline: float) -> None:
        """`deadline` is on the monotonic clock. Nothing here enforces it."""
        try:
            if self._events and self._prepare():
                self._answer(knowledge, deadline)
        except Exception as error:
            self._error = error
        self._is_done = True

    def finish(self) -> bytes:
        """What is ready. Whatever is not is kept for the next hook of the conversation."""
        with self._lock:
            self._is_finished = True
        if self.is_check:
            return self._check_output()
        left = self._events
        # No later event asks for the briefing. It fails until `run_mcp` has migrated, for one.
        if self._error and left and left[0].kind not in (START, RESTART):
            left = left[1:]
        elif left and (self._error or not self._is_done):
            if not self._error:
                missed.log_timeout(self._state, self._client.name)
            left = [left[0]._replace(misses=left[0].misses + 1), *left[1:]]
        for event in (left + self._deferred)[: missed.MOST_EVENTS]:
            if event.kind != END_OF_TURN and event.misses < missed.MOST_MISSES:
                missed.keep(self._state, event._replace(left_at=event.left_at or time.time()))
        fields = self._texts and payloads.reply(
            self._client, self._payload, "\n\n".join(dict.fromkeys(self._texts))
        )
        return json.dumps(fields).encode() if fields else b""

    def _check_output(self) -> bytes:
        if self._error:
            return json.dumps({"error": str(self._error) or repr(self._error)}).encode()
        return json.dumps({"repo": "".join(self._texts)}).encode() if self._is_done else b""

    def _prepare(self) -> bool:
        """Add the conversation's missed events. False if this hook is not the one to answer."""
        from mcp_bridge.hooks.checkout import after_compactions, has_own_hook

        client, events = self._client, self._events
        if client.name != self._name and has_own_hook(client, events[0].folder):
            self._events = []
            return False
        if client.hooks and client.hooks.compaction_mark:
            transcript = str(self._payload.get("transcript_path"))
            events = [
                after_compactions(e, transcript, client.hooks.compaction_mark) for e in events
            ]
        with self._lock:
            if self._is_finished:
                return False
            own = events[0]
            late = [] if own.kind == CHECK else list(missed.take(self._state, own.conversation))
            # Clients pass on no context from these.
            if own.kind in (END_OF_TURN, COMPACTED):
                self._deferred, late = late, []
            self._events = sorted(late + events, key=_urgency)
        return True

    def _answer(self, knowledge: Callable[[], "Knowledge"], deadline: float) -> None:
        from mcp_bridge.hooks.answering import Answerer

        repo = self.options.get("--repo", "")
        answerer = Answerer(knowledge, deadline, self._state, self._folders[0], repo)
        while self._events and sum(map(len, self._texts)) < _FULL:
            event = self._events[0]
            if event.kind == END_OF_TURN:
                told = answerer.end_turn(event, self._deferred)
            else:
                told = answerer.answer(event)
            with self._lock:
                if self._is_finished:
                    return
                self._texts += filter(None, [told.text])
                is_pending = not told.text and time.time() < event.left_at + _LOADING_SECONDS
                if told.is_partial and (is_pending or not event.is_late):
                    # Under another id, since what it has been told now does arrive.
                    self._deferred.append(event._replace(id=os.urandom(6).hex()))
                del self._events[0]
                self._is_done |= not self._events
            # Should a fuller answer then come too late, this one is sent, and that one kept.
            seconds = deadline - time.monotonic() - _ANSWER_SECONDS
            if told.wait and not self._events and told.wait(seconds):
                with self._lock:
                    if not self._is_finished:
                        self._events = [self._deferred.pop()._replace(left_at=time.time())]


def _urgency(event: Event) -> tuple[bool, ...]:
    """First what changes later answers. Prompts are slow, so last. Else the hook's own is first."""
    starts_afresh, edits = event.kind in (RESTART, COMPACTED), bool(event.tool.edited)
    return not starts_afresh, not edits, event.kind == PROMPT, event.is_late and not edits
