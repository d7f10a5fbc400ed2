"""Whether the commit that a context came from has been undone."""

from collections.abc import Sequence

from ingestion.freshness.anchor import Anchor
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.miners.reverts import LogEntry, find_reverts, log_entry


def has_reverts(diff: TreeDiff) -> bool:
    """False if no commit of the diff can be one."""
    if "reverts" not in diff.memo:
        diff.memo["reverts"] = [c.hash for c in diff.commits if "revert" in c.message.lower()]
    return bool(diff.memo["reverts"])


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
    # Most commits that mention a revert are none, and a subject costs two git processes.
    if not any(other.is_revert for other in later):
        return ""
    for commit in commits:
        if (key := f"subject {commit}") not in diff.memo:
            there = snapshot.at(commit)
            history = there.history(limit=1, changes=False) if there else ()
            diff.memo[key] = [source.subject for source in history]
        source = LogEntry(commit, "".join(diff.memo[key]))
        log = [other for other in later if not other.hash.startswith(commit)]
        reverted_by, redone = find_reverts([*log, source])
        if commit in reverted_by and reverted_by[commit] not in redone:
            return reverted_by[commit]
    return ""
