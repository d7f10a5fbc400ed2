"""Connect repositories that were picked from GitHub's list, and follow them when they move."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.errors import Conflict, Invalid, RateLimited
from contexts.models import Remote, Repository
from contexts.store import lock_organization
from ingestion.git.clone import Access
from ingestion.github.auth import checked_repository, repository_client
from ingestion.github.client import FULL_NAME, GitHubError
from ingestion.models import GitHubAccount, GitHubRepository
from ingestion.repositories import registry
from ingestion.repositories.identity import parse_address
from ingestion.repositories.matching import with_identity
from ingestion.scan_runs.schedule import request_scan


def connect_picked(actor: Actor, account: GitHubAccount, full_name: str) -> Repository:
    """One that is already connected, by folder or URL, keeps its data."""
    actor.require_on(None, Right.MANAGE)
    record = checked_repository(account, _checked_name(full_name))
    fields = {
        "account": account,
        "github_id": record["id"],
        "full_name": _checked_name(record["full_name"]),
        "default_branch": record["default_branch"],
    }
    with transaction.atomic():
        lock_organization(account.organization_id)
        source = _source(GitHubRepository(**fields))
        assert source.address
        on_host = registry.repositories_of(account.organization_id).filter(
            github__account__web_url=account.web_url
        )
        # A renamed repository answers to its old name only until another takes that name.
        moved_away = on_host.exclude(github__full_name__iexact=fields["full_name"])
        Remote.objects.filter(
            identity=source.address.identity,
            repository__in=moved_away.exclude(github__github_id=record["id"]),
        ).delete()
        renamed = on_host.filter(github__github_id=record["id"]).first()
        repository = registry.register(actor, source, renamed)
        GitHubRepository.objects.update_or_create(repository=repository, defaults=fields)
        request_scan(repository)
    return repository


def set_commenting(actor: Actor, linked: GitHubRepository, wanted: bool) -> None:
    actor.require_on(linked.repository, Right.MANAGE)
    if wanted != bool(linked.comments_since):
        linked.comments_since = timezone.now() if wanted else None
        linked.save(update_fields=["comments_since"])
        subject = f"pull request comments on {linked.repository.name}"
        actor.audit("enabled" if wanted else "disabled", subject, linked.repository)


def git_access(linked: GitHubRepository) -> Access:
    token = repository_client(linked.account, linked.full_name).token
    return Access(linked.clone_url, settings.GIT_TIMEOUT, f"x-access-token:{token}")


def follow_repository(linked: GitHubRepository) -> None:
    """Before a fetch: take up a new name, or say that the repository is out of reach."""
    try:
        record = checked_repository(linked.account, linked.full_name)
    except RateLimited:
        return  # git has a limit of its own, so the scan can go on.
    except GitHubError as error:
        if error.status is None or error.status >= 500:
            return  # git may still answer. The steps that need the API report the outage.
        if not error.absent:
            raise
        raise GitHubError(
            f"{linked.full_name} was deleted, or {linked.account} may no longer read it. "
            "Restore its access on GitHub, or disconnect it."
        ) from None
    if record["id"] != linked.github_id:
        raise Conflict(
            f"{linked.full_name} is now another repository on GitHub. "
            "Pick the one that you mean from the GitHub page again."
        )
    now = _checked_name(record["full_name"]), record["default_branch"]
    if now != (linked.full_name, linked.default_branch):
        _record_rename(linked, *now)


@transaction.atomic
def _record_rename(linked: GitHubRepository, full_name: str, default_branch: str) -> None:
    repository, organization = linked.repository, linked.repository.organization_id
    lock_organization(organization)
    linked.full_name, linked.default_branch = full_name, default_branch
    source = _source(linked)
    assert source.address
    holder = with_identity(registry.repositories_of(organization), source.address.identity)
    if holder not in (None, repository):
        raise Conflict(f"It was renamed to {full_name}, which is connected as {holder}.")
    linked.save(update_fields=["full_name", "default_branch"])
    # Its name here stays, since agents' settings and scripts may use it.
    repository.source, repository.web_url = source.location, source.address.web_url
    repository.save(update_fields=["source", "web_url"])
    registry.link(repository, source)


def _source(linked: GitHubRepository) -> registry.RepositorySource:
    url = linked.clone_url
    return registry.RepositorySource(url, parse_address(url), through_forge=True)


def _checked_name(full_name: str) -> str:
    if not FULL_NAME.fullmatch(full_name):
        raise Invalid("repository", f"{full_name[:60]!r} is not of the form owner/name")
    return full_name
