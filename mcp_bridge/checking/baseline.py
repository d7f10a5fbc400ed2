"""What a checkout held at one moment: a commit, and copies of what was not committed."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

from contexts.checks.texts import ChangedFile
from ingestion.git.runner import decode_file
from ingestion.git.uncommitted import head_commit, read_working_file, working_changes
from ingestion.git.worktree import Worktree
from mcp_bridge.checking.committed import committed_files
from mcp_bridge.checking.state import SessionStore

# Past this, uncommitted files are not copied, and patterns are not looked for in them.
MAX_COPIED_BYTES = 50_000_000
ABSENT, UNKNOWN = "absent", "unknown"
_OWN_COMMITS = (b"commit:", b"commit (amend)")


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
        self.read, self._read_now = cache(self._read_version), cache(self._read_text)
        self.change, self._committed = cache(self._change), committed_files(worktree)

    def baseline(self, is_wanted: Callable[[str], object], edited: Iterable[str]) -> Baseline:
        """Files that were `edited` already are taken as they were committed."""
        commit = head_commit(self._worktree) or ""
        uncommitted, room = {}, MAX_COPIED_BYTES
        for path in sorted(self.paths_changed_since(commit) - set(edited)):
            uncommitted[path] = UNKNOWN if self.exists(path) else ABSENT
            is_due = uncommitted[path] == UNKNOWN and room > 0 and is_wanted(path)
            if is_due and (content := self._read_file(path)) is not None:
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

    def _change(self, path: str, version: str) -> ChangedFile:
        return ChangedFile(path, partial(self.read, version), partial(self._read_now, path))

    def differs(self, path: str, version: str) -> bool:
        if version == UNKNOWN:
            return False
        before, now = self.read(version), self._read_now(path)
        if before is None or now is None or not (before or now):
            return (version == ABSENT and self.exists(path)) or ":" in version
        return before != now

    def lines_holding(self, path: str, text: str) -> set[int]:
        """The lines, from 1, of each place where the file has this text."""
        now, wanted = self._read_now(path) or "", text.replace("\r\n", "\n")
        places = re.finditer(re.escape(wanted), now) if text.strip() else ()
        starts = (now.count("\n", 0, place.start()) + 1 for place in places)
        return {start + n for start in starts for n in range(wanted[:-1].count("\n") + 1)}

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

    def _read_file(self, path: str) -> bytes | None:
        return read_working_file(self._worktree.root, path) if self.exists(path) else b""

    def _read_text(self, path: str) -> str | None:
        return None if (content := self._read_file(path)) is None else decode_file(content)

    def _read_version(self, version: str) -> str | None:
        if ":" in version:
            return self._committed.text(version)
        content = b"" if version == ABSENT else self._store.copy(version)
        return None if content is None else decode_file(content)
