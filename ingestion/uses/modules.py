"""The files of one repository, and which of them an import names."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from ingestion.git.runner import decode_file
from ingestion.git.uncommitted import read_working_file
from ingestion.uses.facts import Facts
from ingestion.uses.languages import GO, MAX_SOURCE_BYTES, PYTHON, language_of, read_facts

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".vue")
# TypeScript names a module by the file that it will be compiled to.
_COMPILED = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
# Bundlers' usual names for a project's root, which a config that we cannot read may set.
_ROOT_ALIAS = re.compile(r"(?:[@~]{1,2}|\$lib)/")


class ImportRoots(NamedTuple):
    # Folders that hold top-level Python packages.
    python: list[str]
    # The folder of each npm package and Go module.
    packages: dict[str, str]
    # For the scripts under each folder: a pattern of module names, and the path that it stands for.
    aliases: dict[str, list[tuple[str, str]]]


class Module(NamedTuple):
    language: str
    # A script's file, a Go package's folder, or a Python module's path without `.py`.
    path: str


class SourceTree:
    """For one question: it remembers what it has looked at."""

    def __init__(
        self,
        roots: ImportRoots,
        names_in: Callable[[str], Collection[str]],
        facts: Callable[[str], Facts | None],
    ) -> None:
        self.roots, self.names_in, self.facts = roots, cache(names_in), cache(facts)
        self.find = cache(self._find)

    @classmethod
    def on_disk(cls, roots: ImportRoots, root: Path) -> Self:
        def names_in(folder: str) -> Collection[str]:
            try:
                return set(os.listdir(f"{root}/{folder}"))  # noqa: PTH208 (a hook is in a hurry)
            except (OSError, ValueError):
                return ()

        def facts(path: str) -> Facts | None:
            try:
                status = os.lstat(f"{root}/{path}")
            except (OSError, ValueError):
                return None
            if status.st_size > MAX_SOURCE_BYTES:
                return None
            return _read_from_disk(root, path, status.st_mtime_ns, status.st_size)

        return cls(roots, names_in, facts)

    @classmethod
    def listed(
        cls,
        roots: ImportRoots,
        folders: Mapping[str, Collection[str]],
        facts: Callable[[str], Facts | None],
    ) -> Self:
        return cls(roots, lambda folder: folders.get(folder, ()), facts)

    def has(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return not path.startswith(("../", "/")) and name in self.names_in(folder)

    def files_of(self, module: Module) -> list[str]:
        if module.language == GO:
            names = sorted(name for name in self.names_in(module.path) if name.endswith(".go"))
            return [posixpath.join(module.path, name) for name in names]
        if module.language == PYTHON:
            files = (posixpath.join(module.path, "__init__.py"), f"{module.path}.py")
            return [file for file in (*files, f"{module.path}.pyi") if self.has(file)][:1]
        return [module.path]

    def _find(self, importer: str, name: str) -> Module | None:
        """None for a module outside the repository."""
        language, folder = language_of(importer), posixpath.dirname(importer)
        if language == PYTHON:
            found = self._python(folder, name)
        elif language == GO:
            owners = (each for each in self.roots.packages if f"{name}/".startswith(f"{each}/"))
            owner = max(owners, key=len, default=None)
            if owner is None or ".." in name:
                return None
            found = (self.roots.packages[owner] + name[len(owner) :]).strip("/")
        else:
            found = next(filter(None, map(self._script, self._script_places(folder, name))), None)
        return None if found is None else Module(language, found)

    def python_module(self, path: str) -> Module | None:
        module = Module(PYTHON, path)
        return module if self.files_of(module) or self.has(path) else None

    def _python(self, folder: str, name: str) -> str | None:
        path = name.lstrip(".").replace(".", "/")
        if level := len(name) - len(name.lstrip(".")):
            bases = list(_ancestors(folder))[level - 1 : level]
        else:
            # A script finds its neighbours, but a package's modules do not find theirs.
            bases = [
                each for each in _ancestors(folder) if "__init__.py" not in self.names_in(each)
            ]
            bases += self.roots.python
        places = [posixpath.join(base, path).rstrip("/") for base in bases]
        files = (place for place in places if self.files_of(Module(PYTHON, place)))
        folders = (place for place in places if not place or self.has(place))
        return next(files, None) or next(folders, None)

    def _script_places(self, folder: str, name: str) -> Iterator[str]:
        if name.startswith("."):
            yield posixpath.join(folder, name)
            return
        for ancestor in _ancestors(folder):
            for pattern, place in self.roots.aliases.get(ancestor, ()):
                start, star, end = pattern.partition("*")
                if name == pattern or (star and name.startswith(start) and name.endswith(end)):
                    yield place.replace("*", name[len(start) : len(name) - len(end)])
        if alias := _ROOT_ALIAS.match(name):
            for ancestor in _ancestors(folder):
                yield from (
                    posixpath.join(ancestor, top, name[alias.end() :]) for top in ("", "lib")
                )

    def _script(self, place: str) -> str | None:
        place = posixpath.normpath(place)
        stems = (_COMPILED.sub("", place), posixpath.normpath(f"{place}/index"))
        files = [stem + suffix for stem in stems for suffix in _SCRIPT_SUFFIXES]
        return next(filter(self.has, [place, *files] if language_of(place) else files), None)


def by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    """The names of the files and folders in each folder."""
    folders: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        while path:
            path, _, name = path.rpartition("/")
            is_known = path in folders
            folders[path].add(name)
            if is_known:
                break
    return dict(folders)


def _ancestors(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""


@lru_cache(maxsize=2_000)
def _read_from_disk(root: Path, path: str, modified: int, size: int) -> Facts | None:
    content = read_working_file(root, path)
    return None if content is None else read_facts(path, decode_file(content) or "")
