"""Write a connected repository's rows. Nothing here runs git."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from contexts.access import Actor, Right
from contexts.errors import Conflict, Invalid
from contexts.models import Checkout, Membership, Remote, Repository, Token
from contexts.store import delete_repository, lock_organization
from ingestion.git.clone import remove_clone
from ingestion.models import Connection, Scan
from ingestion.models.connections import forge_link
from ingestion.repositories.encryption import encrypt
from ingestion.repositories.identity import Address, parse_address, remote_identity
from ingestion.repositories.matching import with_identity
from ingestion.repositories.sources import clone_path
from ingestion.scan_runs.schedule import request_scan
from proposals.restricting import withhold_from_organization

MAX_NAME = 200
MAX_CREDENTIAL = 20_000
# As copied from a browser. GitLab's groups nest, so it ends a project's path with `/-/`.
_PAGE_INSIDE = re.compile(
    r"((?:github\.com|bitbucket\.org|codeberg\.org)/[^/]+/[^/]+)/.+|(.+?)/-/.+"
)


@dataclass(frozen=True)
class RepositorySource:
    """Where a repository is read from."""

    # A folder, or a URL without its secret.
    location: str
    # The URL itself, or the folder's own remote.
    address: Address | None = None
    checkout: str = ""
    credential: str = field(default="", repr=False)
    # A forge picked it, and supplies a credential for each scan.
    through_forge: bool = False
    # Typed into a page, so nothing is matched by it until a scan has seen what it holds.
    unidentified: bool = False
    # Its address through an SSH alias, or the other way round.
    other_addresses: tuple[Address, ...] = ()

    @property
    def private(self) -> bool:
        """A repository that needs a credential starts out restricted."""
        return bool(self.credential) or self.through_forge

    @property
    def default_name(self) -> str:
        folder = re.split(r"[/\\]", self.location)[-1].removesuffix(".git")
        name = self.address.name if self.address else f"local/{folder}"
        return re.sub(r"[^\w./@+~-]+", "-", name).lstrip(".")[: MAX_NAME - 10]


def remote_source(address: Address, credential: str = "") -> RepositorySource:
    """`credential` is a token, `user:token` or a private key; the address may carry one too."""
    if inside := _PAGE_INSIDE.fullmatch(f"{address.host}/{address.path}"):
        whole = f"https://{inside[1] or inside[2]}"
        raise Invalid("source", f"is a page inside a repository. Give {whole}")
    credential = credential.strip().lstrip("\ufeff").replace("\r\n", "\n")
    if len(credential) > MAX_CREDENTIAL:
        raise Invalid("credential", f"has more than {MAX_CREDENTIAL:,} characters")
    if address.scheme not in ("https", "http"):
        if credential and "PRIVATE KEY" not in credential:
            raise Invalid("credential", "an SSH address takes a private key, not a token")
    elif "\n" in credential:
        raise Invalid("credential", "an HTTPS address takes a token, not a private key")
    elif token := credential or address.password:
        with_user = ":" in credential
        credential = token if with_user else f"{address.user or 'x-access-token'}:{token}"
    elif len(address.user) >= 20 and any(map(str.isdigit, address.user)):
        credential = f"{address.user}:"  # https://TOKEN@host, as opposed to a person's name.
    return RepositorySource(address.url, address, credential=credential)


def checked_name(name: str) -> str:
    name = name.strip()
    if name and not (len(name) <= MAX_NAME and re.fullmatch(r"\w[\w.@+~-]*(/[\w.@+~-]+)*", name)):
        raise Invalid("name", "use the form owner/name, in letters, digits and . _ -")
    return name


def checked_branch(branch: str) -> str:
    branch = branch.strip()
    if len(branch) > 255 or not branch.isprintable() or re.search(r"^-|[ :*?\[\\]|\.\.", branch):
        raise Invalid("branch", f"{branch[:60]!r} is not a branch's name")
    return branch


def repositories_of(organization_id: int) -> QuerySet[Repository]:
    return Repository.objects.filter(organization_id=organization_id)


def named(organization_id: int, name: str) -> Repository | None:
    return repositories_of(organization_id).filter(name__iexact=name).first() if name else None


def _require_free(organization_id: int, name: str, repository: Repository | None) -> None:
    if named(organization_id, name) not in (None, repository):
        raise Conflict(f"{name} is the name of another repository. Choose a different one.")


def free_name(organization_id: int, name: str) -> str:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(name for name in names if not named(organization_id, name))


@transaction.atomic
def register(
    actor: Actor,
    source: RepositorySource,
    existing: Repository | None = None,
    *,
    name: str = "",
    branch: str | None = None,
) -> Repository:
    """Create the repository or point it at `source`. Without a name or branch it keeps its own."""
    actor.require_on(None, Right.MANAGE)
    organization = actor.organization.pk
    lock_organization(organization)
    # Looked up again under the lock: two commands may connect one repository at once.
    ours = repositories_of(organization)
    # An earlier try that failed gives up its name, or its address.
    same_name, here = Q(name__iexact=name or source.default_name), Q(source=source.location)
    tries = ours.filter(same_name | here if existing else same_name & ~here)
    discard_failed_connects(tries.exclude(pk=existing.pk) if existing else tries)
    known = with_identity(ours, source.address.identity) if source.address else None
    if existing and known and known != existing:
        raise Conflict(f"That remote is already connected as {known.name}.")
    meant = existing or named(organization, name)
    if known and known != meant and is_former_address(known, source):
        if not name:
            raise Conflict(
                f"That is a former address of {known.name}. Give that name to go back to it, "
                "or a new name if another project is there now."
            )
        known.remotes.filter(identity=remote_identity(source.location)).delete()
        known = None
    twin = ours.filter(source=source.location, scanned_commit="").first()
    repository = (existing and ours.get(pk=existing.pk)) or known or twin
    _require_free(organization, name, repository)
    if repository is None:
        name = name or free_name(organization, source.default_name)
        repository = Repository(organization_id=organization)
    # Also when a first try without a credential failed, and left it open to everyone.
    if source.private and not repository.scanned_commit and not _has_credential(repository):
        repository.restricted = True
    before = repository.source
    repository.name, repository.source = name or repository.name, source.location
    if branch is not None:
        repository.branch = branch
    # Not the bookmark, which a running scan may be moving.
    changed = ["name", "source", "branch", "restricted"]
    repository.save(update_fields=changed if repository.pk else None)
    if not source.unidentified:
        link(repository, source)
    _store_connection(actor, repository, source, before)
    if before != source.location:
        actor.audit("connected", f"repository {repository.name}", repository)
    return repository


def is_former_address(repository: Repository, source: RepositorySource) -> bool:
    if source.through_forge:
        return False  # A forge knows a repository by its own id.
    now, given = remote_identity(repository.source), remote_identity(source.location)
    return bool(now and given) and now != given


def _has_credential(repository: Repository) -> bool:
    stored = Connection.objects.filter(repository=repository.pk).exclude(encrypted_credential="")
    return bool(repository.pk) and (stored.exists() or forge_link(repository).exists())


def link(repository: Repository, source: RepositorySource) -> None:
    """Record the source's remote and folder. Earlier ones stay, so that old clones still match."""
    owner: dict[str, Any] = {"organization_id": repository.organization_id}
    if source.address:
        _, new = Remote.objects.get_or_create(
            identity=source.address.identity, defaults={"repository": repository}, **owner
        )
        if source.address.web_url and (new or not repository.web_url):
            repository.web_url = source.address.web_url
            repository.save(update_fields=["web_url"])
    for address in source.other_addresses:
        Remote.objects.get_or_create(
            identity=address.identity, defaults={"repository": repository}, **owner
        )
    if source.checkout:
        Checkout.objects.update_or_create(
            path=source.checkout, defaults={"repository": repository}, **owner
        )


