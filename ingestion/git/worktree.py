"""Which checkout a folder is in. Every tool call and hook asks, so this rarely starts git."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ingestion.git.runner import Git, decode_text


class Worktree(NamedTuple):
    root: Path
    git_dir: Path
    # Holds the objects and config that linked worktrees share.
    common_dir: Path
    # A bare repository that a person chose. git may be set to refuse one that is merely found.
    chosen_bare: bool = False

    @property
    def git(self) -> Git:
        return Git(self.root, config={"safe.bareRepository": "all"} if self.chosen_bare else {})

    @property
    def main_root(self) -> Path:
        """The checkout (or bare repository) that outlives any linked worktree."""
        if self.git_dir == self.common_dir:
            return self.root
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    @property
    def superproject(self) -> "Worktree | None":
        """The checkout that has this one as a submodule."""
        outer = find_worktree(self.root.parent) if self.root.parent != self.root else None
        if outer is None or not (outer.root / ".gitmodules").is_file():
            return None
        entry = outer.git.run("ls-files", "--stage", "--", str(self.root.relative_to(outer.root)))
        return outer if entry.startswith(b"160000") else None

    def remotes(self) -> dict[str, str]:
        """Each remote's address, `origin` first. An address may hold a credential."""
        config = (self.common_dir / "config").stat()
        return dict(_remotes(self, (config.st_ino, config.st_mtime_ns, config.st_size)))


def find_worktree(path: str | Path) -> Worktree | None:
    """The innermost checkout or bare repository around `path`, which need not exist."""
    try:
        start = Path(os.path.realpath(path))
        return next(filter(None, map(_worktree_at, (start, *start.parents))), None)
    except (OSError, ValueError):  # A name that this system cannot have, or may not read.
        return None


def chosen_worktree(folder: Path) -> Worktree | None:
    """As `find_worktree`, for a folder that a person gave as a repository."""
    found = find_worktree(folder)
    is_bare = found and found.root == found.git_dir == Path(os.path.realpath(folder))
    return found._replace(chosen_bare=True) if found and is_bare else found


def _worktree_at(folder: Path) -> Worktree | None:
    git_dir = folder / ".git"
    if git_dir.is_file():
        git_dir = _follow(git_dir, prefix="gitdir: ")
    elif folder.name != ".git" and (folder / "HEAD").is_file() and (folder / "objects").is_dir():
        git_dir = folder
    if not (git_dir / "HEAD").is_file():
        return None
    pointer = git_dir / "commondir"
    common_dir = _follow(pointer) if pointer.is_file() else git_dir
    return Worktree(folder, git_dir, common_dir) if (common_dir / "config").is_file() else None


def _follow(pointer: Path, prefix: str = "") -> Path:
    target = os.fsdecode(pointer.read_bytes()).rstrip("\r\n").removeprefix(prefix)
    return (pointer.parent / target).resolve()


@lru_cache(maxsize=64)
def _remotes(worktree: Worktree, config_version: tuple[int, ...]) -> tuple[tuple[str, str], ...]:
    # Unlike the config file, `git remote` has applied includes and `insteadOf`.
    remotes = []
    for line in decode_text(worktree.git.run("remote", "--verbose")).splitlines():
        name, _, rest = line.partition("\t")
        address, fetches, _ = rest.rpartition(" (fetch)")
        if fetches:
            remotes.append((name, address))
    return tuple(sorted(remotes, key=lambda remote: remote[0] != "origin"))
