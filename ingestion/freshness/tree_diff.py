"""What changed between an earlier commit and a tree."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, wraps
from itertools import islice
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ingestion.freshness.parsed_file import ParsedFile
from ingestion.freshness.tree import LineChanges, PathSet, Tree
from ingestion.git import Change, Commit
from ingestion.git.absent import unfetched_objects
from ingestion.miners.reverts import LogEntry, log_entry
from ingestion.syntax.grammars import grammar_for

if TYPE_CHECKING:
    from ingestion.scan_runs.run import ScanRun

# How many commits are read, unless a scan has read them already.
MAX_COMMITS = 20_000
# How many changed files are searched for code that has left its place.
MAX_SEARCHED = 5_000


Question = TypeVar("Question", bound=Callable[..., object])


def memoized(question: Question) -> Question:
    """For answers that many contexts share, such as where one file went. The diff comes last."""

    @wraps(question)
    def answer(*arguments: Any) -> object:
        memo, key = arguments[-1].memo, (question, *arguments[:-1])
        if key not in memo:
            memo[key] = question(*arguments)
        return memo[key]

    return cast(Question, answer)


class TreeDiff:
    """From commit `since` to `tree`. Without `since`, only what can be seen in `tree` is known."""

    def __init__(
        self, tree: Tree, since: str | None, changes: Sequence[Change] | None = None
    ) -> None:
        self.tree, self.since = tree, since
        self._changes = changes
        self.memo: dict[object, Any] = {}

    @classmethod
    def to(cls, tree: Tree, since: str) -> "TreeDiff":
        return cls(tree, since if tree.at(since) else None)

    @classmethod
    def of_scan(cls, run: "ScanRun") -> "TreeDiff":
        diff = cls(Tree(run.snapshot), run.previous, run.changes)
        if not run.full:
            diff.commits = list(run.commits())
        return diff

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

    def steps(self) -> Iterator["TreeDiff"]:
        """One diff for each of the branch's own commits. Each is valid until the next is taken."""
        if not self.branch_commits:
            yield self
            return
        tree, files, since = self.tree, dict(self.tree.files), self.since or ""
        for change in self.changes.values():
            files.pop(change.path, None)
        files |= {c.old_path or c.path: c.old_blob for c in self.changes.values() if c.old_blob}
        unstepped = {commit.hash: (n, commit) for n, commit in enumerate(self.commits)}
        for commit in self.branch_commits:
            snapshot, changes = tree.snapshot.at_hash(commit.hash), commit.changes
            if commit.changes_omitted or commit.parents[0] != since:
                changes = tuple(snapshot.changes_since(since))
            for change in changes:
                files.pop(change.old_path or change.path, None)
            files |= {change.path: change.blob for change in changes if change.blob}
            step = TreeDiff(Tree(snapshot, tree.reader, files), since, changes)
            step.commits = _take_ancestors(commit.hash, unstepped)
            yield step
            since = commit.hash

    @cached_property
    def branch_commits(self) -> list[Commit]:
        """The first-parent line that leads on from `since`, oldest first.

        Empty if the diff has to be taken whole: it is one commit, history was rewritten, or a
        partial clone lacks the versions in between.
        """
        snapshot = self.tree.snapshot
        if not self.commits[1:] or (snapshot.partial and self._lacks_code()):
            return []
        later = {self.since}
        for commit in reversed(self.commits):
            if not later.isdisjoint(commit.parents):
                later.add(commit.hash)
        line: Iterable[Commit] = self.commits
        if any(commit.parents[1:] for commit in self.commits):
            line = snapshot.history(since=self.since, first_parent=True)
        return [commit for commit in line if commit.hash in later][::-1]

    def _lacks_code(self) -> bool:
        if any(commit.boundary for commit in self.commits):
            return True
        unfetched = unfetched_objects(self.tree.snapshot, self.since or "")
        changes = (change for commit in self.commits for change in commit.changes)
        return any(change.blob in unfetched and grammar_for(change.path) for change in changes)

    @cached_property
    def log(self) -> list[LogEntry]:
        return list(map(log_entry, self.commits))

    def from_baseline(self, commit: str) -> "TreeDiff":
        if self.since in (None, commit):
            return self
        return _baseline_diff(commit, self)

    @cached_property
    def missing(self) -> set[str]:
        """The written files whose content a partial clone does not have."""
        files = self.tree.snapshot.files
        return {path for path in self.written if path in files and files[path].size is None}

    @cached_property
    def overwritten(self) -> dict[str, Change]:
        """Files that still exist, but whose exact content is now in another file."""
        written = {change.blob for change in self.changes.values()}
        changed = (c for c in self.changes.values() if c.status == "M" and c.blob != c.old_blob)
        return {c.path: c for c in changed if c.old_blob and c.old_blob in written}

    @cached_property
    def removed(self) -> dict[str, Change]:
        """Deleted and renamed files, by the name that they had."""
        changes = self.changes.values()
        return {c.old_path or c.path: c for c in changes if c.old_path or not c.blob}

    @cached_property
    def paths(self) -> set[str]:
        """Every name that it concerns, old and new."""
        return self.changes.keys() | self.removed.keys()

    def touches(self, scope: str) -> bool:
        return self.since is None or self._touched.within(scope)

    def removes(self, scope: str) -> bool:
        return self._removed.within(scope)

    @cached_property
    def _touched(self) -> PathSet:
        return PathSet(self.paths)

    @cached_property
    def _removed(self) -> PathSet:
        return PathSet(self.removed.keys() | self.overwritten.keys())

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

    @cached_property
    def new_by_stem(self) -> dict[str, list[str]]:
        """The new files, however many, by their name without its folder and extension."""
        by_stem: dict[str, list[str]] = {}
        for path in filter(self.is_new, self.changes if self.since else self.tree.files):
            by_stem.setdefault(PurePosixPath(path).stem, []).append(path)
        return by_stem

    def is_new(self, path: str) -> bool:
        return self.since is None or (path in self.changes and not self.blob_before(path))

    def line_changes(self, path: str) -> LineChanges:
        return self.tree.reader.line_changes(*self.blobs_of(path))

    @cached_property
    def added_words(self) -> dict[str, frozenset[str]]:
        """The vocabulary of the lines that each written file gained."""
        return {path: self.tree.reader.added_words(*self.blobs_of(path)) for path in self.written}

    @cached_property
    def all_added_words(self) -> frozenset[str]:
        return frozenset().union(*self.added_words.values())

    def gaining(self, words: frozenset[str], share: float) -> list[str]:
        """The files whose new lines hold at least this share of the words, the fullest first."""
        least = max(1, share * len(words))
        if len(words & self.all_added_words) < least:
            return []
        ranked = ((-len(words & new), len(new), path) for path, new in self.added_words.items())
        return [path for count, _, path in sorted(ranked) if -count >= least]

    def written_with(
        self, words: frozenset[str], share: float, origin: str
    ) -> Iterator[ParsedFile]:
        """As `gaining`, parsed, for code that comes from the file `origin`."""
        paths = (path for path in self.gaining(words, share) if may_move_to(path, origin))
        return filter(None, map(self.tree.file, paths))

    def blobs_of(self, path: str) -> tuple[str, str]:
        change = self.changes.get(path)
        return change.old_blob if change else "", self.tree.files.get(path, "")


