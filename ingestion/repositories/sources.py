"""From a repository's row to its commits: in its folder, or in our own clone of its URL."""

from pathlib import Path

from django.conf import settings

from contexts.errors import UserError
from contexts.models import Repository
from ingestion.git import Snapshot, Worktree, find_worktree
from ingestion.git.branches import branch_tip
from ingestion.git.clone import Access, Clone
from ingestion.models import Connection
from ingestion.repositories.checkout import identify
from ingestion.repositories.encryption import decrypt
from ingestion.repositories.identity import parse_address
from ingestion.repositories.matching import match_checkout


def latest_snapshot(repository: Repository, from_forge: Access | None = None) -> Snapshot:
    """The tip of the scanned branch, fetched if need be. The caller holds the scan's lock."""
    if parse_address(repository.source):
        clone = Clone(clone_path(repository), from_forge or stored_access(repository))
        return Snapshot(clone.git, clone.update(repository.branch))
    worktree = _checkout(repository)
    return Snapshot(worktree.git, checkout_tip(worktree, repository.branch))


def checkout_tip(worktree: Worktree, branch: str) -> str:
    return branch_tip(worktree.git, branch, identify(worktree).own_remote)


def checkout_at(folder: Path) -> Worktree:
    if not folder.exists():
        raise UserError(f"There is no folder {folder}. Give a checkout's path, or a git URL.")
    if worktree := find_worktree(folder):
        return worktree
    raise UserError(f"{folder} is not a git repository. Give a checkout's path, or a git URL.")


def clone_path(repository: Repository) -> Path:
    return settings.DATA_DIR / "clones" / str(repository.organization_id) / f"{repository.pk}.git"


def stored_access(repository: Repository) -> Access:
    connection = Connection.objects.filter(repository=repository).first() or Connection()
    credential = decrypt(connection.encrypted_credential)
    return Access(repository.source, settings.GIT_TIMEOUT, credential, connection.by_operator)


def _checkout(repository: Repository) -> Worktree:
    """Reading another project that now sits at its path would mark all its knowledge as gone."""
    itself = Repository.objects.filter(pk=repository.pk)
    others = repository.checkouts.order_by("-pk").values_list("path", flat=True)
    for folder in (repository.source, *others):
        worktree = find_worktree(folder)
        if worktree and worktree.root == Path(folder):
            match = match_checkout(itself, worktree)
            if match and not match.upstream:
                return worktree
    raise UserError(
        f"{repository.source} no longer holds {repository.name}. To relink it with its data, "
        f"run in its checkout: teamlore connect . --name {repository.name}"
    )
