"""One pass over a repository's files and commits."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain

from contexts.values import Source
from ingestion.git import Commit, Snapshot
from ingestion.miners.candidates import candidates
from ingestion.miners.code import Code
from ingestion.miners.collect import Progress, file_passages
from ingestion.miners.commits import commit_passages
from ingestion.miners.generated import mine_generated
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
    notice: Callable[[str], object] | None = None,
) -> list[Candidate]:
    """Candidates from `commits` (newest first) and from `paths` (None: every file), best first.

    `progress` is called with the number of files read and their total, and `notice` with what
    could not be read.
    """
    code, history = Code(snapshot), list(commits)
    written = mine_written(code, paths, notice)
    rule_files = {evidence.path for found in written for evidence in found.content.evidence}
    files = [path for path in (code.paths if paths is None else paths) if path not in rule_files]
    passages = chain(file_passages(code, files, progress), commit_passages(snapshot, history))
    survival = Survival(code, (change for commit in history for change in commit.changes))
    found = candidates(code, shortlist(code, passages, survival))
    found += mine_generated(code, paths)
    if paths is None:
        # A pattern shows only in the whole of history.
        patterns = mine_patterns(code, history)
        found += [pattern for pattern in patterns if not _is_stated(pattern, found)]
    return sorted([*found, *written], key=lambda candidate: -candidate.score)


def _is_stated(pattern: Candidate, others: list[Candidate]) -> bool:
    """A comment already ties these files together, and says how."""
    paths = set(pattern.content.scope_paths)
    stated = (c.content for c in others if c.score >= pattern.score)
    return bool(paths) and any(
        paths <= {*content.scope_paths} and content.evidence[0].source == Source.COMMENT
        for content in stated
    )
