"""Have a model read much-changed code that nothing is known about, and propose facts."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from django.db import transaction

from contexts.content import shorten
from contexts.errors import Invalid
from contexts.models import Repository
from contexts.values import Evidence, Kind, Source, fingerprint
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
from ingestion.learning.targets import busy_files, telling_commits
from ingestion.miners.code import Code
from ingestion.miners.files import is_generated
from proposals.candidate import Candidate
from proposals.intake import submit_candidates
from proposals.models import OPEN, Action, Origin, Proposal, State

# How many of the busiest files are studied.
FILES = 10
MAX_FACTS = 3
# An inferred fact ranks below an equally valued one that the team stated.
SCORES = {4: 0.6, 5: 0.84}
_MAX_CODE = 32_000
_MIN_LINES = 20
_COMMITS = 12
_MAX_MESSAGE = 600
_MAX_KNOWN = 40
_MAX_QUOTED_LINES = 40


@dataclass
class Study:
    """One call about one file."""

    repository: Repository
    code: Code
    path: str
    lines: list[str]
    material: str
    instructions = prompts.STUDY

    def apply(self, answer: str, ledger: Ledger, tally: Tally) -> None:
        found, malformed = [], None
        for claim in listed_in(answer, "facts")[:MAX_FACTS]:
            try:
                if (value := value_of(claim)) in SCORES:
                    found.append(self._candidate(claim, SCORES[value]))
            except Unsupported:
                tally.dropped += 1
            except Invalid as error:
                malformed = error
        if malformed and not found:
            raise ModelError(f"the answer has no usable fact ({malformed}).")
        with transaction.atomic():
            tally.added += submit_candidates(self.repository, found, origin=Origin.MODEL).added
            ledger.record(["\n".join(self.lines)])

    def _candidate(self, claim: dict[str, Any], score: float) -> Candidate:
        first, last = find_quote(claim.get("quote"), self.lines)
        last = min(last, first + _MAX_QUOTED_LINES - 1)
        content = read_claim(claim, self.material, self.code.snapshot.files, Kind.CONSTRAINT)
        # The file's own lines are stored, never the model's copy of them.
        quote = "\n".join(self.lines[first : last + 1])
        evidence = Evidence(Source.AGENT, self.path, first + 1, last + 1, quote=quote)
        scope = content.scope_paths or (self.path,)
        return Candidate(
            replace(content, scope_paths=scope, evidence=(evidence,)),
            (fingerprint(quote), fingerprint(content.summary)),
            score,
            self.code.excerpt(self.path, first + 1, last + 1),
        )


def plan_studies(
    repository: Repository, snapshot: Snapshot, ledger: Ledger, calls: int
) -> list[Study]:
    code = Code(snapshot)
    known, waiting = _already_proposed(repository)
    studies: list[Study] = []
    considered = 0
    for path, _ in busy_files(repository):
        if len(studies) >= calls or considered >= FILES:
            break
        text = (snapshot.text(path) or "") if path in code.paths else ""
        if text.count("\n") < _MIN_LINES or is_generated(path, text):
            continue
        # A file that only lists imports and exports changes often, and teaches nothing.
        if (
            re.search(r"(?:^|/)(?:__init__|index|mod)\.\w+$", path)
            and len(code.outline(path).symbols) < 5
        ):
            continue
        considered += 1
        lines = passage(text)
        lines = lines[: sum(size <= _MAX_CODE for size in accumulate(len(n) + 1 for n in lines))]
        if path not in waiting and "\n".join(lines) not in ledger:
            material = _describe(repository, path, lines, text.count("\n"), known[path])
            studies.append(Study(repository, code, path, lines, material))
    return studies


def _already_proposed(repository: Repository) -> tuple[dict[str, list[str]], set[str]]:
    """Each file's proposals, rejected ones too, and the files whose last study awaits review."""
    known, waiting = defaultdict(list), set()
    proposals = Proposal.objects.filter(repository=repository, action=Action.ADD)
    proposals = proposals.exclude(status=State.WITHDRAWN).order_by("-score", "pk")
    for proposal in proposals.only("summary", "scope_paths", "origin", "status"):
        for path in proposal.scope_paths:
            known[path].append(proposal.summary)
        if proposal.origin == Origin.MODEL and proposal.status in OPEN:
            waiting.update(proposal.scope_paths)
    return known, waiting


def _describe(
    repository: Repository, path: str, lines: list[str], length: int, known: list[str]
) -> str:
    cut = f"the first {len(lines)} of {length} lines" if len(lines) < length else ""
    parts = [
        f"Repository: {repository.name}",
        tagged("code", inert("\n".join(lines)), path=path, shows=cut),
    ]
    for commit in telling_commits(repository, path, _COMMITS):
        message = shorten(f"{commit.subject}\n{commit.body}", _MAX_MESSAGE)
        parts.append(tagged("commit", inert(message), date=commit.date))
    if known:
        parts.append(tagged("known", inert("\n".join(f"- {s}" for s in known[:_MAX_KNOWN]))))
    return "\n\n".join(parts)
