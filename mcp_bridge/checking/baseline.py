"""What a checkout held at one moment: a commit, and copies of what was not committed."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from contexts.checks.texts import ChangedFile
from ingestion.checks.merging import commits_being_merged
from ingestion.git.runner import decode_file, decode_text
from ingestion.git.uncommitted import head_commit, read_working_file, working_changes
from ingestion.git.worktree import Worktree
from mcp_bridge.checking.committed import committed_files
from mcp_bridge.checking.state import SessionStore
from mcp_bridge.hooks.working_files import committed_names, unignored_files

# Past this, uncommitted files are not copied, and patterns are not looked for in them.
MAX_COPIED_BYTES = 50_000_000
ABSENT, UNKNOWN = "absent", "unknown"
_OWN_COMMITS = ("commit:", "commit (amend)")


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

    def ignored(self, paths: Sequence[str]) -> set[str]:
        return {*paths} - {*unignored_files(self._worktree, *paths)} if paths else set()

    def files_meant(self, path: str, baseline: Baseline) -> list[str]:
        """The file itself or, for a folder that was removed or moved away, those that it held."""
        if self.exists(path):
            return [path]
        changed = self.paths_changed_since(baseline.commit) | baseline.uncommitted.keys()
        return sorted(file for file in changed if file.startswith(f"{path}/")) or [path]

    def _change(self, path: str, version: str, old_path: str | None) -> ChangedFile:
        before, now = partial(self.read, version), partial(self._read_now, path)
        return ChangedFile(path, before, now, old_path)

    def old_names(self, paths: Sequence[str]) -> dict[str, str]:
        return committed_names(self._worktree, paths)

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
        offsets = pairwise([0, *(place.start() for place in places)])
        starts = accumulate(now.count("\n", *between) for between in offsets)
        return {start + n + 1 for start in starts for n in range(wanted[:-1].count("\n") + 1)}

    def reflog_size(self) -> int:
        log = self._worktree.git_dir / "logs" / "HEAD"
        return log.stat().st_size if log.is_file() else 0

    def stashes(self) -> list[str]:
        return [new for _, new, _ in _entries(self._worktree.common_dir / "logs/refs/stash")]

    def brought_in(self, reflog_size: int, stashes: Sequence[str]) -> list[str]:
        """Commits whose lines git has put into the files since its logs were like that.

        They are the last pull or switch, a merge that is under way, and stashes that were popped.
        """
        moves = [
            new
            for old, new, action in _entries(self._worktree.git_dir / "logs/HEAD", reflog_size)
            if old != new and not action.startswith(_OWN_COMMITS)
        ]
        popped = set(stashes).difference(self.stashes())
        picked = commits_being_merged(self._worktree, "CHERRY_PICK_HEAD")
        return [*moves[-1:], *commits_being_merged(self._worktree), *picked, *popped]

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


def _entries(log: Path, start: int = 0) -> Iterator[tuple[str, str, str]]:
    """Of a reflog: the commit before, the one after, and what was done."""
    with suppress(FileNotFoundError), log.open("rb") as stream:
        stream.seek(start)
        yield from re.findall(r"(?m)^(\w+) (\w+) [^\t\n]*\t?(.*)", decode_text(stream.read()))
