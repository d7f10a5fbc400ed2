import uuid
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from contexts.models import Organization, Repository


class GitHubAccount(models.Model):
    """An organization's way into GitHub: an App of its own, or someone's token."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    web_url = models.CharField(max_length=300)
    # Who GitHub says we are: the token's user, or `<app>[bot]`.
    login = models.CharField(max_length=200)
    # Only for an App.
    app_id = models.PositiveBigIntegerField(null=True)
    app_url = models.CharField(max_length=500, blank=True)
    # The token, or the App's private key.
    encrypted_secret = models.TextField()
    encrypted_webhook_secret = models.TextField()
    # Names the account in its webhook's address. The signature is what proves the sender.
    webhook_id = models.UUIDField(default=uuid.uuid4, unique=True)
    webhook_seen_at = models.DateTimeField(null=True)
    limited_until = models.DateTimeField(null=True)
    # Why GitHub last refused the credential, until it accepts it again.
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "web_url", "login"], name="one_github_account"
            )
        ]

    def __str__(self) -> str:
        return f"{self.login} on {self.host}"

    @property
    def host(self) -> str:
        return urlsplit(self.web_url).netloc

    @property
    def is_limited(self) -> bool:
        return self.limited_until is not None and self.limited_until > timezone.now()


class GitHubRepository(models.Model):
    repository = models.OneToOneField(Repository, models.CASCADE, related_name="github")
    account = models.ForeignKey(GitHubAccount, models.CASCADE, related_name="repositories")
    # Outlives a rename.
    github_id = models.PositiveBigIntegerField()
    full_name = models.CharField(max_length=255)
    default_branch = models.CharField(max_length=255)
    # How far each listing has been read, by GitHub's own `updated_at`.
    pulls_read_until = models.DateTimeField(null=True)
    comments_read_until = models.DateTimeField(null=True)
    # When it opted in to comments on pull requests; those idle since then are left alone.
    comments_since = models.DateTimeField(null=True)
    # By open pull request: the head commit that was last checked, and a digest of the checks.
    checked_heads = models.JSONField(default=dict)

    @property
    def clone_url(self) -> str:
        return f"{self.account.web_url}/{self.full_name}.git"

    @property
    def route(self) -> str:
        return f"/repos/{self.full_name}"
