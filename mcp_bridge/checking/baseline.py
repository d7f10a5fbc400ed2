"""What a checkout held at one moment: a commit, and copies of what was not committed."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

from contexts.checks.texts import ChangedFile, Text
from ingestion.git.blobs import MAX_FILE_BYTES, BlobReader
from ingestion.git.uncommitted import head_commit, read_working_file, working_changes
from ingestion.git.worktree import Worktree
from mcp_bridge.checking.state import SessionStore

# Past this, uncommitted files are not copied, and patterns are not looked for in them.
MAX_COPIED_BYTES = 50_000_000
ABSENT, UNKNOWN = "absent", "unknown"
_OWN_COMMITS = (b"commit:", b"commit (amend)")
# By `commit:path`. Each violation reads the old version of every edited file, which never changes.
_committed: dict[str, bytes] = {}
_REMEMBERED_BYTES = 10_000_000


class Baseline(NamedTuple):
    commit: str
    # For each file that differed from the commit: the name of its copy, ABSENT or UNKNOWN.
    uncommitted: dict[str, str]

    def version_of(self, path: str) -> str:
        return self.uncommitted.get(path) or f"{self.commit}:{path}"


class Checkout:
    """Reads a checkout's files, as they are and as they were."""

    def __init__(self, worktree: Worktree, store: SessionStore) -> None:
        self._worktree, self._store = worktree, store
        self._blobs = BlobReader(worktree.git)
        self.read = cache(self._read_version)

    def close(self) -> None:
        self._blobs.close()

    def baseline(self, is_wanted: Callable[[str], object], edited: Iterable[str]) -> Baseline:
        """Files that were `edited` already are taken as they were committed."""
        commit = head_commit(self._worktree) or ""
        uncommitted, room = {}, MAX_COPIED_BYTES
        for path in sorted(self.paths_changed_since(commit) - set(edited)):
            uncommitted[path] = UNKNOWN if self.exists(path) else ABSENT
            is_due = uncommitted[path] == UNKNOWN and room > 0 and is_wanted(path)
            if is_due and (content := self._read_now(path)) is not None:
                uncommitted[path] = self._store.keep_copy(content)
                room -= len(content)
        return Baseline(commit, uncommitted)

    def paths_changed_since(self, commit: str) -> set[str]:
        """It may list a file that was only saved again. It lists none that git ignores."""
        changes = working_changes(self._worktree, commit, "--no-renames") if commit else []
        return {change.path for change in changes}

    def files_meant(self, path: str, baseline: Baseline) -> list[str]:
        """The file itself or, for a folder that was removed or moved away, those that it held."""
        if self.exists(path):
            return [path]
        changed = self.paths_changed_since(baseline.commit) | baseline.uncommitted.keys()
        return sorted(file for file in changed if file.startswith(f"{path}/")) or [path]

    def change(self, path: str, version: str) -> ChangedFile:
        return ChangedFile(path, partial(self.read, version), partial(self._read_now, path))

    def differs(self, path: str, version: str) -> bool:
        if version == UNKNOWN:
            return False
        before, now = self.read(version), self._read_now(path)
        if before is None or now is None or not (before or now):
            return (version == ABSENT and self.exists(path)) or ":" in version
        return Text(before).content != Text(now).content

    def lines_holding(self, path: str, text: str) -> set[int]:
        """The lines, from 1, of each place where the file has this text."""
        now, wanted = Text(self._read_now(path) or b""), Text(text.encode(errors="replace"))
        places = re.finditer(re.escape(wanted.content), now.content) if text.strip() else ()
        spans = (range(now.line_at(p.start()), now.line_at(p.end() - 1) + 1) for p in places)
        return {line + 1 for span in spans for line in span}

    def reflog_size(self) -> int:
        log = self._worktree.git_dir / "logs" / "HEAD"
        return log.stat().st_size if log.is_file() else 0

    def commit_brought_in(self, reflog_size: int) -> str:
        """Where the last pull, merge or switch since then left HEAD. Empty if there was none."""
        if self.reflog_size() <= reflog_size:
            return ""
        with (self._worktree.git_dir / "logs" / "HEAD").open("rb") as log:
            log.seek(reflog_size)
            entries = [line.partition(b"\t") for line in log]
        moves = (e.split()[:2] for e, _, action in entries if not action.startswith(_OWN_COMMITS))
        return next(reversed([m[1].decode() for m in moves if m[1:] and m[0] != m[1]]), "")

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._worktree.root / path)

    def _read_now(self, path: str) -> bytes | None:
        return read_working_file(self._worktree.root, path) if self.exists(path) else b""

    def _read_version(self, version: str) -> bytes | None:
        if ":" not in version:
            return b"" if version == ABSENT else self._store.copy(version)
        if "\n" in version:  # It would end the request.
            return None
        if (content := _committed.get(version)) is None:
            # What git lacks was not there.
            content = self._blobs.read([version], MAX_FILE_BYTES)[0] or b""
            if sum(map(len, list(_committed.values()))) > _REMEMBERED_BYTES:
                _committed.clear()
            if content:
                _committed[version] = content
        return content
