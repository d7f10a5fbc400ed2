"""Scopes as indexed rows, so that a process that has just started finds them in one query.

A path scope is filed AT its literal part (`src/pay` for `src/pay/*.py`) and UNDER each folder
above that. A symbol is filed by its last two names, and an empty scope as WIDE.
The organization's own contexts are also filed by TAG. A symbol whose users get its context
is filed under CALLERS, for the whole organization, since they may be in any repository.
"""

import hashlib
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import takewhile

from django.db import connection

from contexts.models import Context, Freshness, ScopeKey, Status
from contexts.scope import is_glob, symbol_parts
from contexts.values import Kind

AT, UNDER, SYMBOL, TAG, WIDE = "at:", "under:", "symbol:", "tag:", "wide"
CALLERS = "callers"
_BATCH = 500


def digest(text: str) -> int:
    """A number that stands for the text in a 64-bit column."""
    data = unicodedata.normalize("NFC", text).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def stored_key(organization_id: int, repository_id: int | None, key: str) -> int:
    return digest(f"{organization_id}/{repository_id}/{key}")


def prefixes(scope: str) -> list[str]:
    """The root, then each longer literal beginning of a path or glob."""
    names = list(takewhile(lambda name: not is_glob(name), filter(None, scope.split("/"))))
    return ["/".join(names[:count]) for count in range(len(names) + 1)]


def _keys(context: Context) -> Iterator[tuple[str, str]]:
    for scope in context.scope_paths:
        *above, literal = prefixes(scope)
        yield AT + literal, scope
        yield from ((UNDER + folder, scope) for folder in above[1:])
        if literal and is_glob(scope):
            yield UNDER + literal, scope
    for symbol in context.scope_symbols:
        yield from ((SYMBOL + name, symbol) for name in set(symbol_parts(symbol)[-2:]))
    if context.scope_callers and context.repository_id:
        yield from ((CALLERS, symbol) for symbol in context.scope_symbols)
    if not context.scope_paths and not context.scope_symbols:
        yield WIDE, ""
    if context.repository_id is None:
        yield from ((TAG + tag, tag) for tag in context.scope_tags)


def write_scope_keys(contexts: Sequence[Context]) -> None:
    """Replace the keys of saved contexts, in the caller's transaction."""
    for start in range(0, len(contexts), _BATCH):
        batch = contexts[start : start + _BATCH]
        ScopeKey.objects.filter(context__in=[context.pk for context in batch]).delete()
        rows = [
            (
                stored_key(
                    context.organization_id, None if key == CALLERS else context.repository_id, key
                ),
                context.pk,
                scope,
                context.kind == Kind.CONSTRAINT,
                context.freshness == Freshness.GONE,
            )
            for context in batch
            if context.status == Status.ACTIVE
            for key, scope in _keys(context)
        ]
        # A large import writes several of these a context; model objects would double its time.
        with connection.cursor() as cursor:
            cursor.executemany(
                'INSERT INTO contexts_scopekey ("key", context_id, scope, is_constraint, is_gone)'
                " VALUES (%s, %s, %s, %s, %s)",
                rows,
            )
