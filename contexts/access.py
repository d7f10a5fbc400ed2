"""Who is acting, and what they may do. What they may see is `visible_to` on each queryset."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from contexts.errors import Forbidden
from contexts.models import AuditEvent, Membership, Organization, Repository, Role, User


class Right(IntEnum):
    """Each right includes those below it."""

    READ = 1
    PROPOSE = 2
    REVIEW = 3
    MANAGE = 4


ROLE_RIGHTS = {Role.MEMBER: Right.PROPOSE, Role.REVIEWER: Right.REVIEW, Role.OWNER: Right.MANAGE}


@dataclass(frozen=True)
class Actor:
    """A user inside one organization, narrowed by a token if they came with one."""

    user: User
    organization: Organization
    role: Role
    right: Right
    # May name folders on this machine.
    is_operator: bool = False
    token_id: int | None = None
    # The one repository that a bound token may see.
    repository_id: int | None = None

    @classmethod
    def of(cls, membership: Membership) -> Self:
        role = Role(membership.role)
        user = membership.user
        return cls(user, membership.organization, role, ROLE_RIGHTS[role], user.is_operator)

    def can(self, right: Right) -> bool:
        return self.right >= right

    def require(self, right: Right) -> None:
        if not self.can(right):
            held = "This token" if ROLE_RIGHTS[self.role] >= right else f"A {self.role.value}"
            raise Forbidden(f"{held} does not have the right to {right.name.lower()}.")

    def require_on(self, repository: Repository | None, right: Right) -> None:
        """As `require`, for a change to a visible repository or, given None, the organization."""
        self.require(right)
        if repository is None and self.repository_id is not None:
            raise Forbidden("A token bound to one repository cannot change the organization.")

    def audit(self, action: str, subject: str, repository: Repository | None = None) -> None:
        AuditEvent.objects.create(
            organization=self.organization,
            repository=repository,
            repository_name=repository.name if repository else "",
            actor_name=self.user.email,
            action=action,
            subject=subject[:500],
        )
