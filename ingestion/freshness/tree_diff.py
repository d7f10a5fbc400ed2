"""What changed between an earlier commit and a tree."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from ingestion.freshness.parsed_file import ParsedFile, vocabulary
from ingestion.freshness.tree import PathSet, Tree
from ingestion.git import Change, Commit

MAX_COMMITS = 20_000
# How many changed files are searched for code that has left its place.
MAX_SEARCHED = 5_000


class TreeDiff:
    """From commit `since` to `tree`. Without `since`, only what can be seen in `tree` is known."""

    def __init__(
        self, tree: Tree, since: str | None, changes: Sequence[Change] | None = None
    ) -> None:
        self.tree, self.since = tree, since
        self._changes = changes
        self._vocabularies: dict[str, frozenset[str]] = {}
        # Answers that many contexts share, such as where one file went.
        self.memo: dict[object, list[str]] = {}

    @classmethod
    def to(cls, tree: Tree, since: str) -> "TreeDiff":
        return cls(tree, since if tree.at(since) else None)

    @cached_property
    def changes(self) -> dict[str, Change]:
        """By each file's name afterwards, or the name that a deleted file had."""
        changes = self._changes
        if changes is None:
            since = self.since
            changes = self.tree.snapshot.changes_since(since) if since and self.has_changes else []
        return {change.path: change for change in changes}

    @property
    def has_changes(self) -> bool:
        return self.since != self.tree.commit or bool(self._changes)

    @cached_property
    def commits(self) -> list[Commit]:
        """Newest first."""
        if self.since in (None, self.tree.commit):
            return []
        return list(self.tree.snapshot.history(since=self.since, limit=MAX_COMMITS))

    @cached_property
    def removed(self) -> dict[str, Change]:
        """Deleted and renamed files, by the name that they had."""
        changes = self.changes.values()
        return {c.old_path or c.path: c for c in changes if c.old_path or not c.blob}

    def touches(self, scope: str) -> bool:
        return self.since is None or self._touched.within(scope)

    def removes(self, scope: str) -> bool:
        return self._removed.within(scope)

    @cached_property
    def _touched(self) -> PathSet:
        return PathSet(self.changes.keys() | self.removed.keys())

    @cached_property
    def _removed(self) -> PathSet:
        return PathSet(self.removed)

    @cached_property
    def history(self) -> dict[str, list[tuple[Commit, Change]]]:
        """What single commits did to each file, oldest first, by the name that it had."""
        history: dict[str, list[tuple[Commit, Change]]] = {}
        for commit in reversed(self.commits):
            for change in commit.changes:
                history.setdefault(change.old_path or change.path, []).append((commit, change))
        return history

    @cached_property
    def removals(self) -> list[tuple[str, str]]:
        """Each commit that deleted or renamed a file, and the name that it had. Newest first."""
        return [
            (commit.hash, change.old_path or change.path)
            for commit in self.commits
            for change in commit.changes
            if change.old_path or not change.blob
        ]

    def renames_of(self, path: str) -> list[Change]:
        """One file's renames in turn. Unlike a comparison of the two ends, it survives edits."""
        steps, seen = [], {path}
        while renames := [c for _, c in self.history.get(path, ()) if c.path not in seen]:
            steps.append(renames[-1])
            seen.add(path := renames[-1].path)
        return steps

    def blob_before(self, path: str) -> str:
        """Empty if there was no such file."""
        if change := self.removed.get(path):
            return change.old_blob
        if change := self.changes.get(path):
            return "" if change.old_path else change.old_blob
        return self.tree.files.get(path, "")

    def earlier(self, path: str) -> ParsedFile | None:
        """What the file that is now at `path` held before."""
        change = self.changes.get(path)
        if change is None:
            return self.tree.file(path) if self.since else None
        old_path = change.old_path or path
        return self.tree.reader.file(old_path, change.old_blob) if change.old_blob else None

    @cached_property
    def written(self) -> list[str]:
        """The files that are new or hold something new, new ones first."""
        if self.since is None:
            return list(islice(self.tree.files, MAX_SEARCHED))
        changes = [c for c in self.changes.values() if c.blob and c.blob != c.old_blob]
        return [c.path for c in sorted(changes, key=lambda c: bool(c.old_blob))[:MAX_SEARCHED]]

    def is_new(self, path: str) -> bool:
        return self.since is None or (path in self.changes and not self.blob_before(path))

    def written_with(self, words: frozenset[str], share: float) -> Iterator[ParsedFile]:
        """The written files that hold at least this share of the words, the fullest first."""
        counts = {path: len(words & self._vocabulary(path)) for path in self.written}
        enough = [path for path, count in counts.items() if count >= max(1, share * len(words))]
        for path in sorted(enough, key=lambda p: (-counts[p], len(self._vocabulary(p)))):
            if source := self.tree.file(path):
                yield source

    def _vocabulary(self, path: str) -> frozenset[str]:
        if path not in self._vocabularies:
            text = self.tree.reader.text(self.tree.files[path])
            self._vocabularies[path] = vocabulary(text or "")
        return self._vocabularies[path]
