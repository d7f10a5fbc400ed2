"""Tokens: how a program acts for a member."""

import secrets
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from django.db import DatabaseError, transaction
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.accounts import secret_digest
from contexts.content import choose, clean_text, parse_text
from contexts.errors import Forbidden, Invalid, NotFound
from contexts.models import Membership, Repository, Token, TokenScope
from contexts.sqlite import waiting_at_most

PREFIX = "tlore_"
MAX_NAME = 100
MAX_DAYS = 3650
# Last use is recorded this coarsely, so that nearly every request is a single read.
_USE_PRECISION = timedelta(minutes=1)


def scope_right(scope: str) -> Right:
    return Right[scope.upper()]


def scopes_of(actor: Actor) -> list[TokenScope]:
    return [scope for scope in TokenScope if actor.can(scope_right(scope))]


@transaction.atomic
def create_token(
    actor: Actor,
    name: str,
    scope: str = TokenScope.PROPOSE,
    repository: Repository | None = None,
    days: int | None = None,
    grant: str = "",
) -> tuple[Token, str]:
    """The token and its secret, which is stored nowhere. `days` is how long it lasts."""
    if actor.token_id is not None:
        raise Forbidden("A token cannot make another token.")
    if not (name := " ".join(clean_text(parse_text("name", name, MAX_NAME)).split())):
        raise Invalid("name", "is required")
    if days is not None and not 0 < days <= MAX_DAYS:
        raise Invalid("days", f"must be from 1 to {MAX_DAYS}")
    scope = choose(TokenScope, "scope", scope)
    actor.require(scope_right(scope))
    secret = PREFIX + secrets.token_hex(24)
    token = Token.objects.create(
        membership=Membership.objects.get(organization=actor.organization, user=actor.user),
        name=name[:MAX_NAME],
        scope=scope,
        repository=repository,
        digest=secret_digest(secret),
        grant=grant,
        expires_at=timezone.now() + timedelta(days=days) if days else None,
    )
    actor.audit("created", _described(token), repository)
    return token, secret


@transaction.atomic
def revoke_token(actor: Actor, token_id: int) -> Token:
    token = Token.objects.visible_to(actor).filter(pk=token_id).first()
    if token is None:
        raise NotFound(f"There is no token {token_id}.")
    actor.audit("revoked", _described(token), token.repository)
    token.delete()
    return token


def _described(token: Token) -> str:
    kind = "OAuth login" if token.grant else "token"
    return f"{kind} {token.pk} “{token.name}” ({token.scope}) of {token.membership}"


def token_actor(secret: str) -> Actor | None:
    """Who a bearer token acts as right now; None if it is unknown, revoked or expired."""
    return _actor(digest=secret_digest(secret), grant="")


def grant_actor(grant: str, at_most: Right) -> Actor | None:
    """The same for an OAuth login, once the provider has vouched for its access token."""
    actor = _actor(grant=grant) if grant else None
    return actor and replace(actor, right=min(actor.right, at_most))


def _actor(**which: str) -> Actor | None:
    tokens = Token.objects.select_related("membership__user", "membership__organization")
    token = next(iter(tokens.filter(**which)), None)
    if token is None or token.expired or not token.membership.user.is_active:
        return None
    if token.last_used_at is None or timezone.now() - token.last_used_at > _USE_PRECISION:
        _record_use(token)
    member = Actor.of(token.membership)
    return replace(
        member,
        right=min(member.right, scope_right(token.scope)),
        token_id=token.pk,
        repository_id=token.repository_id,
    )


def _record_use(token: Token) -> None:
    """Reading must go on while the disk is full, or a long import holds SQLite's write lock."""
    with suppress(DatabaseError), waiting_at_most(0):
        Token.objects.filter(pk=token.pk).update(last_used_at=timezone.now())
