from django.db import models

from contexts.models import Membership, Repository


class CodeOwners(models.Model):
    """A repository's CODEOWNERS file as last scanned, so that routing needs no git."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    text = models.TextField()
    # The two forges read patterns differently.
    on_gitlab = models.BooleanField(default=False)


class Ownership(models.Model):
    """Which CODEOWNERS entries mean this member, besides their e-mail address."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="ownership")
    # `@user` and `@org/team`, in lower case.
    handles = models.JSONField(default=list)
    wants_digest = models.BooleanField(default=False)
    digest_sent_at = models.DateTimeField(null=True)
