"""Who belongs to an organization: invitations, roles and removal."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.accounts import parse_email, secret_digest
from contexts.content import choose
from contexts.errors import Conflict, Forbidden, Invalid, NotFound
from contexts.models import Invitation, Membership, Role, User
from contexts.store import lock_organization

INVITATION_LIFETIME = timedelta(days=7)


def members_of(actor: Actor) -> QuerySet[Membership]:
    return actor.organization.memberships.select_related("user").order_by("user__email")


def _lock_as_owner(actor: Actor) -> Membership:
    """The role is read again under the lock: two owners may remove each other at once."""
    actor.require_on(None, Right.MANAGE)
    lock_organization(actor.organization.pk)
    if owner := members_of(actor).filter(user=actor.user, role=Role.OWNER).first():
        return owner
    raise Forbidden("You are no longer an owner.")


def lock_member(actor: Actor, member_id: int) -> Membership:
    _lock_as_owner(actor)
    if member := members_of(actor).filter(pk=member_id).first():
        return member
    raise NotFound(f"There is no member {member_id}.")


def _require_another_owner(actor: Actor, leaving: Membership) -> None:
    owners = members_of(actor).filter(role=Role.OWNER, user__is_active=True)
    if not owners.exclude(pk=leaving.pk).exists():
        raise Conflict(f"{leaving} is the only owner. Make someone else an owner first.")


@transaction.atomic
def change_role(actor: Actor, member_id: int, role: str) -> Membership:
    member = lock_member(actor, member_id)
    if (role := choose(Role, "role", role)) == member.role:
        return member
    if role != Role.OWNER:
        _require_another_owner(actor, member)
        member.invitations.all().delete()
    member.role = role
    member.save(update_fields=["role"])
    actor.audit("changed", f"the role of {member} to {role}")
    return member


@transaction.atomic
def remove_member(actor: Actor, member_id: int) -> Membership:
    """Their tokens and open invitations go with them. What they proposed or approved stays."""
    member = lock_member(actor, member_id)
    _require_another_owner(actor, member)
    actor.audit("removed", f"member {member}")
    member.delete()
    return member


@transaction.atomic
def invite(actor: Actor, email: str, role: str) -> str:
    """The secret of a new invitation, which replaces any earlier one to that address."""
    inviter = _lock_as_owner(actor)
    email, role = parse_email("email", email), choose(Role, "role", role)
    if members_of(actor).filter(user__email=email).exists():
        raise Invalid("email", f"{email} is already a member")
    secret = secrets.token_urlsafe(32)
    # A new row, so that Withdraw on an older page cannot end this one.
    actor.organization.invitations.filter(email=email).delete()
    actor.organization.invitations.create(
        email=email,
        role=role,
        inviter=inviter,
        digest=secret_digest(secret),
        expires_at=timezone.now() + INVITATION_LIFETIME,
    )
    actor.audit("invited", f"{email} as {role}")
    return secret


@transaction.atomic
def withdraw_invitation(actor: Actor, invitation_id: int) -> Invitation:
    _lock_as_owner(actor)
    if not (invitation := actor.organization.invitations.filter(pk=invitation_id).first()):
        raise NotFound(f"There is no invitation {invitation_id}.")
    actor.audit("withdrew", f"the invitation of {invitation}")
    invitation.delete()
    return invitation


def invited_user(email: str) -> User | None:
    """The account that must sign in to accept an open invitation, such as a former member's."""
    invited = Invitation.objects.filter(expires_at__gt=timezone.now()).values("email")
    return User.objects.filter(email=email.strip().lower(), email__in=invited).first()


def find_invitation(secret: str) -> Invitation:
    valid = Invitation.objects.filter(digest=secret_digest(secret), expires_at__gt=timezone.now())
    if invitation := valid.select_related("organization").first():
        return invitation
    raise NotFound("This invitation has expired or was already used. Ask an owner for a new one.")


@transaction.atomic
def accept_invitation(secret: str, user: User | None) -> Membership:
    """Join as the signed-in `user` or, given None, with a new account that has no password yet.

    The link never opens an account that exists: any owner can make one for any address.
    """
    lock_organization(find_invitation(secret).organization_id)
    invitation = find_invitation(secret)
    if user is None and not User.objects.filter(email=invitation.email).exists():
        user = User.objects.for_email(invitation.email)
        user.address_unproven = True
        user.save()
    if user is None or user.email != invitation.email:
        raise Forbidden(f"Sign in as {invitation.email} to accept this invitation.")
    member, _ = Membership.objects.get_or_create(
        organization=invitation.organization, user=user, defaults={"role": invitation.role}
    )
    invitation.delete()
    Actor.of(member).audit("joined", f"as {member.role}")
    return member
