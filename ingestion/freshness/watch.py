"""Tell from a commit's text alone which contexts it may concern, so that the rest skip it.

Parsing every version of every file would take several times as long.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from contexts.scope import covers
from ingestion.freshness.anchor import FOUND, NEVER_FOUND, Part, State, quoted_passages
from ingestion.freshness.blocks import Headings, distinct_lines
from ingestion.freshness.parsed_file import ParsedFile, fold, last_word, vocabulary
from ingestion.freshness.passages import may_have_come
from ingestion.freshness.paths import may_be_elsewhere
from ingestion.freshness.tracking import Tracked
from ingestion.freshness.tree import FileReader
from ingestion.freshness.tree_diff import TreeDiff, memoized
from ingestion.freshness.verdict import paths_without_symbols
from ingestion.freshness.word_index import words_in
from ingestion.syntax import Symbol

# The share of its words that a commit must write to bring back a symbol or file that was lost.
_RESTORED = 0.8
# Smaller edits move nothing. They are measured from the approved version once, at the end.
_EDITED = 0.4
_FEW_PAIRS = 4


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
        if watch.folders or watch.missing:
            self._watching_all_files.add(index)

    def concerned_by(self, commit: TreeDiff) -> list[int]:
        by_file = (self._by_file.get(path, ()) for path in commit.paths)
        candidates = self._watching_all_files.union(*by_file)
        return [index for index in sorted(candidates) if self._watches[index].notices(commit)]


class _Place(NamedTuple):
    """Where a symbol or passage stands in its file."""

    # Its own, and those of the definitions around it.
    headings: Headings
    # Text that must stay under them.
    text: str
    # For a symbol: lines that may go from it without taking any of its code along.
    comment_lines: frozenset[str] | None = None


class Watch:
    """What a commit must do to move, remove or restore a part of one context."""

    def __init__(self, tracked: Tracked, reader: FileReader) -> None:
        self._anchor = anchor = tracked.anchor
        self._reader = reader
        quotes = (evidence.quote or "" for evidence in quoted_passages(tracked.content))
        self._quotes = dict(zip(anchor.passages, quotes, strict=True))
        whole = paths_without_symbols(anchor)
        self._whole_files = {part.path: part for part in whole}
        self.files = {part.path for part in anchor.parts}
        self.folders = [p.name for p in anchor.paths if not p.path and p.state == State.PRESENT]
        # Each part that is not there, with the test for a commit that may bring it.
        self.missing = [
            *((p, self._path_may_come) for p in whole if p.state != State.PRESENT),
            *((p, self._symbol_may_come) for p in anchor.symbols if p.state not in FOUND),
            *((p, self._passage_may_come) for p in anchor.passages if p.state not in FOUND),
        ]
        self._words: dict[Part, frozenset[str]] = {}

    def notices(self, commit: TreeDiff) -> bool:
        return (
            any(self._may_leave(path, commit) for path in self.files & commit.paths)
            or any(map(commit.removes, self.folders))
            or any(may_come(part, commit) for part, may_come in self.missing)
        )

    def _may_leave(self, path: str, commit: TreeDiff) -> bool:
        if path in commit.removed or commit.is_new(path):
            return True
        if path in self._whole_files and may_be_elsewhere(self._whole_files[path], commit):
            return True
        return not all(_stays(place, path, commit) for place in self._places.get(path, ()))

    def _path_may_come(self, part: Part, commit: TreeDiff) -> bool:
        if part.state in NEVER_FOUND or (part.path and commit.touches(part.path)):
            return commit.touches(part.name)
        stems = {PurePosixPath(part.path).stem} if part.path else self._first_stems
        if not stems.isdisjoint(commit.new_by_stem):
            return True
        words = self._words_of(part)
        return any(
            _holds(added, words) or (commit.is_new(path) and _holds(words, added))
            for path, added in commit.added_words.items()
        )

    def _symbol_may_come(self, part: Part, commit: TreeDiff) -> bool:
        name = fold(last_word(part.name))
        return name in commit.all_added_words or bool(
            commit.gaining(self._words_of(part), _RESTORED)
        )

    def _passage_may_come(self, part: Part, commit: TreeDiff) -> bool:
        quote = self._quotes[part]
        files = may_have_come(part, quote, commit)
        if not files or len(pairs := set(pairwise(words_in(quote)))) < _FEW_PAIRS:
            return bool(files)
        # Common words come together by chance, but seldom in the same order.
        return any(len(pairs & _added_pairs(path, commit)) >= len(pairs) / 3 for path in files)

    @cached_property
    def _places(self) -> dict[str, list[_Place]]:
        places = defaultdict(list)
        for part in self._anchor.symbols + self._anchor.passages:
            if file := part.state in FOUND and self._reader.file(part.path, part.blob):
                blocks = self._reader.blocks(part.blob)
                for place in self._places_of(part, file):
                    # Indentation does not always show what holds what.
                    while place.headings and place.text not in blocks.text(place.headings):
                        place = place._replace(headings=place.headings[1:])
                    places[part.path].append(place)
        return places

    def _places_of(self, part: Part, file: ParsedFile) -> Iterator[_Place]:
        if part in self._quotes:
            symbols = file.outline.symbols if self._anchor.symbols else ()
            headings = tuple(_heading(file, s) for s in symbols if s.start <= part.line <= s.end)
            lines = file.lines[part.line - 1 : part.line + self._quotes[part].count("\n")]
            yield from (_Place(headings, line.strip()) for line in (*lines[:1], *lines[1:][-1:]))
        elif not file.definitions(part.name):
            yield _Place((), last_word(part.name))
        for symbol in () if part in self._quotes else file.definitions(part.name):
            owners = file.definitions(symbol.name.rpartition(".")[0])[:1]
            headings = tuple(_heading(file, s) for s in (*owners, symbol))
            code = distinct_lines(file.code[symbol.start - 1 : symbol.end])
            comment_lines = distinct_lines(file.lines[symbol.start - 1 : symbol.end]) - code
            yield _Place(headings, headings[-1], frozenset(comment_lines))

    @cached_property
    def _first_stems(self) -> set[str]:
        """The names of the files that its folders held when it was approved."""
        first = self._reader.tree(self._anchor.first_commit)
        folders = [p.first_name for p in self._anchor.paths if p.first_name and not p.path]
        files = first.files if first else ()
        return {
            PurePosixPath(p).stem for p in files if any(covers(folder, p) for folder in folders)
        }

    def _words_of(self, lost: Part) -> frozenset[str]:
        if lost not in self._words:
            file = self._reader.file(lost.path, lost.blob) if lost.blob else None
            if file and lost in self._anchor.symbols:
                self._words[lost] = frozenset(file.body(lost.name))
            else:
                self._words[lost] = vocabulary(file.text if file else "")
        return self._words[lost]


def _heading(file: ParsedFile, symbol: Symbol) -> str:
    """The line that names a definition, as far as the character after its name."""
    name = last_word(symbol.name)
    line = next((line for line in file.code[symbol.start - 1 : symbol.end] if name in line), "")
    heading = line[: line.find(name) + len(name) + 1]
    return heading if heading in file.text else name


@memoized
def _stays(place: _Place, path: str, commit: TreeDiff) -> bool:
    old, new = (commit.tree.reader.blocks(blob) for blob in commit.blobs_of(path))
    after = new.text(place.headings)
    if place.text not in after:
        return False
    if place.comment_lines is None or after == old.text(place.headings):
        return True
    was = old.lines(place.headings)
    lost = was - new.lines(place.headings) - place.comment_lines
    return not lost or len(lost) <= _EDITED * len(was - place.comment_lines)


@memoized
def _added_pairs(path: str, commit: TreeDiff) -> set[tuple[str, str]]:
    return {pair for line in commit.line_changes(path).added for pair in pairwise(words_in(line))}


def _holds(written: frozenset[str], words: frozenset[str]) -> bool:
    return len(words & written) >= max(1, _RESTORED * len(words))
