"""Tell from a commit's lines alone which contexts it may concern, so that the rest skip it."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from ingestion.freshness.anchor import FOUND, Part, State, quoted_passages
from ingestion.freshness.parsed_file import fold, last_word, vocabulary
from ingestion.freshness.tracking import Tracked, paths_without_symbols
from ingestion.freshness.tree import FileReader
from ingestion.freshness.tree_diff import TreeDiff

# The share of its words that a commit must write to bring back what was lost.
_RESTORED = 0.6
# Smaller edits move nothing. They are measured from the approved version once, at the end.
_EDITED = 0.3


class Edits:
    """The lines that one commit took out and put in."""

    def __init__(self, diff: TreeDiff) -> None:
        self.diff = diff
        self.paths = diff.changes.keys() | diff.removed.keys()
        self._removed: dict[str, set[str]] = {}

    def removed_from(self, path: str) -> set[str]:
        if path not in self._removed:
            old, new = self._lines(self.diff.blob_before(path)), self._lines_now(path)
            self._removed[path] = set(old - new)
        return self._removed[path]

    @cached_property
    def words(self) -> list[frozenset[str]]:
        """Those of each file's added lines."""
        changes = (self.diff.changes[path] for path in self.diff.written)
        added = (self._lines(change.blob) - self._lines(change.old_blob) for change in changes)
        return [vocabulary("\n".join(lines)) for lines in added]

    def _lines_now(self, path: str) -> Counter[str]:
        return self._lines(self.diff.tree.files.get(path, ""))

    def _lines(self, blob: str) -> Counter[str]:
        return self.diff.tree.reader.lines(blob) if blob else Counter()


class Watch:
    """What a commit must do to move, alter or restore a part of one context."""

    def __init__(self, tracked: Tracked, reader: FileReader) -> None:
        anchor, self._reader = tracked.anchor, reader
        quotes = (evidence.quote or "" for evidence in quoted_passages(tracked.content))
        self._quotes = dict(zip(anchor.passages, quotes, strict=True))
        self._found = [part for part in anchor.symbols + anchor.passages if part.state in FOUND]
        self._unfound = [p for p in anchor.symbols + anchor.passages if p.state not in FOUND]
        self._files = {part.path for part in anchor.parts}
        whole = paths_without_symbols(anchor)
        self._whole = {part.path for part in whole}
        self._folders = [part.name for part in anchor.paths if not part.path]
        self._lacks_path = any(part.state != State.PRESENT for part in whole)

    def notices(self, edits: Edits) -> bool:
        diff = edits.diff
        if self._lacks_path and diff.written:
            return True
        if self._folders and any(map(diff.removes, self._folders)):
            return True
        for path in self._files & edits.paths:
            if path in self._whole or path in diff.removed or diff.is_new(path):
                return True
            removed = edits.removed_from(path)
            for part, first, lines in self._lines:
                if part.path == path and (
                    first in removed or len(lines & removed) > _EDITED * len(lines)
                ):
                    return True
        return bool(self._unfound) and any(
            name in added or len(words & added) >= max(1, _RESTORED * len(words))
            for name, words in self._wanted
            for added in edits.words
        )

    @cached_property
    def _lines(self) -> list[tuple[Part, str, set[str]]]:
        """Each symbol and passage with the line that names or starts it, and all its lines."""
        found = []
        for part in self._found:
            lines = [line.strip() for line in self._lines_of(part) if any(map(str.isalnum, line))]
            name = "" if part in self._quotes else last_word(part.name)
            found.append((part, next((line for line in lines if name in line), ""), set(lines)))
        return found

    @cached_property
    def _wanted(self) -> list[tuple[str, frozenset[str]]]:
        """The name and the words of each symbol or passage that is not there."""
        return [
            ("", vocabulary(self._quotes[part]))
            if part in self._quotes
            else (fold(last_word(part.name)), self._words_of(part))
            for part in self._unfound
        ]

    def _words_of(self, symbol: Part) -> frozenset[str]:
        file = self._reader.file(symbol.path, symbol.blob) if symbol.blob else None
        return frozenset(file.body(symbol.name) if file else ())

    def _lines_of(self, part: Part) -> Iterable[str]:
        file = self._reader.file(part.path, part.blob)
        if file is None:
            return ()
        if part in self._quotes:
            return file.lines[part.line - 1 : part.line + self._quotes[part].count("\n")]
        found = file.definitions(part.name)
        return [line for s in found for line in file.lines[s.start - 1 : s.end]] or file.lines
