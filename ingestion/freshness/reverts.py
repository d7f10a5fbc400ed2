"""Whether the commit that a context came from has been undone."""

from collections.abc import Sequence

from ingestion.freshness.anchor import Anchor
from ingestion.freshness.tree_diff import MAX_COMMITS, TreeDiff
from ingestion.git import Commit

# A subject with fewer words, such as "Fix tests", names many changes.
_DISTINCTIVE_SUBJECT = 3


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
    later = diff.commits
    if anchor.reverted_by and snapshot.git.resolve(anchor.first_commit):
        later = list(snapshot.history(since=anchor.first_commit, limit=MAX_COMMITS, changes=False))
    for commit in commits:
        if (key := f"subject {commit}") not in diff.memo:
            there = snapshot.at(commit)
            history = there.history(limit=1, changes=False) if there else ()
            diff.memo[key] = [source.subject for source in history]
        if revert := _find_revert(commit, "".join(diff.memo[key]), later):
            return revert
    return ""


def _find_revert(commit: str, subject: str, later: Sequence[Commit]) -> str:
    """Newest first, so a revert that was itself reverted is passed over."""
    from ingestion.miners.reverts import attempt, is_revert, reverted_hashes

    subject = attempt(subject)
    undone: set[str] = set()
    hashes = {other.hash[:7] for other in later}
    for other in later:
        if other.hash[:7] in undone:
            continue
        named = {hash_[:7] for hash_ in reverted_hashes(other)}
        undone |= named
        # A rebase or squash changes the hash that a revert names, and leaves the subject.
        same = len(subject.split()) >= _DISTINCTIVE_SUBJECT and attempt(other.subject) == subject
        if commit[:7] in named or (same and is_revert(other) and not named & hashes):
            return other.hash
        if same and not is_revert(other):
            break
    return ""
