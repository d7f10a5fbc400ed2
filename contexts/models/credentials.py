from typing import TYPE_CHECKING, Self

from django.db import models
from django.utils import timezone

from contexts.models.people import Membership, Organization, Role
from contexts.models.repositories import Repository

if TYPE_CHECKING:
    from contexts.access import Actor


class TokenScope(models.TextChoices):
    """Each is named after the `Right` that it gives at most."""

    READ = "read"
    PROPOSE = "propose"
    REVIEW = "review"
    MANAGE = "manage"


class TokenQuerySet(models.QuerySet["Token"]):
    def visible_to(self, actor: "Actor") -> Self:
        """Their own. An owner sees everyone's, in order to revoke one that has leaked."""
        tokens = self.filter(membership__organization=actor.organization)
        return tokens if actor.role == Role.OWNER else tokens.filter(membership__user=actor.user)

    def listed_for(self, actor: "Actor") -> Self:
        """With `reach`: the repository that each is bound to, named only if the actor sees it."""
        seen = models.Q(repository__in=Repository.objects.visible_to(actor))
        reach = models.Case(
            models.When(repository=None, then=models.Value("all repositories")),
            models.When(seen, then="repository__name"),
            default=models.Value("a repository that you no longer see"),
        )
        return self.visible_to(actor).select_related("membership__user").annotate(reach=reach)


class Token(models.Model):
    """What a member lets a program do. It goes with the membership, or with its repository."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=20, choices=TokenScope)
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    # Set when it stands for an OAuth login. The provider then issues the secrets that are sent.
    grant = models.CharField(max_length=64, blank=True, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    objects = TokenQuerySet.as_manager()
    reach: str  # Set by `listed_for`.

    def __str__(self) -> str:
        return self.name

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Invitation(models.Model):
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=20, choices=Role)
    # An owner who leaves takes their open invitations with them.
    inviter = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organization", "email"], name="one_invitation")
        ]

    def __str__(self) -> str:
        return self.email

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class CacheEntry(models.Model):
    """The table of Django's database cache, where every web process counts sign-in attempts."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    class Meta:
        db_table = "teamlore_cache"
