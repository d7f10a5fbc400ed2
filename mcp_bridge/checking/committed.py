"""Files as they were committed. Starting git would take longer than all the rest of a hook."""

import sys
import threading
from functools import lru_cache

from ingestion.git.blobs import MAX_FILE_BYTES, BlobReader
from ingestion.git.runner import decode_file
from ingestion.git.worktree import Worktree

# On Windows, a running git keeps others from deleting its packs and its folder.
_RUNNING_SECONDS = 1 if sys.platform == "win32" else 600
_REMEMBERED_CHARACTERS = 10_000_000


class CommittedFiles:
    """Keeps one git running for a while, and remembers what it gave."""

    def __init__(self, worktree: Worktree) -> None:
        self._blobs, self._lock = BlobReader(worktree.git), threading.Lock()
        self._texts: dict[str, str | None] = {}
        self._timer: threading.Timer | None = None

    def text(self, version: str) -> str | None:
        """`version` is `commit:path`. What git lacks was not there, and so is empty."""
        if "\n" in version:  # It would end the request.
            return None
        with self._lock:
            if version in self._texts:
                return self._texts[version]
            if sum(len(text or "") for text in self._texts.values()) > _REMEMBERED_CHARACTERS:
                self._texts.clear()
            if self._timer is None:
                self._timer = threading.Timer(_RUNNING_SECONDS, self._close)
                self._timer.daemon = True
                self._timer.start()
            content = self._blobs.read([version], MAX_FILE_BYTES)[0]
            return self._texts.setdefault(version, decode_file(content or b""))

    def _close(self) -> None:
        with self._lock:
            self._blobs.close()
            self._timer = None


def committed_files(worktree: Worktree) -> CommittedFiles:
    # A checkout that is made anew in the same place is out of the running git's sight.
    made = (worktree.common_dir / "config").stat().st_ctime_ns
    return _committed_files(worktree, made, worktree.root.stat().st_ino)


@lru_cache(maxsize=4)
def _committed_files(worktree: Worktree, *identity: int) -> CommittedFiles:
    return CommittedFiles(worktree)
