from typing import TYPE_CHECKING, Self

from django.db import models

from contexts.models.people import Organization, Role
from contexts.models.repositories import Repository

if TYPE_CHECKING:
    from contexts.access import Actor


class AuditQuerySet(models.QuerySet["AuditEvent"]):
    def visible_to(self, actor: "Actor") -> Self:
        """Only to those who see every repository: rows outlive a restricted one, and name it."""
        if actor.role != Role.OWNER or actor.repository_id is not None:
            return self.none()
        return self.filter(organization=actor.organization)


class AuditEvent(models.Model):
    """Who did what. It names contexts and proposals by id, so erasing one leaves no text here."""

    organization = models.ForeignKey(Organization, models.CASCADE)
    repository = models.ForeignKey(Repository, models.SET_NULL, null=True, blank=True)
    # As it was called then.
    repository_name = models.CharField(max_length=255, blank=True, default="")
    actor_name = models.CharField("who", max_length=254)
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=500)
    created_at = models.DateTimeField("when", auto_now_add=True)

    objects = AuditQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.actor_name} {self.action} {self.subject}"

    @property
    def repository_was_deleted(self) -> bool:
        return bool(self.repository_name) and self.repository_id is None
