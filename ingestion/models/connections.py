from django.db import models

from contexts.models import Repository
from ingestion.models.github import GitHubRepository


def forge_link(repository: Repository) -> models.QuerySet[GitHubRepository]:
    """The row, if any, by which a forge supplies the repository's credential."""
    return GitHubRepository.objects.filter(repository=repository)


class Connection(models.Model):
    """How scans may reach `Repository.source`."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="connection")
    # An operator connected it, so git may use this machine's SSH keys and credential helpers.
    by_operator = models.BooleanField(default=False)
    # `user:token` or an SSH private key; see `ingestion.repositories.encryption`.
    encrypted_credential = models.TextField(blank=True)
    # A page cannot run git, so the next scan finds out what a source given in one is.
    unidentified = models.BooleanField(default=False)
    # Given in a page and not read yet. If its scan fails, it is not tried again unasked.
    unverified = models.BooleanField(default=False)
    name_is_provisional = models.BooleanField(default=False)
