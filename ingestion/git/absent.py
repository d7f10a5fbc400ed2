"""What is not among a snapshot's files: deleted files and unfetched content."""

from ingestion.git.runner import decode_path
from ingestion.git.snapshot import Snapshot


def unfetched_objects(snapshot: Snapshot, since: str) -> set[str]:
    """Those of the commits after `since` that a partial clone lacks."""
    options = ["--objects", "--quiet", "--missing=print"]
    listing = snapshot.git.text("rev-list", *options, snapshot.commit, f"^{since}", "--")
    return {line.removeprefix("?") for line in listing.split()}


def deletions(snapshot: Snapshot, limit: int) -> dict[str, str]:
    """The latest commit that removed each file, latest first, from up to `limit` such commits."""
    options = ["-z", "--format=%H", "--raw", "--no-renames", "--diff-filter=D", "--no-notes"]
    records = snapshot.git.records("log", *options, f"--max-count={limit}", snapshot.commit, "--")
    removed: dict[str, str] = {}
    commit = ""
    for record in records:
        if record.startswith((b":", b"\n:")):
            removed.setdefault(decode_path(next(records)), commit)
        else:
            commit = record.decode()
    return removed
