"""Bring a stored history up to a snapshot, reading only the commits that it lacks."""

import hashlib
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Max

from ingestion.git import Commit, Snapshot
from ingestion.history import tables
from ingestion.history.rows import ChangeRow, CommitRow, RowMaker, Rows
from ingestion.miners.reverts import LogEntry, find_reverts
from ingestion.models import FileChange, History, StoredCommit
from proposals.erased_text import Scrubber

if TYPE_CHECKING:
    from ingestion.scan_runs.run import ScanRun

_LARGE_LOAD = 1_000


@dataclass
class _Update:
    # None: every stored commit goes.
    dropped: list[str] | None
    # Newest first.
    added: list[Rows]
    # Each commit's author, if the .mailmap has changed.
    authors: dict[str, str] = field(default_factory=dict)


# The commits that are not reachable from the one given, newest first.
Log = Callable[[str | None], Iterable[Commit]]


def record_history(run: "ScanRun") -> None:
    """A scan's step. It keeps its own bookmark, and shares the scan's log if they agree."""
    repository, snapshot = run.repository, run.snapshot
    history, _ = History.objects.get_or_create(
        organization_id=repository.organization_id, repository=repository
    )

    def log(since: str | None) -> Iterable[Commit]:
        shared = since == (None if run.full else run.previous)
        return run.commits() if shared else snapshot.history(since=since)

    if not (run.unchanged and history.tip == snapshot.commit):
        update_history(history, snapshot, log, full=run.full)


def update_history(history: History, snapshot: Snapshot, log: Log, *, full: bool = False) -> None:
    tip, boundary, mailmap = state = state_of(snapshot)
    while full or (history.tip, history.boundary, history.mailmap) != state:
        afresh = full or history.boundary != boundary
        update = _read_update(history, snapshot, log, afresh, history.mailmap != mailmap)
        with transaction.atomic():
            # Git ran outside the lock, so another process may have written meanwhile.
            unchanged = History.objects.filter(pk=history.pk, version=history.version)
            version = uuid.uuid4().hex
            if unchanged.update(tip=tip, boundary=boundary, mailmap=mailmap, version=version):
                _write(history, update)
                full = False
        history.refresh_from_db()
        if len(update.added) > _LARGE_LOAD:
            tables.refresh_statistics()
        if history.version == version:
            return


def copy_history(source: History, history: History) -> None:
    """Fill an empty history from a related one, which is quicker than reading git."""
    with transaction.atomic():
        locked = History.objects.select_for_update().filter(pk=source.pk)
        state = locked.values("tip", "boundary", "mailmap").first()
        empty = History.objects.filter(pk=history.pk, version="")
        if state and empty.update(**state, version=uuid.uuid4().hex):
            tables.copy_rows(source, history)
    history.refresh_from_db()


def state_of(snapshot: Snapshot) -> tuple[str, str, str]:
    """The tip, boundary and mailmap that a history of this snapshot has."""
    boundary = _digest(" ".join(sorted(snapshot.boundaries)).encode()) if snapshot.shallow else ""
    # Git reads both the committed file and the one in the working tree.
    committed = snapshot.git.run("ls-tree", "--full-tree", snapshot.commit, "--", ".mailmap")
    file = snapshot.git.path / ".mailmap"
    working = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
    return snapshot.commit, boundary, _digest(committed + working)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _read_update(
    history: History, snapshot: Snapshot, log: Log, afresh: bool, renamed: bool
) -> _Update:
    maker = RowMaker(Scrubber.of_history(history.organization_id, history.repository_id))
    if afresh or not history.tip or not snapshot.git.resolve(history.tip):
        return _Update(None, list(map(maker.rows, log(None))))
    dropped = snapshot.git.text("rev-list", history.tip, f"^{snapshot.commit}", "--").split()
    update = _Update(dropped, list(map(maker.rows, log(history.tip))))
    if renamed:
        update.authors = {c.hash: maker.author(c) for c in snapshot.history(changes=False)}
    return update


def _write(history: History, update: _Update) -> None:
    reverts_changed = any(rows.commit.is_revert for rows in update.added)
    if update.dropped is None:
        history.changes.all().delete()
        history.commits.all().delete()
    else:
        reverts_changed |= _drop(history, update.dropped)
    # Skewed clocks can make git list a commit as new that an earlier tip already had.
    known = set() if update.dropped is None else _stored(history, update.added)
    added = [rows for rows in reversed(update.added) if rows.commit.hash not in known]
    first = (history.commits.aggregate(last=Max("position"))["last"] or 0) + 1
    key = ("history_id", "position")
    tables.insert(
        StoredCommit,
        key + CommitRow._fields,
        ((history.pk, at, *rows.commit) for at, rows in enumerate(added, first)),
    )
    tables.insert(
        FileChange,
        key + ChangeRow._fields,
        ((history.pk, at, *row) for at, rows in enumerate(added, first) for row in rows.changes),
    )
    if update.authors:
        _rename_authors(history, update.authors)
    if reverts_changed:
        _mark_reverted(history)


def _mark_reverted(history: History) -> None:
    """Mark the stored commits that a later one undid."""
    rows = history.commits.order_by("-position").values_list(*LogEntry._fields)
    reverted_by = find_reverts([LogEntry(*row) for row in rows]).reverted_by
    marked = dict(history.commits.exclude(reverted_by="").values_list("hash", "reverted_by"))
    for hash_, _ in marked.items() ^ reverted_by.items():
        history.commits.filter(hash=hash_).update(reverted_by=reverted_by.get(hash_, ""))


def _stored(history: History, added: list[Rows]) -> set[str]:
    hashes = history.commits.values_list("hash", flat=True)
    batches = tables.in_batches([rows.commit.hash for rows in added])
    return {found for batch in batches for found in hashes.filter(hash__in=batch)}


def _drop(history: History, hashes: list[str]) -> bool:
    """Whether a revert was among them."""
    had_revert = False
    for batch in tables.in_batches(hashes):
        commits = history.commits.filter(hash__in=batch)
        had_revert |= commits.filter(is_revert=True).exists()
        history.changes.filter(position__in=commits.values("position")).delete()
        commits.delete()
    return had_revert


def _rename_authors(history: History, authors: dict[str, str]) -> None:
    renamed: dict[str, list[str]] = {}
    for commit, author in history.commits.values_list("hash", "author"):
        if authors.get(commit, author) != author:
            renamed.setdefault(authors[commit], []).append(commit)
    for author, hashes in renamed.items():
        for batch in tables.in_batches(hashes):
            history.commits.filter(hash__in=batch).update(author=author)