@memoized
def _baseline_diff(baseline: str, latest: TreeDiff) -> "BaselineDiff":
    return BaselineDiff(latest, baseline)


def may_move_to(path: str, origin: str) -> bool:
    """A bundle or a vendored library holds copies of code, and is not where that went."""
    from ingestion.miners.files import is_teams_own

    return is_teams_own(path) or not is_teams_own(origin)


def _take_ancestors(tip: str, commits: dict[str, tuple[int, Commit]]) -> list[Commit]:
    """Remove a commit and its ancestors from these numbered ones, and return them in order."""
    taken, waiting = [], [tip]
    while waiting:
        if entry := commits.pop(waiting.pop(), None):
            taken.append(entry)
            waiting += entry[1].parents
    return [commit for _, commit in sorted(taken)]


class BaselineDiff(TreeDiff):
    """From the commit at which a context was approved, to find copies made before a deletion."""

    def __init__(self, latest: TreeDiff, baseline: str) -> None:
        super().__init__(latest.tree, baseline)
        self._latest = latest
        self.commits = []

    @cached_property
    def changes(self) -> dict[str, Change]:
        snapshot, files = self.tree.snapshot, self.tree.files
        if not snapshot.git.is_ancestor(self.since or "", snapshot.commit):
            return self._latest.changes
        committed = snapshot.changes_since(self.since or "")
        # The latest diff may also hold what is not committed.
        current = {c.path: c for c in committed if files.get(c.path, "") == c.blob}
        return self._latest.changes | current
