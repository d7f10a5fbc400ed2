"""Have a model judge and rewrite mined proposals, with their code in view."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from contexts.content import shorten
from contexts.errors import Invalid
from contexts.models import Repository
from contexts.store import lock_organization
from contexts.values import Content, Evidence
from ingestion.git import Snapshot
from ingestion.learning import prompts
from ingestion.learning.endpoint import ModelError, listed_in
from ingestion.learning.ledger import Ledger, Tally
from ingestion.learning.material import (
    Unsupported,
    find_quote,
    inert,
    passage,
    read_claim,
    tagged,
    value_of,
)
from ingestion.learning.targets import mined_proposals, unrefined_proposals
from ingestion.miners.files import is_doc
from ingestion.syntax import outline
from proposals.models import Proposal, State
from proposals.queue import admit
from proposals.spread import QUEUE_FLOOR
from proposals.submission import rescore_proposal

BATCH = 8
# How far down the ranking a model looks. After that it sees only what is new or enters the queue.
DEPTH = 120
# The chance of approval for each value. A short queue is better than one padded with the arguable.
SCORES = {1: 0.01, 2: 0.05, 3: QUEUE_FLOOR - 0.06, 4: 0.8, 5: 0.92}
_REWRITTEN, _QUEUED = 3, 4

_SOURCES = 3
_WINDOWS = 3
_BEFORE, _AFTER, _HEIGHT = 15, 30, 80
_AROUND_PROSE = 6
_MAX_COMMIT_MESSAGE = 2_000


@dataclass(frozen=True)
class Case:
    proposal: Proposal
    # It has no line numbers, so it is the same after the code has merely moved.
    text: str


@dataclass
class Review:
    """One call's worth of proposals."""

    repository: Repository
    snapshot: Snapshot
    cases: list[Case]
    instructions = prompts.REVIEW

    @property
    def material(self) -> str:
        shown = (tagged("candidate", case.text, id=n) for n, case in enumerate(self.cases, 1))
        return "\n\n".join((f"Repository: {self.repository.name}", *shown))

    def apply(self, answer: str, ledger: Ledger, tally: Tally) -> None:
        verdicts = {
            str(v.get("id")): v for v in listed_in(answer, "verdicts") if isinstance(v, dict)
        }
        answered: list[str] = []
        judged: list[tuple[Proposal, int, Content | None]] = []
        for number, case in enumerate(self.cases, 1):
            try:
                judged.append((case.proposal, *self._read(case, verdicts.get(str(number), {}))))
            except Unsupported:
                tally.dropped += 1
            except Invalid:
                continue
            answered.append(case.text)
        with transaction.atomic():
            lock_organization(self.repository.organization_id)
            for proposal, value, content in judged:
                if rescore_proposal(proposal, SCORES[value], content, set_aside=value < _QUEUED):
                    tally.rewritten += value >= _QUEUED
                    tally.set_aside += value < _QUEUED
            ledger.record(answered)
            admit(self.repository, mined_proposals(self.repository).open().filter(refined=True))
        if missing := len(self.cases) - len(answered):
            raise ModelError(f"the answer has no usable verdict on {missing} of its candidates.")

    def _read(self, case: Case, verdict: Mapping[str, Any]) -> tuple[int, Content | None]:
        if (value := value_of(verdict)) < _REWRITTEN:
            return value, None
        find_quote(verdict.get("quote"), case.text.split("\n"))
        kind = case.proposal.content.kind
        return value, read_claim(verdict, case.text, self.snapshot.files, kind)


def plan_reviews(
    repository: Repository, snapshot: Snapshot, ledger: Ledger, calls: int
) -> list[Review]:
    depth_left = DEPTH - mined_proposals(repository).filter(refined=True).count()
    cases: list[Case] = []
    for rank, proposal in enumerate(unrefined_proposals(repository)):
        if len(cases) >= calls * BATCH:
            break
        is_new = ledger.opened_at is not None and proposal.created_at > ledger.opened_at
        promising = proposal.status == State.PENDING or (is_new and proposal.score >= QUEUE_FLOOR)
        if (rank < depth_left or promising) and (
            text := _describe(proposal, snapshot)
        ) not in ledger:
            cases.append(Case(proposal, text))
    # Side by side, repeats of one fact can be seen for what they are.
    cases.sort(key=lambda case: case.proposal.scope_paths[:1])
    return [Review(repository, snapshot, cases[n : n + BATCH]) for n in range(0, len(cases), BATCH)]


def _describe(proposal: Proposal, snapshot: Snapshot) -> str:
    content = proposal.content
    scope = ", ".join(
        f'"{name}"' for name in (*content.scope_paths[:8], *content.scope_symbols[:8])
    )
    parts = [tagged("draft", inert(f"{content.summary}\nScope: {scope or 'the repository'}"))]
    for evidence in content.evidence[:_SOURCES]:
        said = inert(_full_text(evidence, snapshot))
        parts.append(tagged("source", said, type=evidence.source, path=evidence.path))
    shown: list[tuple[str, int, int]] = []
    for path, first, last in _places(proposal, snapshot):
        if any(path == other and start <= first <= end for other, start, end in shown):
            continue
        if shown and is_doc(path):
            continue
        before, after = (_AROUND_PROSE,) * 2 if is_doc(path) else (_BEFORE, _AFTER)
        shown.append((path, first - before, min(last + after, first + _HEIGHT)))
        if text := snapshot.text(path):
            parts.append(tagged("code", inert("\n".join(passage(text, *shown[-1][1:]))), path=path))
        if len(shown) == _WINDOWS:
            break
    return "\n".join(parts)


def _full_text(evidence: Evidence, snapshot: Snapshot) -> str:
    """A miner quotes one paragraph of a commit message, but the others often name its subject."""
    quote = evidence.quote or ""
    then = snapshot.at(evidence.commit) if evidence.commit and not evidence.start else None
    if then is None:
        return quote
    [commit] = then.history(limit=1, changes=False)
    message = "\n".join(passage(commit.message))
    whole = message
    if len(message) > _MAX_COMMIT_MESSAGE:
        subject = message.partition("\n")[0]
        whole = f"{subject}\n\n{quote.removeprefix(subject).strip()}"
    return f"({commit.date:%Y-%m-%d}) {shorten(whole, 2 * _MAX_COMMIT_MESSAGE)}"


def _places(proposal: Proposal, snapshot: Snapshot) -> Iterator[tuple[str, int, int]]:
    """Where it is stated, and then the code that it speaks of."""
    content = proposal.content
    stated = [(e.path, e.start, e.end or e.start) for e in content.evidence if e.path and e.start]
    yield from stated[:1]
    if (excerpt := proposal.excerpt) and excerpt["path"] not in [path for path, *_ in stated[:1]]:
        yield excerpt["path"], excerpt["start"], excerpt["start"] + excerpt["text"].count("\n")
    for path in content.scope_paths[:_WINDOWS]:
        if content.scope_symbols and not is_doc(path) and path not in [p for p, *_ in stated]:
            defined = outline(path, snapshot.text(path) or "")
            for name in content.scope_symbols[:_WINDOWS]:
                yield from ((path, symbol.start, symbol.end) for symbol in defined.find(name)[:1])
    yield from stated[1:]
