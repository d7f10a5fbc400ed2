"""Which checkout a caller means, and what identifies it. Hooks use this without Django."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from contexts.errors import NotFound
from ingestion.git.worktree import Worktree, find_worktree
from ingestion.repositories.identity import Address, parse_address, with_real_host


class NotACheckout(NotFound):
    """A folder that was given as a repository is not one."""


class CheckoutIdentity(NamedTuple):
    # What `Checkout.path` stores. Linked worktrees share it.
    path: str
    # Its own remote first, then those that it is a fork of, each with the remote's name.
    # One that uses an SSH alias has two.
    addresses: tuple[tuple[str, Address], ...] = ()
    # For a clone of a folder on this machine: that folder, which may be gone.
    cloned_from: Path | None = None

    @property
    def remotes(self) -> tuple[str, ...]:
        """The identities to look it up by, in order."""
        return tuple(dict.fromkeys(address.identity for _, address in self.addresses))

    @property
    def own_remote(self) -> str:
        return self.addresses[0][0] if self.addresses else "origin"

    @property
    def own_addresses(self) -> list[Address]:
        return [address for name, address in self.addresses if name == self.own_remote]

    @property
    def original(self) -> Worktree | None:
        """The checkout at `cloned_from`."""
        found = self.cloned_from and find_worktree(self.cloned_from)
        return found if found and self.cloned_from in (found.root, found.git_dir) else None


def identify(worktree: Worktree) -> CheckoutIdentity:
    """A clone of another folder has that folder's remotes."""
    identity = CheckoutIdentity(os.path.normcase(worktree.main_root), _addresses(worktree))
    if identity.addresses or not (origin := worktree.remotes().get("origin")):
        return identity
    source = Path(os.path.realpath(worktree.main_root / local_path(origin)))
    original = (identity := identity._replace(cloned_from=source)).original
    return identity._replace(addresses=_addresses(original)) if original else identity


def names_folder(name: str) -> bool:
    """Whether a `repo` argument is a folder, as opposed to a name or a remote."""
    return name.startswith(".") or Path(name).is_absolute()


def checkouts_meant(
    folder: str | Path, name: str = "", paths: Iterable[str] = ()
) -> list[Worktree]:
    """The one at the folder `name`, else those that hold absolute `paths`, else `folder`'s."""
    if names_folder(name):
        if named := find_worktree(Path(folder, name)):
            return [named]
        raise NotACheckout(f"{os.path.realpath(Path(folder, name))} is not a git repository.")
    return checkouts_holding(paths) or list(filter(None, [find_worktree(folder)]))


def checkouts_holding(paths: Iterable[str]) -> list[Worktree]:
    found = (find_worktree(path) for path in paths if Path(path).is_absolute())
    return list(dict.fromkeys(filter(None, found)))


def with_superprojects(worktree: Worktree | None) -> Iterator[Worktree]:
    """A submodule's files also belong to each checkout around it."""
    while worktree:
        yield worktree
        worktree = worktree.superproject


def local_path(source: str) -> Path:
    """A folder, given plainly or as a file:// URL."""
    if not source.startswith("file://"):
        return Path(source).expanduser()
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(source).path))


def _addresses(worktree: Worktree) -> tuple[tuple[str, Address], ...]:
    """Leaves out remotes of other projects, such as a library merged in as a subtree."""
    found = {n: a for n, url in worktree.remotes().items() if (a := parse_address(url))}
    if not found:
        return ()
    own = next((name for name in ("origin", "upstream") if name in found), next(iter(found)))
    project = _project(found[own])
    forked_from = {n: a for n, a in found.items() if n == "upstream" or _project(a) == project}
    named = ({own: found[own]} | forked_from).items()
    return tuple((name, each) for name, address in named for each in with_real_host(address))


def _project(address: Address) -> str:
    return address.identity.rpartition("/")[2]
