"""Mine the descriptions and review threads of merged pull requests."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Any

from django.utils import timezone

from ingestion.git import Git, Snapshot
from ingestion.github.auth import repository_client
from ingestion.github.client import Client
from ingestion.github.people import Collaborators, is_bot
from ingestion.github.remember import own_lines
from ingestion.github.threads import closed_pulls, threads_of
from ingestion.miners.code import Code
from ingestion.miners.threads import MergedPull, mine_pull
from ingestion.models import GitHubRepository, Scan
from ingestion.scan_runs.run import ScanRun
from proposals import models as proposals
from proposals.candidate import Candidate
from proposals.intake import submit_candidates

# Each costs a request, out of 5,000 an hour.
FIRST_PULLS = 100
MAX_PULLS = 1_000
# GitHub lists no more of a pull request's commits.
_MAX_REBASED = 250
# The precision of GitHub's times.
_TICK = timedelta(seconds=1)


def mine_pulls(run: ScanRun, linked: GitHubRepository) -> None:
    client = repository_client(linked.account, linked.full_name)
    closed = _closed_since(client, linked)
    if len(closed) == MAX_PULLS:
        run.notice(f"Only the latest {MAX_PULLS:,} closed pull requests were read.")
    started = Scan.objects.get(repository=run.repository).started_at or timezone.now()
    code, read_until = Code(run.snapshot), linked.pulls_read_until
    collaborators = Collaborators(client, linked)
    found: list[Candidate] = []
    try:
        for done, pull in enumerate(closed):
            run.progress(done, len(closed))
            read_until = datetime.fromisoformat(pull["updated_at"]) - _TICK
            if merged_at := pull["merged_at"]:
                if run.snapshot.git.is_ancestor(
                    pull["merge_commit_sha"] or "-", run.snapshot.commit
                ):
                    found += mine_pull(code, _merged_pull(run.snapshot.git, pull, collaborators))
                elif datetime.fromisoformat(merged_at) >= started.replace(microsecond=0):
                    break  # Merged since we fetched: the next scan has its code.
            # Another may yet be updated within the second that has not ended.
            read_until = min(datetime.fromisoformat(pull["updated_at"]), started - _TICK)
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
    until, listing = linked.pulls_read_until, closed_pulls(client, linked)
    newer = takewhile(
        lambda pull: not until or datetime.fromisoformat(pull["updated_at"]) > until, listing
    )
    return list(islice(newer, MAX_PULLS if until else FIRST_PULLS))[::-1]


def _merged_pull(git: Git, pull: dict[str, Any], collaborators: Collaborators) -> MergedPull:
    description = "" if is_bot(pull["user"]) else "\n".join(own_lines(pull["body"]))
    commit, merged_at = pull["merge_commit_sha"], datetime.fromisoformat(pull["merged_at"])
    route = f"{collaborators.linked.route}/pulls/{pull['number']}/commits"
    base = _base(git, commit, collaborators.client.pages(route)) if description.strip() else None
    threads = threads_of(pull, collaborators)
    return MergedPull(
        pull["title"], description, pull["html_url"], base, commit, merged_at, threads
    )


def _base(git: Git, merged: str, own_commits: Iterator[dict[str, Any]]) -> str | None:
    """The commit before a pull request's first on the branch.

    After a rebase GitHub names only the last, and the others are known by their dates and subjects.
    """
    history = list(Snapshot(git, merged).history(limit=_MAX_REBASED, changes=False))
    first = history[0]
    if len(first.parents) == 1:
        own = {
            (
                datetime.fromisoformat(c["author"]["date"]),
                c["message"].strip().partition("\n")[0].strip(),
            )
            for c in (listed["commit"] for listed in own_commits)
        }
        first = [first, *takewhile(lambda c: (c.date, c.subject) in own, history)][-1]
    return next(iter(first.parents), None)
