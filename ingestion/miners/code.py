"""The code that passages speak of."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from ingestion.git import Snapshot
from ingestion.miners.files import (
    is_doc,
    is_generated,
    is_test_case,
    is_test_material,
    minable_paths,
)
from ingestion.syntax import Outline, outline
from ingestion.syntax.grammars import grammar_for
from proposals.candidate import Excerpt

_EXCERPT_BEFORE = 6
_EXCERPT_AFTER = 16
_EXCERPT_WIDTH = 300
_CACHED_FILES = 64
# A name defined in more files than this points at none of them.
_MAX_DEFINITIONS = 2
_FILE_NAME = re.compile(r"(?<![\w/:.*~}-])(?:\.{0,2}/)*+([\w.*-]++(?:/[\w.*-]*+)*+)(?!:/)")
_IDENTIFIER = re.compile(
    r"(?<![\w/])(?:\w++(?:(?:\.|::|#)\w++)++|(?<=[`~])\w++(?=`)|\w++(?=\()"
    r"|_*+[A-Za-z0-9]++_\w++|[A-Z]?[a-z0-9]++[A-Z]\w*+)"
)


class Code:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._outlines: dict[str, Outline] = {}
        self._indexed: set[str] = set()
        # The files that reading has shown to be generated.
        self.generated: set[str] = set()
        self._definitions: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.lines = lru_cache(_CACHED_FILES)(self._lines)
        self.line_numbers = lru_cache(_CACHED_FILES)(self._line_numbers)

    @cached_property
    def paths(self) -> frozenset[str]:
        """The team's own files."""
        return frozenset(minable_paths(self.snapshot, self.snapshot.files))

    def remember(self, path: str, found: Outline) -> None:
        """Keep a file's definitions, so that docs and commits can be traced to them."""
        self._outlines[path] = Outline(symbols=found.symbols)
        self._indexed.add(path)
        for name in sorted({symbol.name for symbol in found.symbols}):
            for key in {name, name.rpartition(".")[2]}:
                self._definitions[key].append((path, name))

    def look_for(self, texts: Iterable[str]) -> None:
        """A rescan has read only changed files: read the others that may define these names."""
        keys = (key for text in texts for key in _keys(text))
        names = {key.rpartition(".")[2] for key in keys if _is_distinctive(key)}
        unread = (path for path in self.paths - self._indexed if names and grammar_for(path))
        wanted = sorted(path for path in unread if not is_test_material(path))
        for path, text in self.snapshot.read_texts(wanted):
            if any(name in text for name in names) and not is_generated(path, text):
                self.remember(path, outline(path, text))

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            symbols = () if is_doc(path) else outline(path, "\n".join(self.lines(path))).symbols
            self._outlines[path] = Outline(symbols=symbols)
        return self._outlines[path]

    def excerpt(self, path: str, start: int, end: int) -> Excerpt:
        first = max(1, start - _EXCERPT_BEFORE)
        lines = self.lines(path)[first - 1 : end + _EXCERPT_AFTER]
        return Excerpt(path, first, "\n".join(map(_narrowed, lines)))

    def named_files(self, text: str, near: str = "") -> list[str]:
        """Files and folders that `text` names, if only one can be meant."""
        folder = near.rpartition("/")[0]
        named = []
        for word in _FILE_NAME.findall(text):
            name = word.rstrip(".")
            if name.strip("./*") and ("." in name or "/" in name or name.endswith("file")):
                named += self._files_called(name, folder)
        return [path for path in dict.fromkeys(named) if path != near]

    def named_symbols(self, text: str) -> list[tuple[str, str]]:
        """The path and name of each definition that `text` spells as code."""
        named = []
        for key in _keys(text):
            found = self._definitions.get(key, [])
            if not found and _is_distinctive(member := key.rpartition(".")[2]):
                found = self._definitions.get(member, [])
            if len(found) <= (_MAX_DEFINITIONS if _is_distinctive(key) else 0):
                named += sorted(found)
        return list(dict.fromkeys(named))

    def siblings(self, path: str) -> list[str]:
        """The team's other files of the same folder and suffix."""
        return [other for other in self._by_sort[_sort(path)] if other != path]

    @cached_property
    def _by_sort(self) -> dict[tuple[str, str], list[str]]:
        by_sort = defaultdict(list)
        for path in sorted(filter(is_source, self.paths)):
            by_sort[_sort(path)].append(path)
        return by_sort

    def _files_called(self, name: str, folder: str) -> list[str]:
        for path in (f"{folder}/{name}", name):
            if path in self.snapshot.files:
                return [path]
            if path.rstrip("/") in self.folders:
                return [path.rstrip("/")]
        base = name.rpartition("/")[2]
        if "*" in base:
            pattern = re.compile(re.escape(base).replace(r"\*", ".*"))
            alike = [] if base[0] == "*" or base.count("*") > 2 else self._by_name
            found = [p for other in alike if pattern.fullmatch(other) for p in self._by_name[other]]
            return sorted(found) if len(found) <= 5 else []
        found = [path for path in self._by_name.get(base, ()) if path.endswith(f"/{name}")]
        return found if len(found) == 1 else []

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self.snapshot.files:
            by_name[path.rpartition("/")[2]].append(path)
        return by_name

    @cached_property
    def folders(self) -> set[str]:
        return {path[: cut.start()] for path in self.paths for cut in re.finditer("/", path)}

    def _lines(self, path: str) -> list[str]:
        return (self.snapshot.text(path) or "").split("\n")

    def _line_numbers(self, path: str) -> dict[str, int]:
        """Where each line, stripped, last stands in the file."""
        return {line.strip(): number for number, line in enumerate(self.lines(path), 1)}


def _sort(path: str) -> tuple[str, str]:
    return path.rpartition("/")[0], path.rpartition(".")[2]


def spelt_names(text: str) -> list[str]:
    """The distinctive names that `text` spells as code, without their types."""
    members = (key.rpartition(".")[2] for key in _keys(text))
    return [name for name in members if _is_distinctive(name)]


def _narrowed(line: str) -> str:
    """Cut at a space: half a secret would no longer be recognised as one."""
    return line if len(line) <= _EXCERPT_WIDTH else f"{line[:_EXCERPT_WIDTH].rpartition(' ')[0]} …"


def _keys(text: str) -> list[str]:
    """Each name that `text` spells as code, as `name` or `Type.member`."""
    return [".".join(re.split(r"\.|::|#", word)[-2:]) for word in _IDENTIFIER.findall(text)]


def _is_distinctive(name: str) -> bool:
    """`close` or `name` could belong to any library; `close_all` or `Client` hardly."""
    return not name.startswith("__") and ("_" in name or "." in name or not name.islower())


def is_source(path: str) -> bool:
    return not (is_doc(path) or is_test_case(path))
