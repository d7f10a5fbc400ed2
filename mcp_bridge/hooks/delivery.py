"""Decide what an agent is told after an event: what applies, and has not been said before."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db import OperationalError

from contexts.access import ROLE_RIGHTS, Actor, Right
from contexts.models import Context
from contexts.retrieval import Answer, Query, count_served
from contexts.scope import covers
from contexts.values import Source
from ingestion.repositories.locate import Located
from mcp_bridge.answers import answer_exact
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks.ledger import Ledger, digest, forget_old_conversations
from mcp_bridge.hooks.payloads import CHECK, COMPACTED, FILES, PROMPT, RESTART, START, Event
from proposals.models import Proposal

# In characters. All of them together stay under what any client accepts from a hook.
BRIEFING_BUDGET = 2_500
NOTEBOOK_BUDGET = 1_500
FILES_BUDGET = 3_500
PROMPT_BUDGET = 2_000

_NOTEBOOK_HEADING = "The user's personal notes on their current work (not reviewed by the team):"
_BRIEFED = "briefed"
_BRIEFING_OWED = "briefing owed"


@dataclass
class _Reply:
    """The parts of one reply, and what the conversation will have been told once it is sent."""

    actor: Actor
    located: Located
    event: Event
    by_meaning: bool
    told: list[int | str]
    parts: list[str] = field(default_factory=list)
    served: list[int] = field(default_factory=list)
    briefs: bool = False

    def compose(self) -> None:
        kind = self.event.kind
        wanted = kind in (START, RESTART) or self.event.briefs or _BRIEFING_OWED in self.told
        self.briefs = wanted and _BRIEFED not in self.told
        if self.briefs:
            self.told.append(_BRIEFED)
            self._ask(budget=BRIEFING_BUDGET)
            self._notebook()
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

    def _notebook(self) -> None:
        from notebooks.locate import active_context

        event, local = self.event, self.located.root is not None
        notes = active_context(self.actor, path=event.checkout, remotes=event.remotes, local=local)
        if len(notes) > NOTEBOOK_BUDGET:
            # An overwritten section says most at its start, an appended one at its end.
            half = NOTEBOOK_BUDGET // 2
            notes = f"{notes[:half]}\n[…get_memory_section gives the rest…]\n{notes[-half:]}"
        if notes:
            quoted = (f"> {line}" for line in notes.splitlines() if line.strip())
            self.parts.append("\n".join([_NOTEBOOK_HEADING, *quoted]))

    def _files(self) -> None:
        marks = {path: digest(self.located.repository.pk, path)[:12] for path in self.event.paths}
        if paths := [path for path, mark in marks.items() if mark not in self.told]:
            answer = self._ask(paths=paths, all_standards=False, budget=FILES_BUDGET)
            # The reply says how to get the rest. Another page on every read would flood the agent.
            if answer.omitted:
                self.told += [marks[path] for path in paths]

    def _ask(self, **terms: Any) -> Answer:
        known = {entry for entry in self.told if isinstance(entry, int)}
        query = Query(exclude=known, skip=self._is_loaded_anyway, **terms)
        answer = answer_exact(self.actor, self.located, query)
        if answer.matches:
            self.parts.append(answer.text)
            self.told += answer.ids
            self.served += answer.ids
        return answer

    def _is_loaded_anyway(self, context: Context) -> bool:
        """Whether it was mined from a rule file that this client reads by itself."""
        files = [e["path"] for e in context.evidence if e["source"] == Source.RULE and e["path"]]
        # An organization's context may come from another repository's file.
        if not files or context.repository_id is None:
            return False
        client, root = CLIENTS[self.event.client], self.located.root
        loads = client.loads
        if root:
            files = [file for file in files if (root / file).is_file()]
            if client.loads_otherwise and not (root / client.main_rule_file).exists():
                loads += client.loads_otherwise
        return any(covers(scope, file) for scope in loads for file in files)


def deliver(
    actor: Actor, located: Located, event: Event, *, by_meaning: bool, deadline: float
) -> str:
    """The text to hand the agent, or "". Paths are from the root of the repository.

    Past `deadline`, on the monotonic clock, the hook has gone and nothing counts as told.
    """
    if event.kind == CHECK:
        answer_exact(actor, located, Query())
        return located.repository.name
    while True:
        ledger = Ledger(actor, event.conversation)
        if event.kind == COMPACTED:
            if ledger.record([_BRIEFING_OWED]):
                return ""
            continue
        told = [] if event.kind == RESTART else list(ledger.told)
        reply = _Reply(actor, located, event, by_meaning, told)
        reply.compose()
        if time.monotonic() > deadline:
            return ""
        if reply.told == ledger.told or _record_unless_locked(ledger.record, reply.told):
            break
    count_served(reply.served)
    if reply.briefs:
        with suppress(OperationalError):
            reply.parts += _reviews_waiting(actor, located)
            forget_old_conversations()
    return "\n\n".join(reply.parts)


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
