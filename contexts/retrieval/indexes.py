"""This process's cache of each repository's contexts and scopes, kept current with writes.

Every request reads the organization's sequence number. While that stands still, whatever has
been read before is still true, so a warm request costs this one query.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from django.db import connection

from contexts.errors import NotFound
from contexts.models import Context, Erasure, Freshness, Organization, ScopeKey, Status
from contexts.raw import fetch, select_all
from contexts.scope_keys import CALLERS, stored_key

if TYPE_CHECKING:
    from contexts.retrieval.text_index import TextIndex

Value = TypeVar("Value")

_BATCH = 500
# How much is remembered of an organization, in contexts. Past that the memory starts afresh,
# which costs each answer two indexed queries for a while.
_CAPACITY = 30_000
_ENTRIES_PER_CONTEXT = 20


def _placeholders(values: Collection[object]) -> str:
    return ", ".join(["%s"] * len(values))


class ScopeEntry(NamedTuple):
    context_id: int
    scope: str
    is_constraint: bool
    is_gone: bool


class CallerScope(NamedTuple):
    """A symbol whose users get a context, and the scopes that define it."""

    context_id: int
    symbol: str
    paths: tuple[str, ...]


class RepositoryIndex:
    """The contexts of one repository or, with none, of the organization itself."""

    def __init__(self, organization: "OrganizationIndex", repository_id: int | None) -> None:
        self._organization = organization
        self.organization_id, self.repository_id = organization.organization_id, repository_id
        self.rows = Context.objects.filter(
            organization=self.organization_id, repository=repository_id
        )
        self._text: TextIndex | None = None
        # What has been written since the text index last looked.
        self._changed: set[int] = set()
        self._lock = threading.Lock()
        self.forget(())

    def forget(self, changed: Collection[int]) -> None:
        # Replaced rather than cleared: a read under way then fills the old ones, unseen.
        self._entries: dict[str, list[ScopeEntry]] = {}
        self._contexts: dict[int, Context | None] = {}
        self._derived: dict[str, Any] = {}
        with self._lock:
            if self._text:
                self._changed.update(changed)

    def text_index(self) -> "TextIndex":
        from contexts.retrieval.text_index import TextIndex

        with self._lock:
            self._text = self._text or TextIndex(self.rows, self._take_changes)
            return self._text

    def _take_changes(self) -> set[int]:
        with self._lock:
            changed, self._changed = self._changed, set()
            return changed

    def entries(self, keys: Iterable[str]) -> dict[str, list[ScopeEntry]]:
        """A mapping that holds at least these keys of `contexts.scope_keys`."""
        known = self._entries
        missing = list({key for key in keys if key not in known})
        for start in range(0, len(missing), _BATCH):
            known.update(self._read_entries(missing[start : start + _BATCH]))
        return known

    def _read_entries(self, keys: list[str]) -> dict[str, list[ScopeEntry]]:
        names = {stored_key(self.organization_id, self.repository_id, key): key for key in keys}
        found: dict[str, list[ScopeEntry]] = {key: [] for key in keys}
        with connection.cursor() as cursor:
            cursor.execute(
                'SELECT "key", context_id, scope, is_constraint, is_gone FROM contexts_scopekey'
                f' WHERE "key" IN ({_placeholders(names)})',
                list(names),
            )
            for key, *entry in cursor.fetchall():
                found[names[key]].append(ScopeEntry(*entry))
        self._organization.cached_rows += (
            sum(1 + len(each) for each in found.values()) / _ENTRIES_PER_CONTEXT
        )
        return found

    def contexts(self, ids: Collection[int]) -> dict[int, Context | None]:
        """A mapping that holds at least these ids, with None for any that is not active here."""
        known = self._contexts
        if missing := [pk for pk in ids if pk not in known]:
            sql = f"{select_all(Context)} WHERE id IN ({_placeholders(missing)})"
            rows = fetch(Context, sql, [pk if 0 < pk < 2**63 else 0 for pk in missing])
            found = {context.pk: context for context in rows}
            known.update({pk: self._if_served(found.get(pk)) for pk in missing})
            self._organization.cached_rows += len(missing)
        return known

    def _if_served(self, context: Context | None) -> Context | None:
        here = (self.organization_id, self.repository_id, Status.ACTIVE)
        if context and (context.organization_id, context.repository_id, context.status) == here:
            return context
        return None

    def path_entries(self) -> list[ScopeEntry]:
        """Every path scope, for a glob that starts with a wildcard and so has no key."""
        rows = self.rows.filter(status=Status.ACTIVE)
        return [
            ScopeEntry(pk, scope, kind == "constraint", freshness == Freshness.GONE)
            for pk, scopes, kind, freshness in rows.values_list(
                "pk", "scope_paths", "kind", "freshness"
            )
            for scope in scopes
        ]

    def served_ids(self) -> list[int]:
        """The ids of all that is served from here, constraints first."""

        def read() -> list[int]:
            served = self.rows.filter(status=Status.ACTIVE).exclude(freshness=Freshness.GONE)
            rows = sorted((k != "constraint", pk) for k, pk in served.values_list("kind", "pk"))
            return [pk for _, pk in rows]

        return self.derived("served ids", read)

    def derived(self, name: str, build: Callable[[], Value]) -> Value:
        """What `build` gives, kept until the next write to these contexts."""
        known = self._derived
        if name not in known:
            known[name] = build()
        return known[name]


class OrganizationIndex:
    """One organization's repository indexes, kept current together."""

    def __init__(self, organization_id: int) -> None:
        self.organization_id = organization_id
        self._repositories: dict[int | None, RepositoryIndex] = {}
        self.sequence = 0
        self._callers: tuple[int, dict[int, tuple[CallerScope, ...]]] = (-1, {})
        self.cached_rows = 0.0
        self._lock = threading.Lock()

    def of_repository(self, repository_id: int | None) -> RepositoryIndex:
        return self._repositories.get(repository_id) or self._repositories.setdefault(
            repository_id, RepositoryIndex(self, repository_id)
        )

    def caller_scopes(self) -> dict[int, tuple[CallerScope, ...]]:
        """For each repository that has active contexts with `scope_callers`, their symbols."""
        if (sequence := self.sequence) != self._callers[0]:
            keys = ScopeKey.objects.filter(key=stored_key(self.organization_id, None, CALLERS))
            fields = ("context__repository", "context", "scope", "context__scope_paths")
            found = defaultdict(list)
            for repository_id, pk, symbol, paths in keys.order_by("context").values_list(*fields):
                found[repository_id].append(CallerScope(pk, symbol, tuple(paths)))
            self._callers = sequence, {pk: tuple(scopes) for pk, scopes in found.items()}
        return self._callers[1]

    def catch_up(self, as_of: int | None) -> None:
        if self.cached_rows > _CAPACITY:
            self.cached_rows = 0
            for index in list(self._repositories.values()):
                index.forget(())
        if as_of == self.sequence or (as_of is None and self._read_sequence() == self.sequence):
            return
        with self._lock:
            sequence = self._read_sequence()
            if sequence < self.sequence:  # The database was put back to an earlier state.
                self._repositories = {}
            elif sequence > self.sequence and self._repositories:
                self._forget_changes()
            self.sequence = sequence

    def _read_sequence(self) -> int:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT sequence FROM contexts_organization WHERE id = %s", [self.organization_id]
            )
            if row := cursor.fetchone():
                return row[0]
        raise NotFound("The organization no longer exists.")

    def _forget_changes(self) -> None:
        since = {"organization": self.organization_id, "sequence__gt": self.sequence}
        written = Context.objects.filter(**since).values_list("repository_id", "pk")
        erased = Erasure.objects.filter(**since).values_list("repository_id", "context_id")
        changed: dict[int | None, list[int]] = {}
        for repository_id, context_id in written.union(erased, all=True):
            changed.setdefault(repository_id, []).append(context_id)
        for key in changed.keys() & set(self._repositories):
            self._repositories[key].forget(changed[key])


# An id alone could be another organization's after the database is replaced.
_organizations: dict[tuple[int, datetime], OrganizationIndex] = {}


def current_index(organization: Organization, as_of: int | None = None) -> OrganizationIndex:
    """The organization's indexes, with every committed write taken in."""
    key = (organization.pk, organization.created_at)
    index = _organizations.get(key) or _organizations.setdefault(
        key, OrganizationIndex(organization.pk)
    )
    index.catch_up(as_of)
    return index
