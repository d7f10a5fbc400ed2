"""What was said about a merged pull request, on any forge."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from contexts.values import Evidence, Source
from ingestion.miners.blocks import split_block
from ingestion.miners.candidates import candidates
from ingestion.miners.code import Code
from ingestion.miners.commits import message_passages
from ingestion.miners.prose import paragraphs
from ingestion.miners.ranking.passages import Message, Origin, Passage
from ingestion.miners.shortlist import shortlist
from ingestion.miners.survival import Survival
from proposals.candidate import Candidate


class Remark(NamedTuple):
    """A trusted person's own words, with quotations and code samples blanked."""

    text: str
    url: str
    by_author: bool = False
    # The login of whoever wrote it, and when.
    author: str = ""
    at: datetime | None = None


class Thread(NamedTuple):
    # The file's name at the time of the merge.
    path: str
    remarks: tuple[Remark, ...]
    # The hunk that was commented on.
    diff: str = ""
    # Its lines changed after the first remark.
    outdated: bool = False


class MergedPull(NamedTuple):
    title: str
    # Empty if a bot wrote it.
    description: str
    url: str
    # Its change is `base..commit`.
    base: str | None
    commit: str
    merged_at: datetime
    threads: tuple[Thread, ...]


def mine_pull(code: Code, pull: MergedPull) -> Iterator[Candidate]:
    """Candidates from the description, and the best one of each review thread."""
    survival = Survival(code, code.snapshot.changes_since(pull.commit))
    merged = code.snapshot.at(pull.commit)
    if pull.description and pull.base and merged:
        changes = tuple(merged.changes_since(pull.base))
        when = int(pull.merged_at.timestamp())
        message = Message(pull.commit, when, pull.title, pull.description.strip("\n"), changes)
        for passage, *_ in shortlist(code, message_passages(code.snapshot, message), survival):
            yield from _linked_candidates(code, passage, pull.url)
    for thread in pull.threads:
        path = survival.current_path(thread.path)
        found = [
            candidate
            for remark in (thread.remarks if path in code.paths else ())
            for passage in _remark_passages(remark, path)
            for candidate in _linked_candidates(code, passage, remark.url)
        ]
        if found:
            yield max(found, key=lambda candidate: candidate.score)


def _remark_passages(remark: Remark, path: str) -> Iterator[Passage]:
    lines = remark.text.split("\n")
    for part in split_block(paragraphs(lines), whole=True):
        quote = "\n".join(lines[part.first : part.last + 1])
        yield Passage(
            Origin.COMMENT, part.text, 1, 1, quote, path, traits=part.traits, paths=(path,)
        )


def _linked_candidates(code: Code, passage: Passage, url: str) -> Iterator[Candidate]:
    """Worded and scored as any passage is, with the link for its evidence."""
    evidence = Evidence(Source.REVIEW, passage.path or None, quote=passage.quote, url=url)
    for found in candidates(code, [[passage]]):
        # A thread's line numbers are those of an older commit.
        excerpt = found.excerpt if passage.commit else None
        content = replace(found.content, evidence=(evidence,))
        yield replace(found, content=content, excerpt=excerpt)
