"""Decide what an agent is told after an event: what applies, and has not been said before."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db import OperationalError

from contexts.access import ROLE_RIGHTS, Actor, Right
from contexts.digests import digest
from contexts.retrieval import Answer, Query, count_served
from ingestion.repositories.locate import Located
from mcp_bridge.answers import answer_exact
from mcp_bridge.capture import PROPOSE_RULES, own_words
from mcp_bridge.hooks.answering import Told
from mcp_bridge.hooks.echo import Echoes, LineSeen
from mcp_bridge.hooks.ledger import Ledger, forget_old_conversations, with_reply
from mcp_bridge.hooks.payloads import CHECK, COMPACTED, FILES, PROMPT, RESTART, START, Event
from proposals.models import Proposal

# In characters. All of them together stay under what any client accepts from a hook.
BRIEFING_BUDGET = 2_500
NOTEBOOK_BUDGET = 1_500
FILES_BUDGET = 3_500
PROMPT_BUDGET = 2_000

_NOTEBOOK_HEADING = "The user's personal notes on their current work (not reviewed by the team):"
_BRIEFING_OWED = "briefing owed"


@dataclass
class _Reply:
    """The parts of one reply, and what the conversation will have been told once it is sent."""

    actor: Actor
    located: Located
    event: Event
    by_meaning: bool
    also: Mapping[int, str]
    echoes: Echoes
    told: list[int | str]
    parts: list[str] = field(default_factory=list)
    served: list[int] = field(default_factory=list)
    briefs: bool = False
    is_partial: bool = False

    def compose(self) -> None:
        kind = self.event.kind
        wanted = kind in (START, RESTART) or self.event.briefs or _BRIEFING_OWED in self.told
        briefed = f"briefed on {self.located.repository.pk}"
        self.briefs = wanted and briefed not in self.told
        if self.briefs:
            self.told.append(briefed)
            self._ask(budget=BRIEFING_BUDGET)
            if self.actor.can(Right.PROPOSE):
                self.parts.append(PROPOSE_RULES)
            own = own_words(self.actor, self.located.repository, NOTEBOOK_BUDGET // 2)
            self._notebook(NOTEBOOK_BUDGET - len(own))
            self.parts += filter(None, [own])
        if kind == FILES:
            self._files()
        elif kind == PROMPT and self.event.prompt:
            self._ask(
                paths=self.event.paths,
                intent=self.event.prompt,
                strong_only=True,
                by_meaning=self.by_meaning,
                all_standards=False,
                budget=PROMPT_BUDGET,
            )

    def _notebook(self, room: int) -> None:
        from notebooks.locate import active_context

        event, local = self.event, self.located.root is not None
        notes = active_context(self.actor, path=event.checkout, remotes=event.remotes, local=local)
        if len(notes) > room:
            # An overwritten section says most at its start, an appended one at its end.
            half = room // 2
            notes = f"{notes[:half]}\n[…get_memory_section gives the rest…]\n{notes[-half:]}"
        if notes:
            quoted = (f"> {line}" for line in notes.splitlines() if line.strip())
            self.parts.append("\n".join([_NOTEBOOK_HEADING, *quoted]))

    def _files(self) -> None:
        marks = {path: digest(self.located.repository.pk, path)[:12] for path in self.event.paths}
        paths = [path for path, mark in marks.items() if mark not in self.told]
        written = self.event.tool.written
        if paths or written or self.also:
            terms = {"paths": paths, "written": written, "also": self.also}
            # The reply says how to get the rest. Another page on every read would flood the agent.
            if self._ask(**terms, all_standards=False, budget=FILES_BUDGET).omitted:
                self.told += [marks[path] for path in paths]

    def _ask(self, **terms: Any) -> Answer:
        known = {entry for entry in self.told if isinstance(entry, int)}
        query = Query(exclude=known, skip=self.echoes.is_loaded, brief=self.echoes.pointer, **terms)
        answer = answer_exact(self.actor, self.located, query)
        # What the client has loaded stays with it until the conversation is compacted.
        self.told += self.echoes.loaded - known
        self.is_partial |= answer.is_partial
        if answer.matches:
            self.parts.append(answer.text)
            self.told += answer.ids
            self.served += answer.ids
        return answer


def deliver(
    actor: Actor,
    located: Located,
    event: Event,
    line_seen: LineSeen,
    *,
    by_meaning: bool,
    also: Mapping[int, str] | None = None,
    is_dropped: Callable[[], bool] = lambda: False,
) -> Told:
    """What to hand the agent. Paths are from the root of the repository.

    `also` is as in `Query`: what the agent's own machine has matched with its files' content.
    `is_dropped` is asked once the text is ready. If it will not be sent, nothing counts as told.
    """
    if event.kind == CHECK:
        return Told(located.repository.name)
    while True:
        ledger = Ledger(actor, event.conversation)
        if event.kind == COMPACTED:
            if ledger.record([_BRIEFING_OWED]):
                return Told("")
            continue
        before = [] if event.kind == RESTART else ledger.before(event.id)
        echoes = Echoes(located.repository.pk, event, line_seen)
        reply = _Reply(actor, located, event, by_meaning, also or {}, echoes, list(before))
        reply.compose()
        if is_dropped():
            return Told("")
        told = with_reply(before, event.id, reply.told[len(before) :])
        if told == ledger.told or _record_unless_locked(ledger.record, told):
            break
    # A reply that is given again was counted the first time.
    count_served(reply.served if event.kind == RESTART else set(reply.served) - set(ledger.told))
    if reply.briefs:
        with suppress(OperationalError):
            reply.parts += _reviews_waiting(actor, located)
            forget_old_conversations()
    return Told("\n\n".join(reply.parts), reply.is_partial)


def _record_unless_locked(record: Callable[[list[int | str]], bool], told: list[int | str]) -> bool:
    """While a long write holds the database, a repeat is better than a missed constraint."""
    try:
        return record(told)
    except OperationalError:
        return True


def _reviews_waiting(actor: Actor, located: Located) -> list[str]:
    """Said once a day, and only to someone who can review."""
    # The role counts here: an agent's token cannot review, but its owner can.
    if ROLE_RIGHTS[actor.role] < Right.REVIEW:
        return []
    repository = located.repository
    today = Ledger(actor, f"reviews of {repository.pk} on {date.today()}")
    count = 0 if today.told else Proposal.objects.filter(repository=repository).pending().count()
    if not count or not today.record([count]):
        return []
    waiting = "1 proposal is" if count == 1 else f"{count} proposals are"
    return [f"{waiting} waiting for the user's review in teamlore."]
