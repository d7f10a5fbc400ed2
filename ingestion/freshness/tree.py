"""The files of a commit or checkout, each version read and parsed once."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache
from posixpath import splitext

from contexts.scope import covers, is_glob
from ingestion.freshness.blocks import Blocks
from ingestion.freshness.parsed_file import ParsedFile, vocabulary
from ingestion.freshness.word_index import words_in
from ingestion.git import Snapshot
from ingestion.git.runner import decode_file

TREES_KEPT = 8
_FILES_KEPT = 200
_CHANGES_KEPT = 10_000
_LINES_KEPT = 30_000


class LineChanges:
    """The lines that an edit took out of a file and put in, without their indentation."""

    def __init__(self, old: Counter[str], new: Counter[str]) -> None:
        differing = {line for line, _ in old.items() ^ new.items()}
        self.added = {line for line in differing if new[line] > old[line]}
        self.removed = differing - self.added


class FileReader:
    """Reads and parses each version of a file once, for all the trees of one repository."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        # How to read what git does not have yet, by a made-up id.
        self.uncommitted: dict[str, Callable[[], bytes | None]] = {}
        self.text = lru_cache(_FILES_KEPT)(self._text)
        self.file = lru_cache(_FILES_KEPT)(self._file)
        self.line_changes = lru_cache(_CHANGES_KEPT)(self._line_changes)
        self.added_words = lru_cache(_CHANGES_KEPT)(self._added_words)
        self.blocks = lru_cache(_FILES_KEPT)(lambda blob: Blocks(self.text(blob) or ""))
        self._lines = lru_cache(_FILES_KEPT)(self._count_lines)
        self._words_in_line = lru_cache(_LINES_KEPT)(words_in)
        self.tree = lru_cache(TREES_KEPT)(self._tree)

    def _text(self, blob: str) -> str | None:
        """None if it is binary, too large or no longer in the repository."""
        if blob in self.uncommitted:
            content = self.uncommitted[blob]()
        else:
            content = self._snapshot.read_blob(blob)
        return None if content is None else decode_file(content)

    def _file(self, path: str, blob: str) -> ParsedFile | None:
        text = self.text(blob)
        return None if text is None else ParsedFile(path, blob, text, self._words_in_line)

    def _line_changes(self, old_blob: str, blob: str) -> LineChanges:
        return LineChanges(self._lines(old_blob), self._lines(blob))

    def _added_words(self, old_blob: str, blob: str) -> frozenset[str]:
        return vocabulary("\n".join(self.line_changes(old_blob, blob).added))

    def _count_lines(self, blob: str) -> Counter[str]:
        return Counter(map(str.strip, (self.text(blob) or "").split("\n")))

    def _tree(self, revision: str) -> "Tree | None":
        snapshot = self._snapshot.at(revision) if revision else None
        return Tree(snapshot, self) if snapshot else None


class Tree:
    """A commit's files or, with `files`, uncommitted work on top of it."""

    def __init__(
        self,
        snapshot: Snapshot,
        reader: FileReader | None = None,
        files: Mapping[str, str] | None = None,
    ) -> None:
        self.snapshot, self.commit = snapshot, snapshot.commit
        self.reader = reader or FileReader(snapshot)
        self._files = files

    def at(self, revision: str) -> "Tree | None":
        is_itself = revision == self.commit and self._files is None
        return self if is_itself else self.reader.tree(revision)

    @cached_property
    def files(self) -> Mapping[str, str]:
        """The blob of each path."""
        if self._files is not None:
            return self._files
        return {path: file.blob for path, file in self.snapshot.files.items()}

    def file(self, path: str) -> ParsedFile | None:
        return self.reader.file(path, self.files[path]) if path in self.files else None

    def has(self, scope: str) -> bool:
        return scope in self.files or self._paths.within(scope)

    def with_stem_of(self, path: str) -> list[str]:
        """The files of its folder that have its name, whatever their extension."""
        return self._by_stem.get(splitext(path)[0], [])

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        by_stem: dict[str, list[str]] = {}
        for path in self.files:
            by_stem.setdefault(splitext(path)[0], []).append(path)
        return by_stem

    @cached_property
    def _paths(self) -> "PathSet":
        return PathSet(self.files)


class PathSet:
    """Tells quickly whether a scope covers any of many paths."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._globs: dict[str, bool] = {}
        self._with_folders: set[str] = set()
        for path in map(_composed, paths):
            while path and path not in self._with_folders:
                self._with_folders.add(path)
                path = path.rpartition("/")[0]

    def within(self, scope: str) -> bool:
        if _composed(scope.rstrip("/")) in self._with_folders:
            return True
        if is_glob(scope) and scope not in self._globs:
            self._globs[scope] = any(covers(scope, path) for path in self._paths)
        return self._globs.get(scope, False)


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)
