"""What each step of one scan is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from contexts.content import clean_text, shorten
from contexts.models import Repository
from ingestion.git import Change, Commit, Snapshot
from ingestion.git.history import MAX_CHANGES, MAX_MESSAGE_BYTES

MAX_NOTICES = 30


@dataclass
class ScanRun:
    repository: Repository
    snapshot: Snapshot
    # The last scanned commit. None on a first scan, or if the repository no longer has it.
    previous: str | None
    # Read everything: a first scan, one asked for in full, or one after history was rewritten.
    full: bool
    # Takes how much of the current step is done, and its total.
    progress: Callable[[int, int], None] = lambda done, total: None
    notices: list[str] = field(default_factory=list)
    added: int = 0
    withdrawn: int = 0

    @property
    def unchanged(self) -> bool:
        """Nothing new to read. A step should then stay away from git unless it has work waiting."""
        return not self.full and self.previous == self.snapshot.commit

    @cached_property
    def changes(self) -> list[Change]:
        """The files that differ from `previous`; none without one."""
        if self.previous in (None, self.snapshot.commit):
            return []
        return self.snapshot.changes_since(self.previous)

    def commits(self) -> Iterator[Commit]:
        """Newest first: all of them in a full scan, otherwise those since `previous`."""
        return iter(self._commits)

    @cached_property
    def _commits(self) -> list[Commit]:
        """One `git log`, shared by every step."""
        if self.unchanged:
            return []
        commits = list(self.snapshot.history(since=None if self.full else self.previous))
        for commit in commits:
            self._notice_limits(commit)
        return commits

    def notice(self, text: str) -> None:
        """Report something that was skipped or cut."""
        text = shorten(clean_text(text), 500)
        if text not in self.notices and len(self.notices) < MAX_NOTICES:
            self.notices.append(text)

    def _notice_limits(self, commit: Commit) -> None:
        if commit.message_cut:
            limit = MAX_MESSAGE_BYTES // 1000
            self.notice(f"The message of commit {commit.hash[:10]} was cut at {limit} KB.")
        if commit.changes_omitted:
            files = MAX_CHANGES + commit.changes_omitted
            self.notice(
                f"Commit {commit.hash[:10]} touches {files:,} files; "
                f"only the first {MAX_CHANGES:,} are linked to it."
            )
