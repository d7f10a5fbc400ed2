"""Whether the commit that a context came from has been undone."""

from collections.abc import Iterable, Sequence

from ingestion.freshness.anchor import Anchor
from ingestion.freshness.tree_diff import TreeDiff, memoized
from ingestion.git import Change
from ingestion.miners.reverts import LogEntry, find_reverts, log_entry

# Past these, comparing lines costs more than it saves.
_FILES_COMPARED = 30
_COMMITS_COMPARED = 200
_TELLING_LINE = 10


@memoized
def has_reverts(diff: TreeDiff) -> bool:
    return any(entry.is_revert for entry in diff.log)


def partly_undone(commits: Sequence[str], diff: TreeDiff) -> set[str]:
    """Those of these earlier commits that the diff may have taken lines from, or given any back."""
    if not commits or len(diff.changes) > _FILES_COMPARED or diff.removed:
        return set(commits)
    added, removed = _lines_of(diff.changes.values(), diff)
    undone = set(commits)
    for commit in diff.tree.snapshot.history(only=commits[:_COMMITS_COMPARED]):
        if len(commit.changes) <= _FILES_COMPARED and not log_entry(commit).is_revert:
            wrote, took_out = _lines_of(commit.changes, diff)
            if wrote.isdisjoint(removed) and took_out.isdisjoint(added):
                undone.discard(commit.hash)
    return undone


def _lines_of(changes: Iterable[Change], diff: TreeDiff) -> tuple[set[str], set[str]]:
    """Those added and those removed."""
    edits = [diff.tree.reader.line_changes(change.old_blob, change.blob) for change in changes]
    added = {line for edit in edits for line in edit.added if len(line) >= _TELLING_LINE}
    return added, {line for edit in edits for line in edit.removed if len(line) >= _TELLING_LINE}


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
