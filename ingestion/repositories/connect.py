"""Connect a folder or URL, or relink one to the repository that it already is."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from contexts.access import Actor, Right
from contexts.errors import Conflict, Forbidden, Invalid, UserError
from contexts.models import Repository
from contexts.store import lock_organization
from ingestion.git import Worktree, find_worktree
from ingestion.git.clone import Access, Clone
from ingestion.git.runner import require_supported_git
from ingestion.models import Connection
from ingestion.repositories import matching, registry
from ingestion.repositories.checkout import identify, local_path
from ingestion.repositories.identity import PUBLIC_FORGES, Address, parse_address
from ingestion.repositories.registry import RepositorySource
from ingestion.repositories.sources import checkout_at, checkout_tip, stored_access
from ingestion.scan_runs.schedule import request_scan


@dataclass(frozen=True)
class Connected:
    repository: Repository
    # Worth telling the user: how a repository that was already connected has changed.
    note: str = ""


def connect_repository(
    actor: Actor, source: str, *, name: str = "", branch: str | None = None
) -> Connected:
    """For commands: git checks the source first, so a mistake leaves nothing behind."""
    if not actor.is_operator:
        raise Forbidden("Only an operator may connect from this machine's command line.")
    actor.require(Right.MANAGE)
    require_supported_git()
    name = registry.checked_name(name)
    branch = branch and registry.checked_branch(branch)
    address = parse_address(source)
    before = {each.pk: each for each in registry.repositories_of(actor.organization.pk)}
    if address and ("://" in source or not Path(source).exists()):
        connected = Connected(_connect_url(actor, address, name, branch))
    else:
        connected = _connect_checkout(actor, checkout_at(_folder(source)), name, branch)
    now, notes = connected.repository, [connected.note]
    was = before.get(now.pk, now)
    if was.name != now.name:
        notes.append(f"This was connected as {was.name}, which is now named {now.name}.")
    if was.branch != now.branch:
        branches = [each.branch or "its default branch" for each in (now, was)]
        notes.append(f"Scans now read {' instead of '.join(branches)}.")
    return Connected(now, " ".join(filter(None, notes)))


@transaction.atomic
def connect_from_page(
    actor: Actor,
    source: str,
    existing: Repository | None = None,
    *,
    name: str = "",
    branch: str | None = None,
    credential: str = "",
) -> Repository:
    """For pages, which never run git: the scan that this requests reports a bad source."""
    name = registry.checked_name(name)
    branch = branch and registry.checked_branch(branch)
    ours = registry.repositories_of(actor.organization.pk)
    if address := parse_address(source):
        vet_address(address)
        found = registry.remote_source(address, credential)
        known = matching.with_identity(ours, address.identity)
        found = replace(found, unidentified=bool(existing and not known))
        known = None if known and registry.is_former_address(known, found) else known
    elif not actor.is_operator:
        raise Invalid("source", "give an HTTPS or SSH URL; only an operator may connect a folder")
    else:
        found = RepositorySource(str(_page_folder(source)), unidentified=True)
        known = _last_in_folder(ours, found.location, name)
    if known and not existing and known.scanned_commit:
        _require_same_settings(known, name, branch)
    existing = existing or (None if address else known)
    unread = Connection.objects.filter(repository=existing or known, unverified=True).first()
    if unread and branch is None and not unread.repository.scanned_commit:
        branch = ""  # The first try may have failed for its mistyped branch.
    if unread and existing and existing.source != found.location and not existing.scanned_commit:
        existing.remotes.all().delete()  # A mistyped address is no former one.
    repository = registry.register(actor, found, existing, name=name, branch=branch)
    is_new = not (existing or known)
    Connection.objects.filter(repository=repository).update(
        unverified=is_new or bool(unread or (existing and not existing.source)),
        name_is_provisional=not name and (is_new or bool(unread and unread.name_is_provisional)),
    )
    request_scan(repository)
    return repository


def _page_folder(source: str) -> Path:
    folder = _folder(source.strip(), relative=False)
    if not folder.is_absolute():
        raise Invalid("source", "give a git URL, or the full path of a folder on the server")
    if not (settings.EMBEDDED or os.path.exists(folder)):  # noqa: PTH110 (must not raise)
        return folder  # Only a worker may be able to see it.
    try:
        return checkout_at(folder).main_root
    except UserError as error:
        raise Invalid("source", str(error)) from None


def _last_in_folder(ours: QuerySet[Repository], folder: str, name: str) -> Repository | None:
    """The repository that is connected to it, or was. Under another name, a new one is meant."""
    was_there = Q(checkouts__path=os.path.normcase(folder))
    idle = Q(source="") | Q(connection__unverified=True, scan__error__gt="")
    connected = ours.filter(was_there | Q(source=folder)).exclude(idle).first()
    return connected or ours.filter(idle, Q(name__iexact=name) if name else was_there).first()


def _require_same_settings(repository: Repository, name: str, branch: str | None) -> None:
    if name not in ("", repository.name) or branch not in (None, repository.branch):
        state = "is already" if repository.source else "was"
        raise Conflict(
            f"That {state} connected as {repository.name}. "
            "To rename it or change its branch, go to its Settings."
        )


def vet_address(address: Address, field: str = "source") -> None:
    """A URL from the web must not turn the server against its own network."""
    if address.scheme not in ("https", "ssh"):
        raise Invalid(field, "the URL must use HTTPS or SSH")
    # git decodes an SSH URL, then takes whatever stands in brackets for its host.
    around_host = address.url.replace(f"[{address.host}]", "", 1)
    if address.scheme == "ssh" and not {"[", "]", "%"}.isdisjoint(around_host):
        raise Invalid(field, "an SSH URL cannot hold brackets or %")
    allowed = [host.lower() for host in (*PUBLIC_FORGES, *settings.GIT_HOSTS)]
    usual_port = address.port in (None, {"https": 443, "ssh": 22}[address.scheme])
    host = address.host if usual_port else f"{address.host}:{address.port}"
    if host not in allowed:
        raise Invalid(
            field,
            f"{host} is not an allowed git host ({', '.join(allowed)}). "
            "An operator can add it to TEAMLORE_GIT_HOSTS",
        )


def identify_source(repository: Repository) -> None:
    """Finish what `connect_from_page` began, now that git may run.

    Reading an unrelated project would mark all of the repository's knowledge as gone.
    """
    waiting = Connection.objects.filter(repository=repository, unidentified=True)
    if not waiting.exists():
        return
    organization = repository.organization_id
    others = registry.repositories_of(organization).exclude(pk=repository.pk)
    if address := parse_address(repository.source):
        source = RepositorySource(repository.source, address)
        holder = matching.with_identity(others, address.identity)
        access = stored_access(repository)
        related = not repository.scanned_commit or _remote_holds_history(
            access, repository.branch, repository
        )
    else:
        worktree = checkout_at(Path(repository.source))
        source, match = _folder_source(worktree), matching.match_checkout(others, worktree)
        holder = match.repository if match and not match.upstream else None
        related = not repository.scanned_commit or matching.holds_history(worktree, repository)
    if holder and not holder.source:
        raise Conflict(
            f"That is {holder.name}, which was disconnected. Connect it under that name."
        )
    if holder:
        raise Conflict(f"{source.location} is already connected as {holder.name}.")
    if not related:
        raise Conflict(f"{source.location} shares no history with {repository.name}.")
    with transaction.atomic():
        lock_organization(organization)
        if not waiting.filter(repository__source=repository.source).exists():
            raise Conflict("Its address was changed during the scan.")
        if waiting.get().name_is_provisional and repository.name != source.default_name:
            repository.name = registry.free_name(organization, source.default_name)
        repository.source = source.location
        repository.save(update_fields=["name", "source"])
        registry.link(repository, source)
        waiting.update(unidentified=False)


def _folder(source: str, relative: bool = True) -> Path:
    if ("://" in source and not source.startswith("file://")) or not source or "\0" in source:
        # Not repeated in the message, since it may hold a token.
        raise Invalid("source", "is neither a folder nor a git URL like https://host/owner/name")
    try:
        folder = local_path(source)
    except (RuntimeError, ValueError):
        raise Invalid("source", "is not a folder on this machine") from None
    return folder.absolute() if relative else folder


def _folder_source(worktree: Worktree) -> RepositorySource:
    identity = identify(worktree)
    own = identity.own_addresses
    return RepositorySource(
        str(worktree.main_root), next(iter(own), None), identity.path, other_addresses=(*own[1:],)
    )


def _connect_checkout(actor: Actor, worktree: Worktree, name: str, branch: str | None) -> Connected:
    checkout_tip(worktree, branch or "")
    ours = registry.repositories_of(actor.organization.pk)
    match, wanted = (
        matching.match_checkout(ours, worktree),
        registry.named(actor.organization.pk, name),
    )
    note = ""
    if match and match.upstream and (not name or wanted == match.repository):
        # The fork's own branches are not the team's, so the source stays as it is.
        return Connected(
            match.repository,
            f"The remote `{match.upstream}` is connected as {match.repository.name}. "
            "To keep this fork apart from it, connect it with a --name of its own.",
        )
    if match and not match.upstream:
        existing: Repository | None = match.repository
    else:
        existing = wanted if name else matching.find_moved_repository(ours, worktree)
        if existing and not _may_relink(worktree, existing):
            raise Conflict(f"{name} is the name of an unrelated repository. Choose another.")
        if existing:
            note = f"Relinked {existing.name} to this folder, with its data."
        elif parent := worktree.superproject:
            note = f"This is a submodule of {parent.root}, and is connected apart from it."
    source = _folder_source(worktree)
    return Connected(registry.register(actor, source, existing, name=name, branch=branch), note)


def _may_relink(worktree: Worktree, repository: Repository) -> bool:
    if not repository.scanned_commit or matching.holds_history(worktree, repository):
        return True
    # History can be rewritten whole. Naming it is then enough, unless it is alive elsewhere.
    if parse_address(repository.source):
        return False
    current = find_worktree(repository.source) if repository.source else None
    return current is None or current.main_root == worktree.main_root


def _connect_url(actor: Actor, address: Address, name: str, branch: str | None) -> Repository:
    source = registry.remote_source(address)
    known = matching.with_identity(
        registry.repositories_of(actor.organization.pk), address.identity
    )
    if known and known.source == source.location and not source.credential and not branch:
        return registry.register(actor, source, known, name=name, branch=branch)
    wanted = None if known else registry.named(actor.organization.pk, name)
    access = Access(source.location, settings.GIT_TIMEOUT, source.credential, as_operator=True)
    if not (wanted and wanted.scanned_commit):
        with _scratch_clone(access) as clone:
            clone.remote_tip(branch or "")
    elif not _remote_holds_history(access, branch or "", wanted):
        raise Conflict(f"{name} is the name of an unrelated repository. Choose another.")
    return registry.register(actor, source, wanted, name=name, branch=branch)


def _remote_holds_history(access: Access, branch: str, repository: Repository) -> bool:
    # The repository's own clone still has the commits of its earlier address.
    with _scratch_clone(access) as clone:
        clone.update(branch)
        return any(map(clone.git.resolve, matching.known_commits(repository)))


@contextmanager
def _scratch_clone(access: Access) -> Iterator[Clone]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        yield Clone(Path(scratch, "clone"), access)
