"""Whether the commit that a context came from has been undone."""

from collections.abc import Sequence

from ingestion.freshness.anchor import Anchor
from ingestion.freshness.tree_diff import TreeDiff, memoized
from ingestion.miners.reverts import LogEntry, find_reverts, log_entry


@memoized
def has_reverts(diff: TreeDiff) -> bool:
    return any(entry.is_revert for entry in diff.log)


def reverting_commit(commits: Sequence[str], anchor: Anchor, diff: TreeDiff) -> str:
    """The commit that undid one of `commits` since it was approved, or ""."""
    if not commits or not diff.has_changes:
        return anchor.reverted_by
    if not (has_reverts(diff) or anchor.reverted_by):
        return ""
    snapshot = diff.tree.snapshot
    later = diff.log
    if anchor.reverted_by and snapshot.git.resolve(anchor.first_commit):
        since = snapshot.history(since=anchor.first_commit, changes=False)
        later = list(map(log_entry, since))
    for commit in commits:
        source = LogEntry(commit, _subject(commit, diff))
        log = [other for other in later if not other.hash.startswith(commit)]
        reverted_by, redone = find_reverts([*log, source])
        if commit in reverted_by and reverted_by[commit] not in redone:
            return reverted_by[commit]
    return ""


@memoized
def _subject(commit: str, diff: TreeDiff) -> str:
    there = diff.tree.snapshot.at(commit)
    return "".join(c.subject for c in there.history(limit=1, changes=False)) if there else ""
