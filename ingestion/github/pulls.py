"""Mine the descriptions and review threads of merged pull requests."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice, takewhile
from typing import Any

from django.utils import timezone

from contexts.values import Evidence, Source
from ingestion.git import Commit
from ingestion.github.auth import repository_client
from ingestion.github.client import Client, parse_time
from ingestion.github.people import is_bot, is_collaborator
from ingestion.github.remember import own_lines, remembered
from ingestion.miners.blocks import split_block
from ingestion.miners.candidates import candidates
from ingestion.miners.code import Code
from ingestion.miners.commits import commit_passages
from ingestion.miners.prose import paragraphs
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.shortlist import shortlist
from ingestion.miners.survival import Survival
from ingestion.models import GitHubRepository, Scan
from ingestion.scan_runs.run import ScanRun
from proposals import models as proposals
from proposals.candidate import Candidate
from proposals.intake import submit_candidates

# Each costs a request, out of 5,000 an hour.
FIRST_PULLS = 100
MAX_PULLS = 1_000
MAX_COMMENTS = 500
# Review is mostly talk of the moment, so only what looks promising is kept.
_MIN_SCORE = 0.1
# The precision of GitHub's times.
_TICK = timedelta(seconds=1)


def mine_pulls(run: ScanRun, linked: GitHubRepository) -> None:
    client = repository_client(linked.account, linked.full_name)
    closed = _closed_since(client, linked)
    if len(closed) == MAX_PULLS:
        run.notice(f"Only the latest {MAX_PULLS:,} closed pull requests were read.")
    started = Scan.objects.get(repository=run.repository).started_at or timezone.now()
    code, read_until = Code(run.snapshot), linked.pulls_read_until
    found: list[Candidate] = []
    try:
        for done, pull in enumerate(closed):
            run.progress(done, len(closed))
            read_until = parse_time(pull["updated_at"]) - _TICK
            if merged_at := pull["merged_at"]:
                if run.snapshot.git.is_ancestor(
                    pull["merge_commit_sha"] or "-", run.snapshot.commit
                ):
                    found += _mine_pull(code, linked, client, pull)
                elif parse_time(merged_at) >= started.replace(microsecond=0):
                    break  # Merged since we fetched: the next scan has its code.
            # Another may yet be updated within the second that has not ended.
            read_until = min(parse_time(pull["updated_at"]), started - _TICK)
    finally:
        # What was read before a rate limit is kept, and the next scan goes on from there.
        if found:
            run.added += submit_candidates(
                run.repository, found, origin=proposals.Origin.FORGE
            ).added
        if read_until != linked.pulls_read_until:
            linked.pulls_read_until = read_until
            linked.save(update_fields=["pulls_read_until"])


def _closed_since(client: Client, linked: GitHubRepository) -> list[dict[str, Any]]:
    """Oldest first."""
    until = linked.pulls_read_until
    listing = client.pages(
        f"{linked.route}/pulls", state="closed", sort="updated", direction="desc"
    )
    newer = takewhile(lambda pull: not until or parse_time(pull["updated_at"]) > until, listing)
    return list(islice(newer, MAX_PULLS if until else FIRST_PULLS))[::-1]


def _mine_pull(
    code: Code, linked: GitHubRepository, client: Client, pull: dict[str, Any]
) -> Iterator[Candidate]:
    merged = _as_commit(code, pull)
    since = replace(merged, changes=tuple(code.snapshot.changes_since(merged.hash)))
    if not is_bot(pull["user"]):
        for passage, *_ in shortlist(
            code, commit_passages(code.snapshot, [merged]), Survival(code, since.changes)
        ):
            yield from _candidates(code, passage, pull["html_url"])

    renamed = {change.old_path: change.path for change in since.changes if change.old_path}
    threads: dict[int, list[Candidate]] = {}
    comments = client.pages(f"{linked.route}/pulls/{pull['number']}/comments")
    for comment in islice(comments, MAX_COMMENTS):
        path = renamed.get(comment["path"], comment["path"])
        trusted = is_collaborator(comment) or comment["user"] == pull["user"]
        if trusted and not is_bot(comment["user"]) and path in code.paths:
            thread = threads.setdefault(comment.get("in_reply_to_id") or comment["id"], [])
            for passage in _said(comment, path):
                thread += _candidates(code, passage, comment["html_url"])
    for thread in filter(None, threads.values()):
        yield max(thread, key=lambda candidate: candidate.score)


def _as_commit(code: Code, pull: dict[str, Any]) -> Commit:
    """A description is read as the message of the commit that merged it."""
    merge = code.snapshot.at(pull["merge_commit_sha"])
    assert merge
    parent = merge.git.resolve(f"{merge.commit}^")
    when = parse_time(pull["merged_at"])
    return Commit(
        hash=merge.commit,
        parents=(parent,) if parent else (),
        author=(pull["user"] or {}).get("login", ""),
        email="",
        date=when,
        committed=int(when.timestamp()),
        subject=pull["title"],
        body="\n".join(own_lines(pull["body"])).strip("\n"),
        changes=tuple(merge.changes_since(parent)) if parent else (),
    )


def _said(comment: dict[str, Any], path: str) -> Iterator[Passage]:
    if remembered(comment["body"]):
        return
    lines = own_lines(comment["body"])
    for part in split_block(list(paragraphs(lines)), whole=True):
        quote = "\n".join(lines[part.first : part.last + 1])
        yield Passage(
            Origin.COMMENT, part.text, 1, 1, quote, path, traits=part.traits, paths=(path,)
        )


def _candidates(code: Code, passage: Passage, url: str) -> Iterator[Candidate]:
    """As the miners would word and score it, with the link for its evidence."""
    evidence = Evidence(Source.REVIEW, passage.path or None, quote=passage.quote, url=url)
    for found in candidates(code, [[passage]]):
        if found.score >= _MIN_SCORE:
            # A thread's line numbers are those of an older commit.
            excerpt = found.excerpt if passage.commit else None
            content = replace(found.content, evidence=(evidence,))
            yield replace(found, content=content, excerpt=excerpt)
