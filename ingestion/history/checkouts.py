"""Which history a caller means. In a checkout it is that of HEAD, connected or not."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from contexts.access import Actor
from contexts.errors import NotFound, UserError
from contexts.models import Repository
from ingestion.git import Snapshot, Worktree, find_worktree
from ingestion.models import History
from ingestion.repositories.checkout import NotACheckout, checkouts_meant, names_folder
from ingestion.repositories.locate import locate_checkout, resolve_repository

# For each checkout seen by this process: the files that said where HEAD was, and the id and
# version of the history that matched them. While both hold, no git process is needed.
_current: dict[tuple[int, int, Path], tuple[list[object], int, str]] = {}


class NotARepository(UserError):
    hint = "Initialize git with: git init"

    def __init__(self) -> None:
        super().__init__("Not a git repository")


def find_history(
    actor: Actor, name: str | None = None, folder: Path | None = None, paths: Iterable[str] = ()
) -> tuple[History, Path | None]:
    """The history, and the checkout's root if the caller is in one.

    `folder` is where a caller on this machine runs. Without it, the disk is never read.
    """
    name, paths = (name or "").strip(), list(paths)
    if folder is not None and (not name or names_folder(name)):
        with suppress(NotACheckout):
            for meant in checkouts_meant(folder, name, paths):
                return checkout_history(actor, meant), meant.root
        # Desktop apps start servers in these folders, which say nothing of the project.
        nowhere = not name and folder in (Path(folder.anchor), Path.home())
        if not nowhere or not Repository.objects.visible_to(actor).exists():
            raise NotARepository
    located = resolve_repository(actor, name, folder, paths)
    if folder is not None and located.root and (worktree := find_worktree(located.root)):
        return checkout_history(actor, worktree), worktree.root
    return repository_history(located.repository), located.root


def repository_history(repository: Repository) -> History:
    """As of the last scan. The caller has checked that the repository is visible."""
    if history := History.objects.filter(repository=repository).exclude(version="").first():
        return history
    raise NotFound(f"{repository.name} has no history yet: its first scan has not finished.")


def checkout_history(actor: Actor, worktree: Worktree) -> History:
    key, stamp = (actor.organization.pk, actor.user.pk, worktree.root), _stamp(worktree)
    seen, pk, version = _current.get(key, ([], 0, ""))
    history = History.objects.filter(pk=pk, version=version).first() if seen == stamp else None
    if history is None:
        history = _read(actor, worktree)
        _current[key] = (stamp, history.pk, history.version)
    return history


def _read(actor: Actor, worktree: Worktree) -> History:
    from ingestion.history.store import copy_history, state_of, update_history

    owned = History.objects.filter(organization=actor.organization, user=actor.user)
    path = os.path.normcase(worktree.root)
    head = worktree.git.resolve("HEAD")
    if head is None:
        # No commits yet. No row has this id, so every question gets an empty answer.
        return History(pk=0, organization=actor.organization, checkout=path)
    snapshot = Snapshot(worktree.git, head)
    history = owned.filter(checkout=path).first()
    if history is None:
        located = locate_checkout(actor, worktree)
        scanned = located and History.objects.filter(repository=located.repository).first()
        if scanned and (scanned.tip, scanned.boundary, scanned.mailmap) == state_of(snapshot):
            return scanned
        related = scanned or owned.filter(checkout=os.path.normcase(worktree.main_root)).first()
        _delete_for_missing_checkouts(owned)
        history, _ = owned.get_or_create(
            organization=actor.organization, user=actor.user, checkout=path
        )
        if related and related != history:
            copy_history(related, history)
    update_history(history, snapshot, lambda since: snapshot.history(since=since))
    return history


def _delete_for_missing_checkouts(histories: Iterable[History]) -> None:
    for history in histories:
        if not Path(history.checkout).exists():
            history.delete()


def _stamp(worktree: Worktree) -> list[object]:
    """Differs whenever HEAD's commit, the depth of the clone or the .mailmap may."""
    own, common = worktree.git_dir, worktree.common_dir
    head = (own / "HEAD").read_bytes()
    stamp: list[object] = [head]
    with suppress(OSError):
        stamp.append((common / os.fsdecode(head.removeprefix(b"ref: ").strip())).read_bytes())
    watched = ("packed-refs", "shallow", "reftable/tables.list")
    for file in (*(common / n for n in watched), own / watched[-1], worktree.root / ".mailmap"):
        with suppress(OSError):
            status = file.stat()
            stamp.append((file.name, status.st_ino, status.st_mtime_ns, status.st_size))
    return stamp
