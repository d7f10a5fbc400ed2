"""From a repository's row to its commits: in its folder, or in our own clone of its URL."""

import os
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from django.conf import settings

from contexts.errors import UserError
from contexts.models import Repository
from ingestion.git import GitError, Snapshot, Worktree
from ingestion.git.branches import Tip, branch_tip
from ingestion.git.clone import Access, Clone
from ingestion.git.worktree import chosen_worktree
from ingestion.models import Connection, StoredCommit
from ingestion.repositories.checkout import identify
from ingestion.repositories.encryption import decrypt
from ingestion.repositories.identity import parse_address
from ingestion.repositories.matching import match_checkout


def latest_snapshot(
    repository: Repository, from_forge: Access | None = None, *, may_rewind: bool = False
) -> Snapshot:
    """The tip of the scanned branch, fetched if need be. The caller holds the scan's lock."""
    if parse_address(repository.source):
        clone = Clone(clone_path(repository), from_forge or stored_access(repository))
        return Snapshot(clone.git, clone.update(repository.branch))
    worktree, tip = _furthest_checkout(repository, may_rewind)
    if (folder := str(worktree.root)) != repository.source:
        Repository.objects.filter(pk=repository.pk, source=repository.source).update(source=folder)
        repository.source = folder
    if tip.renamed_to:
        Repository.objects.filter(pk=repository.pk, branch="").update(branch=tip.renamed_to)
        repository.branch = tip.renamed_to
    return Snapshot(worktree.git, tip.commit)


def checkout_tip(worktree: Worktree, branch: str) -> str:
    return branch_tip(worktree.git, branch, identify(worktree).own_remote).commit


def checkout_at(folder: Path) -> Worktree:
    if not os.path.exists(folder):  # noqa: PTH110 (must not raise)
        raise UserError(f"There is no folder {folder}. Give a checkout's path, or a git URL.")
    if worktree := chosen_worktree(folder):
        return worktree
    raise UserError(f"{folder} is not a git repository. Give a checkout's path, or a git URL.")


def clone_path(repository: Repository) -> Path:
    return settings.DATA_DIR / "clones" / str(repository.organization_id) / f"{repository.pk}.git"


def stored_access(repository: Repository) -> Access:
    connection = Connection.objects.filter(repository=repository).first() or Connection()
    credential = decrypt(connection.encrypted_credential)
    return Access(repository.source, settings.GIT_TIMEOUT, credential, connection.by_operator)


def _furthest_checkout(repository: Repository, may_rewind: bool) -> tuple[Worktree, Tip]:
    found, errors = [], []
    for worktree in _checkouts(repository):
        try:
            tip = branch_tip(worktree.git, repository.branch, identify(worktree).own_remote)
            found.append((worktree, tip))
        except GitError as error:
            errors.append(error)
    current = [checkout for checkout in found if not _is_outdated(*checkout, repository)]
    if current or (found and may_rewind):
        return reduce(_further, current or found)
    if found:
        raise UserError(
            f"{found[0][0].root} is behind the last scan of {repository.name}. Run `git fetch` "
            "there or, to go back to its commit, `teamlore scan --full`."
        )
    if errors:
        raise errors[0]
    raise UserError(
        f"{repository.source} no longer holds {repository.name}. To relink it with its data, "
        f"run in its checkout: teamlore connect . --name {repository.name}"
    )


def _checkouts(repository: Repository) -> Iterator[Worktree]:
    """Reading another project that now sits at its path would mark all its knowledge as gone."""
    itself = Repository.objects.filter(pk=repository.pk)
    others = repository.checkouts.order_by("-pk").values_list("path", flat=True)
    for folder in dict.fromkeys(map(Path, (repository.source, *others))):
        worktree = chosen_worktree(folder)
        if worktree and worktree.root == folder:
            match = match_checkout(itself, worktree)
            if match and not match.upstream:
                yield worktree


def _is_outdated(worktree: Worktree, tip: Tip, repository: Repository) -> bool:
    """Whether it stopped fetching at a commit before the scanned one. A force-push is not so."""
    scanned = repository.scanned_commit
    if scanned in ("", tip.commit) or worktree.git.resolve(scanned):
        return False
    known = StoredCommit.objects.filter(history__repository=repository)
    return known.filter(hash=tip.fetched or tip.commit).exists()


def _further(one: tuple[Worktree, Tip], other: tuple[Worktree, Tip]) -> tuple[Worktree, Tip]:
    for ahead, behind in ((one, other), (other, one)):
        if ahead[0].git.is_ancestor(behind[1].commit, ahead[1].commit):
            return ahead
    return max(one, other, key=lambda checkout: checkout[1].committed)
