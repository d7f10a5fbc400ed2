"""A project's folders and files: from its folder on this disk, or from a scan of its repository."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from contexts.access import Actor
from contexts.errors import NotFound
from contexts.models import Notebook, Repository
from contexts.models.notebooks import repository_alias
from ingestion.file_tree.overview import draft_overview
from ingestion.git import MAX_FILE_BYTES, find_worktree
from ingestion.git.runner import decode_text
from ingestion.models import FileTree
from notebooks.locate import checkout_around, on_disk
from notebooks.registry import path_key

_VERSION_CONTROL = {".git", ".hg", ".svn"}
_PATHS_SEARCHED = 200_000
_PATHS_SAMPLED = 5_000


class Listing:
    """A path is relative to the root, and a folder's ends in a slash. The root is ""."""

    skipped_folders: frozenset[str] = frozenset()

    def children(self, folder: str) -> list[str]:
        """Names, those of folders ending in a slash."""
        raise NotImplementedError

    def overview(self) -> str:
        raise NotImplementedError

    def walk(self) -> Iterator[str]:
        folders = [""]
        for folder in folders:
            for name in self.children(folder):
                yield folder + name
                if name.endswith("/") and name[:-1] not in self.skipped_folders:
                    folders.append(folder + name)

    def has(self, path: str) -> bool:
        return bool(self.ending_with(path))

    def ending_with(self, path: str) -> list[str]:
        """Notes name a file by its whole path, or by as little as its name."""
        path = path.rstrip("/")
        namesakes = self._by_name.get(path.rpartition("/")[2], [])
        return [path] if path in namesakes else [n for n in namesakes if n.endswith(f"/{path}")]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in islice(self.walk(), _PATHS_SEARCHED):
            paths[path.rstrip("/").rpartition("/")[2]].append(path.rstrip("/"))
        return paths


class FolderListing(Listing):
    """Honours .gitignore, in a git repository or not, and follows no link."""

    def __init__(self, root: Path) -> None:
        self.root = root
        worktree = find_worktree(root)
        exclude = (
            worktree.common_dir / "info/exclude" if worktree and worktree.root == root else None
        )
        self._rules = {"/": [("", _spec(_read(exclude) if exclude else None))]}

    def children(self, folder: str) -> list[str]:
        try:
            with os.scandir(self.root / folder) as entries:
                names = [
                    entry.name + ("/" if entry.is_dir(follow_symlinks=False) else "")
                    for entry in entries
                    if entry.name not in _VERSION_CONTROL
                ]
        except OSError:
            return []
        rules = [(base, spec) for base, spec in self._rules_in(folder) if spec.patterns]
        return [name for name in names if not _ignored(folder + name, rules)]

    def has(self, path: str) -> bool:
        return os.path.lexists(self.root / path) or super().has(path)

    def overview(self) -> str:
        return draft_overview(
            list(islice(self.walk(), _PATHS_SAMPLED)), lambda p: _read(self.root / p)
        )

    def _rules_in(self, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
        """The innermost first."""
        if folder not in self._rules:
            outer = self._rules_in("".join(folder[:-1].rpartition("/")[:2]) if folder else "/")
            self._rules[folder] = [
                (folder, _spec(_read(self.root / folder / ".gitignore"))),
                *outer,
            ]
        return self._rules[folder]


def _read(file: Path) -> str | None:
    try:
        if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            return None
        return decode_text(file.read_bytes()).replace("\r\n", "\n")
    except OSError:
        return None


def _spec(text: str | None) -> GitIgnoreSpec:
    patterns: list[Any] = []
    for line in (text or "").split("\n"):
        # Git passes over a malformed pattern too.
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns, backend="simple")


def _ignored(path: str, rules: list[tuple[str, GitIgnoreSpec]]) -> bool:
    verdicts = (spec.check_file(path.removeprefix(base)).include for base, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


class ScannedListing(Listing):
    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self._children: dict[str, set[str]] = defaultdict(set)
        for path in tree.paths:
            folder = ""
            for name in re.findall(r"[^/]+/?", path):
                self._children[folder].add(name)
                folder += name

    def children(self, folder: str) -> list[str]:
        return list(self._children.get(folder, ()))

    def overview(self) -> str:
        return self.tree.overview


def listing_of(actor: Actor, notebook: Notebook, typed: str, folder: Path | None) -> Listing:
    """`typed` is how the caller named the project: a linked worktree has a tree of its own."""
    for path in (on_disk(typed, folder), on_disk(notebook.path, folder)):
        if path and os.path.isdir(path):  # noqa: PTH112 (must not raise)
            worktree = checkout_around(path)
            root, main = (worktree.root, worktree.main_root) if worktree else (path, path)
            if on_disk(notebook.path, folder) in (main, path):
                return FolderListing(root)
    trees = FileTree.objects.filter(repository=connected_repository(actor, notebook))
    if tree := trees.first():
        return ScannedListing(tree)
    if folder is not None:
        raise NotFound(
            f"{notebook.path} is not a folder here. Call init_project with its new path."
        )
    raise NotFound(
        "This server cannot see your folder, and has scanned no repository with this project's "
        "remote. Connect the repository, and give init_project its gitRemoteUrl."
    )


def connected_repository(actor: Actor, notebook: Notebook) -> Repository | None:
    visible = Repository.objects.visible_to(actor)
    keys = set(notebook.aliases.values_list("key", flat=True))
    if found := visible.filter(remotes__identity__in=keys).first():
        return found
    without_remote = visible.filter(remotes=None).prefetch_related("checkouts")
    return next((r for r in without_remote if keys & set(_aliases(actor, r))), None)


def _aliases(actor: Actor, repository: Repository) -> Iterable[str]:
    yield repository_alias(repository.pk)
    if actor.is_operator:
        yield from (path_key(checkout.path) for checkout in repository.checkouts.all())
