"""The scopes that a reviewer can step through, from where a fact is stated to everywhere."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from contexts.content import first_few
from contexts.scope import covers, is_glob
from contexts.values import Content

_NAMES_SHOWN = 3


class ScopeChoice(NamedTuple):
    # Empty for the whole repository.
    paths: tuple[str, ...]
    callers: bool
    # How many files the paths cover.
    files: int
    is_current: bool

    @property
    def label(self) -> str:
        named = first_few(list(self.paths), _NAMES_SHOWN) or "The whole repository"
        count = f"{self.files:,} file{'s' * (self.files != 1)}"
        return f"{named} ({count}){', and callers' * self.callers}"


def scope_choices(content: Content, files: Sequence[str]) -> list[ScopeChoice]:
    """Narrowest first, with the present scope among them. No two cover the same files."""
    choices: dict[tuple[frozenset[str], bool], ScopeChoice] = {}
    for paths, callers in _scopes(content, frozenset(files)):
        covered = covered_files(paths, files)
        if covered or not choices:
            choice = ScopeChoice(paths, callers, len(covered), is_current=not choices)
            choices.setdefault((covered, callers), choice)
    return sorted(choices.values(), key=lambda choice: (choice.files, choice.callers))


def _scopes(content: Content, files: frozenset[str]) -> Iterator[tuple[tuple[str, ...], bool]]:
    """The present scope comes first."""
    present = content.scope_paths
    yield present, content.scope_callers
    yield (), False
    cited = tuple(dict.fromkeys(e.path for e in content.evidence if e.path and e.path in files))
    own = tuple(path for path in cited if not present or covered_files(present, [path])) or present
    if not own:
        return
    yield own, False
    yield present, False
    if content.scope_symbols:
        yield own, True
    suffixes = sorted({posixpath.splitext(path)[1] for path in own})
    folders = [posixpath.dirname(path.partition("*")[0].rstrip("/")) for path in own]
    folder = posixpath.commonpath(folders)
    # Callers may be anywhere, so a wider scope without them would reach less.
    callers = content.scope_callers
    if all(suffixes):
        yield tuple(posixpath.join(folder, f"*{suffix}") for suffix in suffixes), callers
        yield tuple(f"**/*{suffix}" for suffix in suffixes), callers
    while folder:
        yield (f"{folder}/",), callers
        folder = posixpath.dirname(folder)


def covered_files(paths: tuple[str, ...], files: Sequence[str]) -> frozenset[str]:
    if not paths:
        return frozenset(files)
    covered: set[str] = set()
    for scope in paths:
        # Matching a glob is slow, and its plain start and end rule out most files.
        parts = scope.replace("?", "*").split("*") if scope.isascii() else [""]
        start = parts[0].rstrip("/")
        end = parts[-1].lstrip("/") if is_glob(scope) and not scope.endswith("/") else ""
        likely = (path for path in files if path.startswith(start) and path.endswith(end))
        covered.update(path for path in likely if covers(scope, path))
    return frozenset(covered)
