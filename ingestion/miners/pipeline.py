"""One pass over a repository's files and commits."""

from collections.abc import Collection, Iterable
from itertools import chain

from ingestion.git import Commit, Snapshot
from ingestion.miners.candidates import candidates
from ingestion.miners.code import Code
from ingestion.miners.collect import Progress, file_passages
from ingestion.miners.commits import commit_passages
from ingestion.miners.patterns import mine_patterns
from ingestion.miners.shortlist import shortlist
from ingestion.miners.survival import Survival
from ingestion.miners.written import mine_written
from proposals.candidate import Candidate


def mine(
    snapshot: Snapshot,
    commits: Iterable[Commit],
    paths: Collection[str] | None = None,
    progress: Progress | None = None,
) -> list[Candidate]:
    """Candidates from `commits` (newest first) and from `paths` (None: every file), best first.

    `progress` is called with the number of files read and their total.
    """
    code, history = Code(snapshot), list(commits)
    passages = chain(file_passages(code, paths, progress), commit_passages(snapshot, history))
    survival = Survival(code, (change for commit in history for change in commit.changes))
    found = candidates(code, shortlist(code, passages, survival))
    if paths is None:
        # A pattern shows only in the whole of history.
        found += mine_patterns(code, history)
    return sorted([*found, *mine_written(code, paths)], key=lambda candidate: -candidate.score)
