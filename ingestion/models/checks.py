from django.db import models
from django.utils import timezone

from contexts.models import Context, Repository
from proposals.models import Proposal


class Trial(models.Model):
    """What the checks of one proposal or context find in one repository. Scans rebuild it."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+")
    proposal = models.ForeignKey(Proposal, models.CASCADE, null=True, related_name="trials")
    context = models.ForeignKey(Context, models.CASCADE, null=True, related_name="trials")
    # A digest of the checks and scope that were tried, and the commit that was searched.
    basis = models.CharField(max_length=32)
    commit = models.CharField(max_length=64)
    # How many lines match, every file that has one, and the first of those lines.
    matches = models.PositiveIntegerField(default=0)
    files = models.JSONField(default=list)
    places = models.JSONField(default=list)
    # Only for a proposal: its checks on recent commits, and the latest that they would stop.
    commits_tried = models.PositiveIntegerField(default=0)
    commits_stopped = models.PositiveIntegerField(default=0)
    stopped = models.JSONField(default=list)


class CheckOutcome(models.TextChoices):
    # A hook told an agent of it, and then found it gone.
    CAUGHT = "caught"
    MENDED = "mended"
    # It reached the scanned branch, with an excuse or without.
    EXCUSED = "excused"
    MERGED = "merged"


class CheckCount(models.Model):
    """How many violations of a context had one outcome. It holds no code and names nobody."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+")
    context = models.ForeignKey(Context, models.CASCADE, related_name="check_counts")
    outcome = models.CharField(max_length=20, choices=CheckOutcome)
    count = models.PositiveBigIntegerField(default=0)
    # The day, for what hooks report. For a commit, a digest that outlives a rebase.
    occasion = models.CharField(max_length=32)
    # Only for a commit: which check, and whether a re-check has been opened for it.
    check_digest = models.CharField(max_length=32, default="")
    asked = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["repository", "created_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["repository", "context", "outcome", "check_digest", "occasion"],
                name="one_check_count",
            )
        ]
