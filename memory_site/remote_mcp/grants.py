"""Which OAuth access tokens /mcp accepts."""

from collections.abc import Iterable
from typing import Any

from allauth.idp.oidc.adapter import DefaultOIDCAdapter
from allauth.idp.oidc.models import Token as Issued
from django.core.exceptions import ValidationError

from contexts.access import Actor
from contexts.tokens import grant_actor, scope_right


def is_our_audience(origin: str, resources: Iterable[str]) -> bool:
    """A client may name the server as a whole, or no resource at all."""
    ours = {origin.lower(), f"{origin.lower()}/mcp"}
    return all(resource.lower().rstrip("/") in ours for resource in resources)


def oauth_actor(secret: str, origin: str) -> Actor | None:
    issued = Issued.objects.select_related("user").lookup(Issued.Type.ACCESS_TOKEN, secret)
    if not issued or not issued.is_valid() or not is_our_audience(origin, issued.get_resources()):
        return None
    grant = issued.get_grant_id() or ""
    actor = grant_actor(grant, at_most=max(map(scope_right, issued.get_scopes())))
    if actor is None:
        # Without its refresh token the client asks for consent again, instead of looping.
        Issued.objects.filter(user=issued.user_id, data__grant_id=grant).delete()
    return actor


class ProviderAdapter(DefaultOIDCAdapter):
    def validate_resource_uris(self, *, uris: list[str], **kwargs: Any) -> None:
        if not is_our_audience(self.get_issuer(), uris):
            raise ValidationError("Tokens are issued for this server's /mcp alone.")

    def get_default_scopes(self, *, client: Any, **kwargs: Any) -> list[str]:
        return client.get_scopes()
