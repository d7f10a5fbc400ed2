"""Organizations, their first owners, and one-time sign-in links."""

import getpass
import hashlib
import re
import secrets
from dataclasses import replace
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, validate_email
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.errors import Conflict, Invalid, NotFound
from contexts.models import Membership, Organization, Role, SignInLink, User

SIGN_IN_LINK_LIFETIME = timedelta(hours=24)


def secret_digest(secret: str) -> str:
    """What is stored of a random secret. It has too much entropy to need a slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def active_memberships() -> QuerySet[Membership]:
    members = Membership.objects.filter(user__is_active=True)
    return members.select_related("user", "organization").order_by("organization_id", "pk")


def parse_email(field: str, text: str) -> str:
    email = text.strip().lower()
    try:
        validate_email(email)
        MaxLengthValidator(254)(email)
    except ValidationError:
        raise Invalid(field, f"{text[:80]!r} is not an e-mail address") from None
    return email


def _save_as(organization: Organization, name: str) -> None:
    organization.name = name = " ".join(name.split())
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise Invalid("name", "an organization's name has 1 to 200 printable characters")
    try:
        # Commands find an organization whatever the case, so case cannot tell two apart.
        if Organization.objects.filter(name__iexact=name).exclude(pk=organization.pk).exists():
            raise IntegrityError
        organization.save(update_fields=["name"] if organization.pk else None)
    except IntegrityError:
        raise Invalid("name", f"an organization named {name!r} already exists") from None


@transaction.atomic
def create_organization(name: str, owner_email: str, *, vouch: bool = False) -> Membership:
    """With `vouch`, the operator confirms that an invited account is the address's true owner."""
    user = User.objects.for_email(parse_email("owner", owner_email))
    if user.address_unproven and not vouch:
        raise Conflict(
            f"{user} already has an account, made from an invitation, and nobody has checked "
            "that the address is theirs. If you know that it is, add --vouch."
        )
    User.objects.filter(pk=user.pk).update(address_unproven=False)
    _save_as(organization := Organization(), name)
    owner = Membership.objects.create(organization=organization, user=user, role=Role.OWNER)
    Actor.of(owner).audit("created", f"organization {organization}")
    return owner


@transaction.atomic
def rename_organization(actor: Actor, name: str) -> Organization:
    actor.require_on(None, Right.MANAGE)
    _save_as(organization := Organization.objects.get(pk=actor.organization.pk), name)
    actor.audit("renamed", f"organization {actor.organization} to {organization}")
    return organization


def ensure_first_organization() -> None:
    """Give a new installation an organization, owned by whoever runs it."""
    if Organization.objects.exists():
        return
    with transaction.atomic():
        # Checked again under the write lock: several first commands may start at once.
        if not Organization.objects.exists():
            login = re.sub(r"[^a-z0-9_-]", "", getpass.getuser().lower()) or "owner"
            owner = create_organization("Personal", f"{login}@localhost")
            User.objects.filter(pk=owner.user_id).update(is_operator=True)


def operator_actor(organization: str | None = None, email: str | None = None) -> Actor:
    """Who a command acts as: the first owner of the first organization that fits the names."""
    members = active_memberships()
    if organization:
        members = members.filter(organization__name__iexact=organization)
    members = (
        members.filter(user__email=email.strip().lower())
        if email
        else members.filter(role=Role.OWNER)
    )
    if member := members.first():
        return replace(Actor.of(member), is_operator=True)
    names = list(Organization.objects.order_by("pk").values_list("name", flat=True))
    if not names:
        raise NotFound("There is no organization yet. Run: teamlore org create NAME --owner EMAIL")
    if organization and organization.casefold() not in map(str.casefold, names):
        raise NotFound(f"No organization is named {organization!r}. Choose: {', '.join(names)}")
    raise NotFound(
        f"{email or 'The owner'} is not a member of {organization or 'any organization'}."
    )


def issue_sign_in_secret(user: User) -> str:
    now = timezone.now()
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.create(
        user=user, digest=secret_digest(secret), expires_at=now + SIGN_IN_LINK_LIFETIME
    )
    return secret


def _valid_links(secret: str) -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(
        digest=secret_digest(secret), expires_at__gt=timezone.now(), user__is_active=True
    )


def sign_in_link_user(secret: str) -> User | None:
    """Whom the link would sign in. This does not use it up."""
    link = _valid_links(secret).select_related("user").first()
    return link.user if link else None


def redeem_sign_in_secret(secret: str) -> User | None:
    user = sign_in_link_user(secret)
    # Of two requests with one link, only one deletes the row.
    return user if user and _valid_links(secret).delete()[0] else None