def _store_connection(
    actor: Actor, repository: Repository, source: RepositorySource, before: str
) -> None:
    connection, _ = Connection.objects.get_or_create(repository=repository)
    old, new = parse_address(before), parse_address(source.location)
    # Whoever may change the address must not be able to send the stored token elsewhere.
    same_remote = old and new and _endpoint(old) == _endpoint(new)
    if source.credential or not same_remote:
        connection.encrypted_credential = encrypt(source.credential)
        forge_link(repository).delete()
    connection.by_operator, connection.unidentified = actor.is_operator, source.unidentified
    connection.name_is_provisional = connection.unverified = False
    connection.save()


def _endpoint(address: Address) -> tuple[object, ...]:
    return address.scheme, address.host, address.port, address.identity


@transaction.atomic
def disconnect_repository(actor: Actor, repository: Repository) -> None:
    """Stop scanning, and forget the credential and clone. Its knowledge stays."""
    actor.require_on(repository, Right.MANAGE)
    repository.source = ""
    repository.save(update_fields=["source"])
    Connection.objects.filter(repository=repository).delete()
    forge_link(repository).delete()
    Scan.objects.filter(repository=repository).update(
        requested_at=None, retry_at=None, stage="", error="", attempts=0
    )
    actor.audit("disconnected", f"repository {repository.name}", repository)
    clone = clone_path(repository)
    transaction.on_commit(lambda: remove_clone(clone))


