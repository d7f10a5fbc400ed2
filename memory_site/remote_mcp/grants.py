"""Which OAuth access tokens /mcp accepts."""

import secrets
from collections.abc import Collection, Iterable
from typing import Any

from allauth.idp.oidc.adapter import DefaultOIDCAdapter
from allauth.idp.oidc.models import Token as Issued
from django.core.exceptions import ValidationError

from contexts.access import Actor
from contexts.models import Token
from contexts.tokens import grant_actor, scope_right


def is_our_audience(origin: str, resources: Iterable[str]) -> bool:
    """A client may name the server as a whole, or no resource at all."""
    ours = {origin.lower(), f"{origin.lower()}/mcp"}
    return all(resource.lower().rstrip("/") in ours for resource in resources)


def oauth_actor(secret: str, origin: str) -> Actor | None:
    issued = Issued.objects.select_related("user").lookup(Issued.Type.ACCESS_TOKEN, secret)
    if not issued or not issued.is_valid() or not is_our_audience(origin, issued.get_resources()):
        return None
    at_most = max(map(scope_right, issued.get_scopes()))
    return grant_actor(issued.get_grant_id() or "", at_most)


def live_grants(grants: Collection[str]) -> set[str | None]:
    """Those that a client can still use: not lapsed, revoked by it, or ended by a new password."""
    # A code that was used stays valid for a while, so that its reuse is noticed.
    tokens = Issued.objects.valid().exclude(type=Issued.Type.AUTHORIZATION_CODE)
    issued = tokens.filter(data__grant_id__in=grants).select_related("user")
    return {each.get_grant_id() for each in issued if each.is_valid()}


def end_if_revoked(secret: str) -> None:
    """Delete what was issued for a revoked login, so that its code or refresh token is refused."""
    if issued := Issued.objects.by_value(secret).first():
        grant = issued.get_grant_id()
        if grant and not Token.objects.filter(grant=grant).exists():
            Issued.objects.filter(user=issued.user_id, data__grant_id=grant).delete()


class ProviderAdapter(DefaultOIDCAdapter):
    def generate_client_secret(self) -> str:
        # Some clients percent-encode a Basic secret, as RFC 6749 says, and allauth does not decode.
        return secrets.token_hex(32)

    def validate_resource_uris(self, *, uris: list[str], **kwargs: Any) -> None:
        if not is_our_audience(self.get_issuer(), uris):
            raise ValidationError("Tokens are issued for this server's /mcp alone.")

    def get_default_scopes(self, *, client: Any, **kwargs: Any) -> list[str]:
        return client.get_scopes()
