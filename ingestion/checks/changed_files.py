"""git's changes, in the form that checks are evaluated on."""

from collections.abc import Callable, Iterable
from functools import partial

from contexts.checks.texts import ChangedFile
from ingestion.git import Change


def changed_files(
    changes: Iterable[Change], read_blob: Callable[[str], bytes | None]
) -> list[ChangedFile]:
    def read(blob: str) -> bytes | None:
        return read_blob(blob) if blob else b""

    return [
        ChangedFile(c.path, partial(read, c.old_blob), partial(read, c.blob), c.old_path)
        for c in changes
    ]
