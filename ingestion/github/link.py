"""Whether a repository is linked to GitHub. Asking imports nothing that talks to it."""

from contexts.models import Repository
from ingestion.models import GitHubRepository


def github_link(repository: Repository) -> GitHubRepository | None:
    links = GitHubRepository.objects.select_related("account")
    if linked := links.filter(repository=repository).first():
        linked.repository = repository
    return linked
