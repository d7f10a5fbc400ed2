"""Tell from a commit's lines alone which contexts it may concern, so that the rest skip it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from posixpath import basename, splitext

from contexts.scope import covers
from ingestion.freshness.anchor import FOUND, Part, State, quoted_passages
from ingestion.freshness.parsed_file import fold, last_word, vocabulary
from ingestion.freshness.passages import may_have_come
from ingestion.freshness.tracking import Tracked, paths_without_symbols
from ingestion.freshness.tree import FileReader, LineChanges
from ingestion.freshness.tree_diff import TreeDiff

# The share of its words that a commit must write to bring back a symbol that was lost.
_RESTORED = 0.8
# Smaller edits move nothing. They are measured from the approved version once, at the end.
_EDITED = 0.5


class WatchList:
    """A `Watch` for each of many contexts, which are known by their position."""

    def __init__(self, contexts: Sequence[Tracked], reader: FileReader) -> None:
        self._reader = reader
        self._watches: dict[int, Watch] = {}
        self._by_file: defaultdict[str, set[int]] = defaultdict(set)
        self._watching_all_files: set[int] = set()
        for index, context in enumerate(contexts):
            self.update(index, context)

    def update(self, index: int, context: Tracked) -> None:
        watch = self._watches[index] = Watch(context, self._reader)
        for path in watch.files:
            self._by_file[path].add(index)
        if any(p.state not in FOUND or not p.path for p in context.anchor.parts) or watch.no_files:
            self._watching_all_files.add(index)

    def concerned_by(self, commit: TreeDiff) -> list[int]:
        by_file = (self._by_file.get(path, ()) for path in commit.paths)
        candidates = self._watching_all_files.union(*by_file)
        return [index for index in sorted(candidates) if self._watches[index].notices(commit)]


class Watch:
    """What a commit must do to move, remove or restore a part of one context."""

    def __init__(self, tracked: Tracked, reader: FileReader) -> None:
        anchor, self._reader = tracked.anchor, reader
        quotes = (evidence.quote or "" for evidence in quoted_passages(tracked.content))
        self._quotes = dict(zip(anchor.passages, quotes, strict=True))
        self._first_commit = anchor.first_commit
        self._found = [part for part in anchor.symbols + anchor.passages if part.state in FOUND]
        self._no_passages = [part for part in anchor.passages if part.state not in FOUND]
        self._no_symbols = [part for part in anchor.symbols if part.state not in FOUND]
        self.files = {part.path for part in anchor.parts}
        whole = paths_without_symbols(anchor)
        self._whole_files = {part.path for part in whole}
        self._folders = [part.name for part in anchor.paths if not part.path]
        self.no_files = [part for part in whole if part.state != State.PRESENT]

    def notices(self, commit: TreeDiff) -> bool:
        return (
            any(self._may_leave(path, commit) for path in self.files & commit.paths)
            or any(map(commit.removes, self._folders))
            or any(self._path_may_come(part, commit) for part in self.no_files)
            or any(may_have_come(p, self._quotes[p], commit) for p in self._no_passages)
            or any(self._symbol_may_come(part, commit) for part in self._no_symbols)
        )

    def _may_leave(self, path: str, commit: TreeDiff) -> bool:
        if path in commit.removed or commit.is_new(path):
            return True
        edit = commit.line_changes(path)
        if path in self._whole_files and edit.removed:
            return True
        return bool(edit.removed) and any(
            part.path == path and _takes_out(edit, heading, lines)
            for part, heading, lines in self._lines
        )

    def _path_may_come(self, part: Part, commit: TreeDiff) -> bool:
        if part.state in (State.AWAITED, State.WAIVED):
            return commit.touches(part.name)
        if not part.path:
            return any(_stem(p) in self._first_stems for p in commit.changes if commit.is_new(p))
        words = self._words_of(part)
        return commit.touches(part.path) or any(
            _stem(path) == _stem(part.path) or _holds(added, words) or _holds(words, added)
            for path, added in commit.added_words.items()
            if commit.is_new(path) or _holds(added, words)
        )

    def _symbol_may_come(self, part: Part, commit: TreeDiff) -> bool:
        name = fold(last_word(part.name))
        if name in commit.all_added_words:
            return True
        words = self._words_of(part)
        return _holds(commit.all_added_words, words) and any(
            _holds(added, words) for added in commit.added_words.values()
        )

    @cached_property
    def _lines(self) -> list[tuple[Part, str, set[str]]]:
        """Each symbol and passage, how the line that names or starts it begins, and its lines."""
        found = []
        for part in self._found:
            lines = [line.strip() for line in self._lines_of(part) if any(map(str.isalnum, line))]
            name = "" if part in self._quotes else last_word(part.name)
            heading = next((line for line in lines if name in line), "")
            if name:
                heading = heading[: heading.find(name) + len(name) + 1]
            found.append((part, heading, set(lines)))
        return found

    @cached_property
    def _first_stems(self) -> set[str]:
        """The names of the files that its folders held when it was approved."""
        first = self._reader.tree(self._first_commit)
        folders = [part.first_name for part in self.no_files if not part.path]
        files = first.files if first else ()
        return {_stem(path) for path in files if any(covers(f, path) for f in folders if f)}

    @cached_property
    def _words(self) -> dict[Part, frozenset[str]]:
        words = {}
        for part in self._no_symbols + self.no_files:
            if file := part.blob and self._reader.file(part.path, part.blob):
                is_symbol = part in self._no_symbols
                words[part] = (
                    frozenset(file.body(part.name)) if is_symbol else vocabulary(file.text)
                )
        return words

    def _words_of(self, missing: Part) -> frozenset[str]:
        return self._words.get(missing, frozenset())

    def _lines_of(self, part: Part) -> Iterable[str]:
        file = self._reader.file(part.path, part.blob)
        if file is None:
            return ()
        if part in self._quotes:
            return file.lines[part.line - 1 : part.line + self._quotes[part].count("\n")]
        numbers = [n for s in file.definitions(part.name) for n in range(s.start - 1, s.end)]
        return [file.lines[n] for n in numbers if any(map(str.isalnum, file.code[n]))] or file.lines


def _takes_out(edit: LineChanges, heading: str, lines: set[str]) -> bool:
    removed = lines & edit.removed
    if len(removed) > _EDITED * len(lines):
        return True
    return any(line.startswith(heading) for line in removed) and not any(
        line.startswith(heading) for line in edit.added
    )


def _holds(written: frozenset[str], words: frozenset[str]) -> bool:
    return len(words & written) >= max(1, _RESTORED * len(words))


def _stem(path: str) -> str:
    return splitext(basename(path))[0]