@transaction.atomic
def erase_repository(actor: Actor, repository: Repository) -> None:
    """Delete it with all its contexts, proposals and history."""
    lock_organization(repository.organization_id)
    disconnect_repository(actor, repository)
    actor.audit("deleted", f"repository {repository.name}")
    delete_repository(repository)


def discard_failed_connects(repositories: QuerySet[Repository]) -> None:
    """Delete those that a page connected, that could not be read and that nothing refers to."""
    failed = repositories.filter(
        connection__unverified=True,
        scanned_commit="",
        scan__error__gt="",
        scan__requested_at=None,
        scan__stage="",
        contexts=None,
        proposals=None,
    ).exclude(pk__in=Token.objects.exclude(repository=None).values("repository"))
    for repository in failed:
        with transaction.atomic():
            lock_organization(repository.organization_id)
            if failed.filter(pk=repository.pk).exists():
                delete_repository(repository)


@transaction.atomic
def configure_repository(
    actor: Actor,
    repository: Repository,
    *,
    name: str,
    branch: str,
    interval: timedelta | None,
    members: Iterable[Membership] | None,
) -> None:
    """`members` restricts it to them and the owners; None shows it to the whole organization."""
    actor.require_on(repository, Right.MANAGE)
    lock_organization(repository.organization_id)
    name, branch = checked_name(name) or repository.name, checked_branch(branch)
    _require_free(repository.organization_id, name, repository)
    if branch != repository.branch and repository.source:
        request_scan(repository)
    if name != repository.name:
        Connection.objects.filter(repository=repository).update(name_is_provisional=False)
        actor.audit("renamed", f"repository {repository.name} to {name}", repository)
    if branch != repository.branch:
        actor.audit("changed", f"the branch of {name} to {branch or 'its default'}", repository)
    if interval != repository.scan_interval:
        actor.audit("changed", f"how often {name} is scanned, to {interval or 'never'}", repository)
    chosen = None if members is None else set(members)
    if chosen != (set(repository.members.all()) if repository.restricted else None):
        if chosen is None:
            actor.audit("opened", f"repository {name} to every member", repository)
        else:
            who = ", ".join(["owners", *sorted(member.user.email for member in chosen)])
            actor.audit("restricted", f"repository {name} to {who}", repository)
    repository.name, repository.branch, repository.scan_interval = name, branch, interval
    repository.restricted = chosen is not None
    repository.save(update_fields=["name", "branch", "scan_interval", "restricted"])
    repository.members.set(chosen or ())
    if repository.restricted:
        withhold_from_organization(repository)
