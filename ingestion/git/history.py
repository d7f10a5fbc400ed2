"""Commits, parsed from one streamed `git log`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from ingestion.git.changes import Change, read_change
from ingestion.git.runner import decode_text

MAX_MESSAGE_BYTES = 64_000
MAX_CHANGES = 200_000

_FIELDS = ("%H", "%P", "%aN", "%aE", "%aI", "%ct", "%B")
LOG_FORMAT = "--format=" + "%x00".join(_FIELDS)
_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(slots=True)
class Commit:
    hash: str
    parents: tuple[str, ...]
    author: str
    email: str
    # When it was written, in the author's time zone.
    date: datetime
    # When it was committed, in seconds since the epoch.
    committed: int
    subject: str
    body: str
    # Empty for a merge and for a boundary commit.
    changes: tuple[Change, ...] = ()
    # Its changes are unknown: a shallow clone lacks its parents, or a partial one their trees.
    boundary: bool = False
    # What the limits above left out.
    message_cut: bool = False
    changes_omitted: int = 0

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n{self.body}" if self.body else self.subject


def read_commits(records: Iterator[bytes], boundaries: Collection[str]) -> Iterator[Commit]:
    record = next(records, None)
    while record is not None:
        commit = _read_header(record, *islice(records, len(_FIELDS) - 1))
        changes: list[Change] = []
        while (record := next(records, None)) and record.startswith((b":", b"\n:")):
            change = read_change(record, records)
            if len(changes) < MAX_CHANGES:
                changes.append(change)
            else:
                commit.changes_omitted += 1
        if commit.hash in boundaries:
            commit.boundary, commit.changes_omitted = True, 0
        else:
            commit.changes = tuple(changes)
        yield commit


def _read_header(*fields: bytes) -> Commit:
    hash_, parents, author, email, date, committed, message = fields
    text = decode_text(message[:MAX_MESSAGE_BYTES]).replace("\r\n", "\n").strip()
    subject, _, body = text.partition("\n")
    try:
        written = datetime.fromisoformat(date.decode())
    except ValueError:  # Imported histories hold impossible dates and time zones.
        written = _EPOCH
    return Commit(
        hash=hash_.decode(),
        parents=tuple(parents.decode().split()),
        author=decode_text(author),
        email=decode_text(email),
        date=written,
        committed=int(committed or 0),
        subject=subject.strip(),
        body=body.strip("\n"),
        message_cut=len(message) > MAX_MESSAGE_BYTES,
    )
