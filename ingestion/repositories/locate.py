"""Which connected repository a command, tool call or hook means."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.db.models import QuerySet

from contexts.access import Actor
from contexts.errors import NotFound
from contexts.models import Checkout, Repository
from contexts.raw import built_once
from ingestion.git import Worktree
from ingestion.repositories.checkout import (
    NotACheckout,
    checkouts_holding,
    checkouts_meant,
    names_folder,
    with_superprojects,
)
from ingestion.repositories.identity import parse_address
from ingestion.repositories.matching import find_moved_repository, match_checkout, with_identity

_CHOICES_SHOWN = 20
_LONGEST_NAME = 1_000


@dataclass(frozen=True)
class Located:
    repository: Repository
    # The caller's own checkout of it, if they are in one. Their paths are relative to this.
    root: Path | None = None
    # Worth passing on to the caller: which remote matched, when it was not their own.
    note: str = ""


class Unconnected(NotFound):
    """The caller is in a checkout that no visible repository matches."""


def resolve_repository(
    actor: Actor,
    name: str | None = None,
    folder: str | Path | None = None,
    paths: Iterable[str] = (),
) -> Located:
    """Go by `name`, else absolute `paths`, else `folder`, else the only repository visible.

    `folder` is where a caller on this machine runs. Without it the disk is never read, so a
    remote caller learns nothing about it.
    """
    name, paths = (name or "").strip(), list(paths)
    if folder is None:
        pointed_at, unconnected = _by_stored_checkout(actor, paths), []
    else:
        visible = Repository.objects.visible_to(actor)
        try:
            checkouts = checkouts_meant(folder, name, paths)
        except NotACheckout as error:
            raise NotACheckout(f"{error} {_choices(visible)}") from None
        # A path into an unconnected submodule means its parent. Working in one does not.
        by_path = not names_folder(name) and bool(checkouts_holding(paths))
        located = {
            c: _locate_any(visible, with_superprojects(c) if by_path else [c]) for c in checkouts
        }
        pointed_at = list(filter(None, located.values()))
        unconnected = [checkout for checkout in checkouts if not located[checkout]]

    if name and (folder is None or not names_folder(name)):
        repository = find_repository(actor, name)
        if folder is not None and paths:
            pointed_at += filter(None, [_locate_any(visible, checkouts_meant(folder))])
        return next((p for p in pointed_at if p.repository == repository), Located(repository))
    if len({place.repository for place in pointed_at}) > 1:
        names = sorted({place.repository.name for place in pointed_at})
        raise NotFound(f"The paths are in {' and '.join(names)}. Ask about one at a time.")
    if pointed_at:
        return pointed_at[0]
    visible = Repository.objects.visible_to(actor)
    if unconnected:
        raise _unconnected(visible, unconnected[0])
    if len(only := visible[:2]) == 1:
        return Located(only[0])
    raise NotFound(f"Nothing says which repository is meant. {_choices(visible)}")


def find_repository(actor: Actor, name: str) -> Repository:
    """By `owner/name`, by its remote in any spelling, or by a last part that only one has."""
    found = None
    if address := parse_address(name):
        name = address.identity
        found = with_identity(Repository.objects.visible_to(actor), name)
    elif name.isprintable() and len(name) <= _LONGEST_NAME:
        lookups = [("name__iexact", name), ("remotes__identity", name.lower())]
        # The likelier goes first: an identity starts with a host.
        lookups = lookups[::-1] if "." in name.partition("/")[0] else lookups
        found = next((row for each in lookups for row in _first_two(actor, *each)), None)
        if not found and len(similar := _first_two(actor, "name__iendswith", f"/{name}")) == 1:
            found = similar[0]
    if found is None:
        choices = _choices(Repository.objects.visible_to(actor))
        raise NotFound(f"No repository is connected as {name[:255]!r}. {choices}")
    return found


@built_once
def _first_two(actor: Actor, lookup: str, value: str) -> QuerySet[Repository]:
    return Repository.objects.visible_to(actor).filter(**{lookup: value})[:2]


def locate_checkout(actor: Actor, worktree: Worktree) -> Located | None:
    """For callers that also work in an unconnected checkout."""
    return _locate(Repository.objects.visible_to(actor), worktree)


def locate_remote_checkout(
    actor: Actor, remotes: Sequence[str], checkout: str
) -> Repository | None:
    """A checkout on the caller's own machine, by its remotes' identities, and by nothing else."""
    visible = Repository.objects.visible_to(actor)
    for identity in filter(str.isprintable, remotes):
        if repository := with_identity(visible, identity):
            return repository
    # An operator who serves their own laptop may have connected a folder that has no remote.
    if actor.is_operator and not remotes and checkout.isprintable():
        return visible.filter(checkouts__path=checkout).first()
    return None


def _locate(visible: QuerySet[Repository], worktree: Worktree) -> Located | None:
    match = match_checkout(visible, worktree)
    if match is None:
        return None
    note = f"Using {match.repository.name}, which matches the remote `{match.upstream}`."
    return Located(match.repository, worktree.root, note if match.upstream else "")


def _locate_any(visible: QuerySet[Repository], checkouts: Iterable[Worktree]) -> Located | None:
    return next(filter(None, (_locate(visible, checkout) for checkout in checkouts)), None)


def _by_stored_checkout(actor: Actor, typed: list[str]) -> list[Located]:
    """An operator who calls their own laptop over HTTP still names files by their real paths."""
    paths = [path for path in map(Path, typed) if path.is_absolute()]
    if not paths or not actor.is_operator:
        return []
    checkouts = Checkout.objects.filter(repository__in=Repository.objects.visible_to(actor))
    known = {checkout.path: checkout for checkout in checkouts.select_related("repository")}
    found = []
    for path in paths:
        roots = (root for root in (path, *path.parents) if os.path.normcase(root) in known)
        if root := next(roots, None):
            found.append(Located(known[os.path.normcase(root)].repository, root))
    return found


def _unconnected(visible: QuerySet[Repository], worktree: Worktree) -> Unconnected:
    root = str(worktree.root)
    connect = f'teamlore connect "{root}"' if " " in root else f"teamlore connect {root}"
    if (parent := worktree.superproject) and (outer := _locate(visible, parent)):
        name = outer.repository.name
        return Unconnected(
            f"{root} is a submodule of {name}, and is not connected itself. "
            f"Name the repository {name}, or run: {connect}"
        )
    if earlier := find_moved_repository(visible, worktree):
        return Unconnected(
            f"{root} is not connected, but looks like {earlier.name}. "
            f"To relink it with its data, run: {connect} --name {earlier.name}"
        )
    return Unconnected(f"{root} is not connected. Run: {connect}")


def _choices(visible: QuerySet[Repository]) -> str:
    names = list(visible.order_by("name").values_list("name", flat=True)[: _CHOICES_SHOWN + 1])
    if not names:
        return "None is connected yet. Run: teamlore connect PATH"
    more = " and others" if names[_CHOICES_SHOWN:] else ""
    return f"Name one of: {', '.join(names[:_CHOICES_SHOWN])}{more}"
