"""Recognise a checkout as one of the connected repositories."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.db.models import QuerySet

from contexts.models import Repository
from ingestion.git import Worktree
from ingestion.models import Scan
from ingestion.repositories.checkout import identify

# Commits that a checkout was seen to hold, so that a long-lived server asks git once.
_seen: set[tuple[Path, int, str]] = set()


@dataclass(frozen=True)
class CheckoutMatch:
    repository: Repository
    # The remote that matched, when the checkout is a fork of the repository.
    upstream: str = ""


def match_checkout(repositories: QuerySet[Repository], worktree: Worktree) -> CheckoutMatch | None:
    identity = identify(worktree)
    for address in identity.own_addresses:
        if found := with_identity(repositories, address.identity):
            return CheckoutMatch(found)
    for checkout in filter(None, (worktree, identity.original)):
        # Many projects pass through one path, as in containers, so a path alone proves nothing.
        found = repositories.filter(checkouts__path=identify(checkout).path).first()
        if found and (holds_history(checkout, found) or not found.scanned_commit):
            return CheckoutMatch(found)
    for name, address in identity.addresses:
        if name != identity.own_remote and (found := with_identity(repositories, address.identity)):
            return CheckoutMatch(found, upstream=name)
    return None


def with_identity(repositories: QuerySet[Repository], identity: str) -> Repository | None:
    return repositories.filter(remotes__identity=identity).first()


def holds_history(worktree: Worktree, repository: Repository) -> bool:
    return any(_holds(worktree, commit) for commit in known_commits(repository))


def known_commits(repository: Repository) -> Iterator[str]:
    """Its last scanned commit and its first. Whatever has either is the same project."""
    if repository.scanned_commit:
        yield repository.scanned_commit
        scans = Scan.objects.filter(repository=repository).exclude(root_commit="")
        yield from scans.values_list("root_commit", flat=True)


def find_moved_repository(
    repositories: QuerySet[Repository], worktree: Worktree
) -> Repository | None:
    """The repository that this checkout seems to be, after a move or through an SSH alias."""
    names = [address.name.lower() for _, address in identify(worktree).addresses[:1]]
    for repository in repositories.exclude(scanned_commit="").order_by("pk"):
        source = repository.source
        moved = Path(source).is_absolute() and not Path(source).exists()
        # With a remote of its own on each side, shared history may just as well be a fork.
        moved = moved and not (names and repository.remotes.exists())
        if (moved or repository.name.lower() in names) and holds_history(worktree, repository):
            return repository
    return None


def _holds(worktree: Worktree, commit: str) -> bool:
    key = (worktree.common_dir, (worktree.common_dir / "config").stat().st_mtime_ns, commit)
    if key not in _seen and worktree.git.resolve(commit):
        _seen.add(key)
    return key in _seen
