"""Compare a checkout's HEAD with the scanned commit. Requests share the cached results."""

import threading
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from contexts.models import Context, Freshness, Repository
from contexts.values import Content
from ingestion.freshness.parsed_file import vocabulary
from ingestion.freshness.paths import successors
from ingestion.freshness.tracker import AnchorTracker
from ingestion.freshness.tree import Tree
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.git import Git, Snapshot, find_worktree
from ingestion.repositories.identity import parse_address

_ANSWERS_KEPT = 10_000
# How many files that only the default branch has are compared with one that is asked about.
_FILES_COMPARED = 50


def branch_at(root: Path, head: str, repository: Repository) -> "Branch":
    from ingestion.repositories.sources import clone_path

    scanned_in = clone_path(repository) if parse_address(repository.source) else repository.source
    return _branch(root, head, repository.scanned_commit, str(scanned_in))


@lru_cache(maxsize=4)
def _branch(root: Path, head: str, scanned_commit: str, scanned_in: str) -> "Branch":
    # A checkout that has not fetched the scanned commit reads it from where it was scanned.
    other = find_worktree(scanned_in) if scanned_in else None
    env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(other.common_dir / "objects")} if other else {}
    return Branch(Tree(Snapshot(Git(root, env=env), head)), scanned_commit)


class Branch:
    def __init__(self, tree: Tree, scanned_commit: str) -> None:
        self._tree, self._scanned_commit = tree, scanned_commit
        self._lock = threading.Lock()
        self._placed: dict[tuple[int, int], tuple[Content | None, str]] = {}
        self._names: dict[str, list[str]] = {}

    def place(self, context: Context) -> tuple[Content | None, str]:
        """Its content here, or None if that is as stored, and its freshness here."""
        key = (context.pk, context.sequence)
        with self._lock:
            if key not in self._placed:
                _clear_if_full(self._placed)
                self._placed[key] = self._place(context)
            return self._placed[key]

    def other_names(self, path: str) -> list[str]:
        with self._lock:
            if path not in self._names:
                _clear_if_full(self._names)
                self._names[path] = sorted(self._other_names(path) - {path})
            return self._names[path]

    @cached_property
    def _diff(self) -> TreeDiff:
        return TreeDiff.to(self._tree, self._scanned_commit)

    def _place(self, context: Context) -> tuple[Content | None, str]:
        gone, diff = context.freshness == Freshness.GONE, self._diff
        if context.scope_symbols:
            differs = any(map(diff.touches, context.scope_paths or ["**"]))
        else:
            differs = any(diff.since is None or diff.removes(s) for s in context.scope_paths)
        if not (gone or differs):
            return None, context.freshness
        tracked = AnchorTracker(diff, [context]).follow(context)
        # A branch that differs from the default one is no sign that the knowledge is outdated.
        present = tracked.freshness in (Freshness.FRESH, Freshness.CHANGED)
        return tracked.content, context.freshness if present and not gone else tracked.freshness

    def _other_names(self, path: str) -> set[str]:
        diff = self._diff
        change = diff.changes.get(path)
        if change is None or not change.blob:
            return set()
        if change.old_path:
            return {change.old_path}
        return self._predecessors(path) | (self._by_history(path) if diff.is_new(path) else set())

    def _predecessors(self, path: str) -> set[str]:
        """Files of the default branch whose code is in this one, as before a split or a port."""
        diff, found = self._diff, set()
        here = diff.tree.file(path)
        words = vocabulary(here.text) if here else frozenset()
        missing = (change for change in diff.removed.values() if not change.old_path)
        for change in islice(missing, _FILES_COMPARED):
            theirs = vocabulary(diff.tree.reader.text(change.old_blob) or "")
            alike = 2 * len(theirs & words) > min(len(theirs), len(words))
            if alike and path in successors(change.path, change.old_blob, diff):
                found.add(change.path)
        return found

    def _by_history(self, path: str) -> set[str]:
        """The names that it had on this branch, and then on the default one until it went."""
        names = [path]
        for commit in self._diff.commits:
            names += [c.old_path for c in commit.changes if c.old_path and c.path == names[-1]]
        return {*names, *(step.path for step in self._upstream.renames_of(names[-1]))}

    @cached_property
    def _upstream(self) -> TreeDiff:
        scanned = self._tree.at(self._scanned_commit)
        assert scanned
        return TreeDiff(scanned, self._tree.commit)


def _clear_if_full(answers: dict) -> None:
    if len(answers) >= _ANSWERS_KEPT:
        answers.clear()
