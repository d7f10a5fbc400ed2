"""Whether a repository has reached the version that a context waits for."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from contexts.end_conditions import RUNTIMES, VersionReached
from contexts.values import Content
from ingestion.freshness.endings.manifests import (
    Declared,
    Unreadable,
    Version,
    ecosystem_of,
    pad,
    read_declared,
)
from ingestion.git import Snapshot
from ingestion.git.runner import decode_file
from ingestion.miners.end_conditions import UPSTREAM

MAX_LOCK_BYTES = 50_000_000
_NOT_OURS = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|testdata|_*fixtures_*)/")
_ECOSYSTEMS = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte"), "node"),
    ".go": "go",
    ".rs": "rust",
}


class Found(NamedTuple):
    version: Version
    path: str


class Versions:
    """What one commit's lock files and manifests say. Each is read when first needed."""

    def __init__(self, snapshot: Snapshot, notice: Callable[[str], None]) -> None:
        self._snapshot, self._notice = snapshot, notice
        self._read: dict[str, dict[str, list[Declared]] | None] = {}

    def reached(self, wanted: VersionReached, content: Content) -> str | None:
        """What shows that it has; "" if it has not; None if a file that could tell is broken."""
        places = content.scope_paths or [e.path for e in content.evidence if e.path] or [""]
        proofs = [self._reached_at(place, wanted, content) for place in places]
        return None if None in proofs else min(proofs, key=bool)

    def _reached_at(self, place: str, wanted: VersionReached, content: Content) -> str | None:
        ecosystem = _ECOSYSTEMS.get(PurePosixPath(place).suffix)
        if wanted.name in RUNTIMES:
            ecosystem = wanted.name
        groups = [
            [path for path in paths if ecosystem in (None, ecosystem_of(path))]
            for paths in self._nearest_first(place)
        ]
        name = self._upstream(groups, content) if wanted.name == UPSTREAM else _key(wanted.name)
        unsure = False
        for locked in (False,) if wanted.minimum else (True, False):
            for paths in groups:
                unsure |= any(self._declared(path) is None for path in paths)
                if found := self._find(name, paths, locked):
                    lowest = min(found)
                    if _meets(lowest.version, wanted):
                        return _proof(name, lowest, locked)
                    break
        return None if unsure else ""

    def _nearest_first(self, place: str) -> list[list[str]]:
        """The files of each folder around `place` or, if there are none, those of all folders."""
        folders = [place.rstrip("/"), *map(str, PurePosixPath(place).parents), "."]
        around = [self._by_folder[f] for f in dict.fromkeys(folders) if f in self._by_folder]
        inside = place.rstrip("/") + "/" if place else ""
        below = [p for paths in self._by_folder.values() for p in paths if p.startswith(inside)]
        everywhere = [path for paths in self._by_folder.values() for path in paths]
        return [*around, below] if around else [below or everywhere]

    def _find(self, name: str, paths: Iterable[str], locked: bool) -> list[Found]:
        return [
            Found(declared.version, path)
            for path in paths
            for declared in (self._declared(path) or {}).get(name, ())
            if declared.locked == locked
        ]

    def _upstream(self, groups: list[list[str]], content: Content) -> str:
        """The one dependency that the context's own words name."""
        quotes = (evidence.quote or "" for evidence in content.evidence)
        text = " ".join((content.summary, content.why, *quotes))
        words = {_key(word) for word in re.findall(r"@?\w(?:[\w.-]*\w)?", text)} - set(RUNTIMES)
        listed = [self._declared(path) or {} for paths in groups for path in paths]
        named = {word for word in words for declared in listed if word in declared}
        # Packages of packages have everyday names, such as `once`, `keep` and `debug`.
        direct = {w for w in named for d in listed if any(not e.locked for e in d.get(w, ()))}
        choices = direct or named
        return choices.pop() if len(choices) == 1 else ""

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in self._snapshot.files:
            if ecosystem_of(path) and not _NOT_OURS.search(path):
                folder = PurePosixPath(path).parent
                folder = folder.parent if folder.name == "requirements" else folder
                folders.setdefault(str(folder), []).append(path)
        return folders

    def _declared(self, path: str) -> dict[str, list[Declared]] | None:
        if path not in self._read:
            try:
                self._read[path] = _by_name(read_declared(path, self._text(path)), path)
            except Unreadable as error:
                self._notice(f"{error}. End conditions that depend on it stay as they were.")
                self._read[path] = None
        return self._read[path]

    def _text(self, path: str) -> str:
        file = self._snapshot.files[path]
        if file.size is None or file.size > MAX_LOCK_BYTES:
            raise Unreadable(f"{path} is over {MAX_LOCK_BYTES // 10**6} MB, or not in this clone")
        content = self._snapshot.read(path) or self._snapshot.git.run("cat-file", "blob", file.blob)
        if (text := decode_file(content)) is None:
            raise Unreadable(f"{path} could not be read: it is not text")
        return text


def _key(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())


def _by_name(entries: list[Declared], path: str) -> dict[str, list[Declared]]:
    by_name: dict[str, list[Declared]] = {}
    for entry in entries:
        names = {_key(entry.name)}
        if ecosystem_of(path) == "go":  # People call github.com/spf13/cobra/v2 "cobra".
            parts = re.sub(r"[/-]v\d+$", "", _key(entry.name)).split("/")
            names |= {"/".join(parts[start:]) for start in range(len(parts))} - set(RUNTIMES)
        for name in names:
            by_name.setdefault(name, []).append(entry)
    return by_name


def _meets(version: Version, wanted: VersionReached) -> bool:
    if wanted.beyond:
        return version.numbers[: len(wanted.version)] > wanted.version
    return version >= Version(pad(wanted.version))


def _proof(name: str, found: Found, locked: bool) -> str:
    version = re.sub(r"(?<=\d\.\d)(?:\.0)+$|\.0$", "", ".".join(map(str, found.version.numbers)))
    verb = "has" if locked else "requires at least"
    return f"{found.path} {verb} {name} {version}"
