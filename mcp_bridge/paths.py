"""Paths as a caller typed them, read the same way by every interface. No Django here."""

import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from contexts.errors import Invalid
from contexts.globs import split_paths
from contexts.paths import is_absolute, path_from_label, path_in_checkout, plain_path
from contexts.scope import is_glob
from ingestion.git.runner import Git, decode_path
from ingestion.git.worktree import find_worktree

_MOST_NOTES = 2
_FROM_ROOT = "Give paths from the repository root"


class PathReader(ABC):
    @abstractmethod
    def _from_root(self, typed: str, *, guess: bool) -> str | None:
        """None if it is outside the repository."""

    def _near_misses(self, found: Mapping[str, str | None]) -> dict[str, list[str]]:
        return {}

    def _outside(self, typed: str) -> str:
        return f"{typed[:200]} is outside the repository"

    def to_ask(
        self, typed: Iterable[str], field: str, *, required: bool
    ) -> tuple[list[str], list[str]]:
        """The paths of a question, and notes for the caller on any that were not taken as typed.

        Those outside the repository are dropped, which is an error if `required` leaves none.
        """
        found = self._read(typed, guess=True)
        paths, notes = [path for path in found.values() if path], []
        if outside := next((each for each, path in found.items() if path is None), None):
            if required and not paths:
                raise Invalid(field, f"{self._outside(outside)}. {_FROM_ROOT}.")
            notes.append(f"Paths outside the repository were ignored: {self._outside(outside)}.")
        for path, meant in self._near_misses(found).items():
            outcome = "Ask again with the one you mean." if meant[1:] else "That file is included."
            notes.append(f"{_describe(path, meant)} {outcome}")
            paths += [] if meant[1:] else meant
        return paths, notes[:_MOST_NOTES]

    def to_store(self, typed: Iterable[str], field: str) -> list[str]:
        """The paths of a scope or citation. A guess may do for a question, but is not stored."""
        found = self._read(typed, guess=False)
        for path, meant in self._near_misses(found).items():
            advice = f"{_FROM_ROOT}, or a new file's absolute path."
            raise Invalid(field, f"{_describe(path, meant)} {advice}")
        stored = []
        for each, inside in found.items():
            if inside is None:
                raise Invalid(field, f"{self._outside(each)}. {_FROM_ROOT}.")
            stored.append(f"{inside}/" if plain_path(each).endswith("/") else inside)
        return stored

    def _read(self, typed: Iterable[str], *, guess: bool) -> dict[str, str | None]:
        each = (path for entry in typed for path in self._split(entry) if path.strip())
        return {path: self._from_root(path, guess=guess) for path in each}

    def _split(self, entry: str) -> list[str]:
        return split_paths(entry)


@dataclass(frozen=True)
class LabelPaths(PathReader):
    """For a caller on another machine: this one's disk is never read."""

    repository: str
    # How well a path from the root agrees with what is known of the repository.
    fit: Callable[[str], int]

    def _from_root(self, typed: str, *, guess: bool) -> str | None:
        return path_from_label(typed, repository=self.repository, fit=self.fit, guess=guess)


@dataclass(frozen=True)
class CheckoutPaths(PathReader):
    """For a caller whose checkout is at `root`, and who runs in `folder`."""

    root: Path
    folder: Path | None

    def _from_root(self, typed: str, *, guess: bool) -> str | None:
        return path_in_checkout(typed, self.root, self.folder)

    def _outside(self, typed: str) -> str:
        return f"{typed[:200]} is outside {self.root}"

    def _split(self, entry: str) -> list[str]:
        paths = split_paths(entry)
        return [entry] if paths[1:] and os.path.lexists(self.root / entry) else paths

    def _near_misses(self, found: Mapping[str, str | None]) -> dict[str, list[str]]:
        """For each path that names nothing, such as a bare file name, the files it may mean.

        A path that is absolute or starts with `./` is exact: it may be a file about to be written.
        """
        missing = [
            path
            for typed, path in found.items()
            if path
            and not (is_absolute(text := plain_path(typed)) or text.startswith("."))
            and not (is_glob(path) or os.path.lexists(self.root / path))
        ]
        worktree = find_worktree(self.root) if missing else None
        if worktree is None or not (index := worktree.git_dir / "index").is_file():
            return {}
        by_name = _tracked_by_name(self.root, index.stat().st_mtime_ns)
        misses = {}
        for path in missing:
            # A mention in a chat, or a path from the folder above the checkout.
            wanted = path.casefold().removeprefix("@")
            whole = wanted.removeprefix(f"{self.root.name.casefold()}/")
            namesakes = by_name.get(wanted.rpartition("/")[2], ())
            meant = [file for file in namesakes if file.casefold() in (wanted, whole)]
            meant = meant or [file for file in namesakes if file.casefold().endswith(f"/{wanted}")]
            # A file that is tracked and not on the disk was named rightly.
            if meant and path not in meant:
                misses[path] = meant
        return misses


def _describe(path: str, meant: list[str]) -> str:
    more = f" and {len(meant) - 3} more" if meant[3:] else ""
    return f"{path} is not in this checkout, which has {', '.join(meant[:3])}{more}."


@lru_cache(maxsize=2)
def _tracked_by_name(root: Path, index_version: int) -> dict[str, list[str]]:
    by_name = defaultdict(list)
    for file in dict.fromkeys(map(decode_path, Git(root).records("ls-files", "-z"))):
        by_name[file.rpartition("/")[2].casefold()].append(file)
    return by_name
