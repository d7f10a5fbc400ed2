"""Mined proposals with their code in view, and much-changed code that nothing is known about."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, islice

from django.db.models import Min

from contexts.content import shorten
from contexts.models import Repository
from contexts.values import Evidence, Source
from ingestion.git import Snapshot
from ingestion.learning import prompts
from ingestion.learning.material import Ledger, Material, Piece, Task, inert, passage, tagged
from ingestion.learning.targets import (
    file_key,
    files_to_study,
    mined_proposals,
    telling_commits,
    unrefined_proposals,
)
from ingestion.miners.files import is_doc
from ingestion.models import Answered
from ingestion.syntax import outline
from proposals.models import Action, Proposal, State
from proposals.spread import QUEUE_FLOOR

# A short queue is better than one padded with the arguable.
_CANDIDATE_SCORES = {1: 0.01, 2: 0.05, 3: QUEUE_FLOOR - 0.06, 4: 0.74, 5: 0.87}
CANDIDATES = Task("queue", prompts.CANDIDATES, _CANDIDATE_SCORES, max_pieces=15)
# An inferred fact ranks below an equally valued one that the team stated.
FILES = Task("queue", prompts.FILES, {4: 0.5, 5: 0.7}, max_pieces=3)
# How far down the ranking a model looks. After that it sees only what is new or enters the queue.
DEPTH = 120

_SOURCES = 3
_WINDOWS = 3
_BEFORE, _AFTER, _HEIGHT = 15, 30, 80
_AROUND_PROSE = 6
_MAX_COMMIT_MESSAGE = 2_000

_MIN_LINES, _MAX_CODE = 20, 32_000
_COMMITS, _MAX_STUDIED_MESSAGE = 12, 600
_MAX_KNOWN = 20


def mined_candidates(repository: Repository, snapshot: Snapshot, ledger: Ledger) -> Material:
    def pieces() -> Iterator[Piece]:
        depth_left = DEPTH - mined_proposals(repository).filter(refined=True).count()
        answered = Answered.objects.filter(repository=repository)
        first_run = answered.aggregate(at=Min("created_at"))["at"]
        for rank, proposal in enumerate(unrefined_proposals(repository)):
            is_new = first_run and proposal.created_at > first_run and proposal.score >= QUEUE_FLOOR
            key = f"candidate {proposal.pk} {proposal.summary}"
            is_wanted = rank < depth_left or proposal.status == State.PENDING or is_new
            if is_wanted and not ledger.is_answered(key):
                text, evidence = _describe(proposal, snapshot), Evidence(Source.AGENT)
                ref = f"proposal {proposal.pk}"
                yield Piece(key, ref, "candidate", text, text, evidence, proposal=proposal)

    def groups() -> Iterator[list[Piece]]:
        waiting = pieces()
        while batch := list(islice(waiting, CANDIDATES.max_pieces)):
            # Side by side, repeats of one fact can be seen for what they are.
            batch.sort(key=lambda piece: piece.proposal.scope_paths[:1] if piece.proposal else [])
            yield from ([piece] for piece in batch)

    return Material(CANDIDATES, groups())


def busy_code(repository: Repository, snapshot: Snapshot) -> Material:
    def groups() -> Iterator[list[Piece]]:
        known = _summaries_by_path(repository)
        for path, _ in files_to_study(repository, snapshot):
            if (text := snapshot.text(path) or "").count("\n") >= _MIN_LINES:
                yield [_file(repository, path, text, known[path])]

    return Material(FILES, groups())


def _summaries_by_path(repository: Repository) -> dict[str, list[str]]:
    """Rejected proposals too, so that they are not made again."""
    known = defaultdict(list)
    proposals = Proposal.objects.filter(repository=repository, action=Action.ADD)
    proposals = proposals.exclude(status=State.WITHDRAWN).order_by("-score", "pk")
    for summary, paths in proposals.values_list("summary", "scope_paths"):
        for path in paths:
            known[path].append(summary)
    return known


def _file(repository: Repository, path: str, text: str, known: list[str]) -> Piece:
    lines = passage(text)
    shown = sum(size <= _MAX_CODE for size in accumulate(len(line) + 1 for line in lines))
    code = "\n".join(lines[:shown])
    cut = f"the first {shown} of {len(lines)} lines" if shown < len(lines) else ""
    parts = [tagged("code", inert(code), shows=cut)]
    for commit in telling_commits(repository, path, _COMMITS):
        message = shorten(f"{commit.subject}\n{commit.body}", _MAX_STUDIED_MESSAGE)
        parts.append(tagged("commit", inert(message), date=commit.date))
    if known:
        parts.append(tagged("known", inert("\n".join(f"- {s}" for s in known[:_MAX_KNOWN]))))
    evidence = Evidence(Source.AGENT, path, start=1)
    return Piece(file_key(path), path, "file", "\n".join(parts), code, evidence, {"path": path})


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
