"""Mark the stored commits that a later one undid."""

from ingestion.miners.reverts import LogEntry, find_reverts
from ingestion.models import History


def mark_reverted(history: History) -> None:
    rows = history.commits.order_by("-position").values_list(*LogEntry._fields)
    reverted_by = find_reverts([LogEntry(*row) for row in rows]).reverted_by
    marked = dict(history.commits.exclude(reverted_by="").values_list("hash", "reverted_by"))
    for hash_, _ in marked.items() ^ reverted_by.items():
        history.commits.filter(hash=hash_).update(reverted_by=reverted_by.get(hash_, ""))
