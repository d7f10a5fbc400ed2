"""Who a request acts as."""

from django.http import HttpRequest
from django.middleware.csrf import rotate_token

from contexts.access import Actor
from contexts.accounts import active_memberships
from contexts.errors import Forbidden
from contexts.models import Membership, Organization

# The session key of the organization that someone in several has switched to.
CURRENT_ORGANIZATION = "organization"


def session_actor(request: HttpRequest) -> Actor | None:
    """Read once a request, so a changed role or a removal holds from the next one."""
    if "_actor" not in vars(request):
        user = request.user
        members = list(active_memberships().filter(user=user)) if user.is_authenticated else []
        chosen = request.session.get(CURRENT_ORGANIZATION)
        act_as(request, min(members, key=lambda m: m.organization_id != chosen, default=None))
    return vars(request)["_actor"]


def act_as(request: HttpRequest, member: Membership | None) -> None:
    """For this request alone."""
    vars(request)["_actor"] = member and Actor.of(member)


def actor_of(request: HttpRequest) -> Actor:
    if actor := session_actor(request):
        return actor
    raise Forbidden("You are not a member of any organization.")


def switch_organization(request: HttpRequest, organization: Organization) -> None:
    request.session[CURRENT_ORGANIZATION] = organization.pk
    # A form still open in another tab must fail, not write to this organization instead.
    rotate_token(request)


def bearer_token(authorization: str) -> str | None:
    """The token in an Authorization header. `Token` is accepted too, as DRF users write it."""
    scheme, _, secret = authorization.strip().partition(" ")
    return secret.strip() if scheme.lower() in ("bearer", "token") else None
