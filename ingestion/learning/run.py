"""Make the calls, and store each answer as it comes. No transaction is open while a model works."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from queue import SimpleQueue
from typing import Protocol

from ingestion.learning.answers import Findings, read_answer
from ingestion.learning.calls import Call, in_turns, room_for_pieces, second_looks
from ingestion.learning.material import Ledger
from ingestion.learning.model import Model, ModelError, TooLong, Unavailable
from ingestion.learning.second_look import second_look_calls
from proposals.lessons import Lesson

# A model that cannot answer in our format should not be paid for a whole budget of tries.
MAX_FAILURES = 4
_LEAST_ROOM = 1_500

# Takes how many calls are done, and how many are planned.
_Progress = Callable[[int, int], None]
_Replies = SimpleQueue[tuple[Call, str | Exception]]


@dataclass
class Tally:
    """What a run's answers came to."""

    calls: int = 0
    added: int = 0
    repeated: int = 0
    held: int = 0
    rewritten: int = 0
    set_aside: int = 0
    dropped: int = 0
    # One line for each model that failed or needed smaller calls.
    failures: list[ModelError] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {
            "new": self.added,
            "already known": self.repeated,
            "waiting for you to send": self.held,
            "rewritten": self.rewritten,
            "moved down the backlog": self.set_aside,
            "dropped for citing a quote or file that the model was not shown": self.dropped,
        }
        found = ", ".join(f"{n} {what}" for what, n in counts.items() if n)
        found = found or ("nothing stored" if self.failures else "nothing new")
        return f"{self.calls} call{'s' * (self.calls != 1)}: {found}."


class Store(Ledger, Protocol):
    """Where findings go, with the record of what has been answered."""

    # The run's new lessons, by the id of their proposal.
    created: dict[int, Lesson]

    def save(self, findings: Findings, tally: Tally) -> None: ...


class Run:
    def __init__(self, store: Store, budget: int) -> None:
        self.store, self.budget = store, budget
        self.tally = Tally()
        self._planned = 0

    def make(self, calls: Mapping[Model, Sequence[Call]], progress: _Progress) -> None:
        """A model that fails is noted in the tally, and stops no other."""
        self._planned = sum(map(len, calls.values()))
        for model, theirs in calls.items():
            failures: list[ModelError] = []
            before = self.tally.calls
            with closing(model):
                self._ask(model, deque(theirs), failures, progress)
                room = second_looks(theirs, self.budget - self._planned)
                if room and not _gives_up(failures):
                    looks = second_look_calls(self.store.created, theirs[0].layout, room)
                    self._planned += len(looks)
                    self._ask(model, deque(looks), failures, progress)
            if failures:
                self.tally.failures.append(_summed_up(model, failures, self.tally.calls - before))

    def _ask(
        self, model: Model, waiting: deque[Call], failures: list[ModelError], progress: _Progress
    ) -> None:
        replies: _Replies = SimpleQueue()
        under_way = made = 0
        while waiting or under_way:
            progress(self.tally.calls, self._planned)
            # The first call goes alone, so that a wrong key or address costs just one.
            while waiting and under_way < (model.at_once if made else 1):
                # A daemon, so that Ctrl-C need not wait for a slow model.
                call = waiting.popleft()
                arguments = (model, call, call.material, replies)
                threading.Thread(target=_ask_one, args=arguments, daemon=True).start()
                under_way += 1
            call, reply = replies.get()
            under_way -= 1
            if isinstance(reply, TooLong) and room_for_pieces(call.task, reply.size) >= _LEAST_ROOM:
                waiting = self._smaller(model, [call, *waiting], reply.size)
                continue
            made += 1
            self.tally.calls += 1
            try:
                self._store(call, reply)
            except ModelError as failure:
                failures.append(failure)
                if _gives_up(failures):
                    self._planned -= len(waiting)
                    waiting.clear()

    def _store(self, call: Call, reply: str | Exception) -> None:
        if isinstance(reply, Exception):
            raise reply
        findings = read_answer(call, reply)
        self.store.save(findings, self.tally)
        self.tally.dropped += findings.dropped
        if missing := len(call.pieces) - len(findings.answered):
            raise ModelError(f"the answer has no usable verdict on {missing} of its candidates.")

    def _smaller(self, model: Model, calls: list[Call], size: int) -> deque[Call]:
        """The same material in smaller calls, as far as the budget goes."""
        others = self._planned - len(calls)
        smaller = deque(islice(in_turns(call.split(size) for call in calls), self.budget - others))
        self._planned = others + len(smaller)
        self.tally.notices[:] = [
            f"{model.name} has a small context, so calls were cut to {size:,} characters. "
            "With one of 16,000 tokens (Ollama: OLLAMA_CONTEXT_LENGTH), a run covers more."
        ]
        return smaller


def _gives_up(failures: list[ModelError]) -> bool:
    refused = any(isinstance(failure, Unavailable | TooLong) for failure in failures)
    return refused or len(failures) >= MAX_FAILURES


def _ask_one(model: Model, call: Call, material: str, replies: _Replies) -> None:
    try:
        replies.put((call, model.ask(call.task.instructions, material)))
    except Exception as error:
        replies.put((call, error))


def _summed_up(model: Model, failures: list[ModelError], made: int) -> ModelError:
    refusal = next((failure for failure in failures if isinstance(failure, Unavailable)), None)
    [(reason, _)] = Counter(map(str, [refusal] if refusal else failures)).most_common(1)
    message = f"{model.name} failed on {len(failures)} of {made} calls: {reason.strip()}"
    return Unavailable(message, refusal.retry_after) if refusal else ModelError(message)
