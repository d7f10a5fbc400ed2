from typing import Self

from django.db import models

from contexts.models import Context, Status, User
from contexts.models.knowledge import Statement
from contexts.models.owned import Owned, OwnedQuerySet


class State(models.TextChoices):
    PENDING = "pending"
    BACKLOG = "backlog"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


OPEN = (State.PENDING, State.BACKLOG)


class Action(models.TextChoices):
    ADD = "add"
    EDIT = "edit"
    RETIRE = "retire"
    RECHECK = "recheck", "Re-check"


class Origin(models.TextChoices):
    SCAN = "scan"
    MODEL = "model", "Language model"
    FORGE = "forge", "Pull request"
    AGENT = "agent"
    PERSON = "person"
    IMPORT = "import"


class ProposalQuerySet(OwnedQuerySet["Proposal"]):
    def _in_service(self) -> Self:
        """One about a context that has since left service awaits nothing."""
        # As a subquery on the few that have a target, this leaves the main query to its index.
        changes = Proposal.objects.filter(target__gt=0).exclude(target__status=Status.ACTIVE)
        return self.exclude(pk__in=changes.values("pk"))

    def open(self) -> Self:
        return self._in_service().filter(status__in=OPEN)

    def with_status(self, status: str) -> Self:
        return (self._in_service() if status in OPEN else self).filter(status=status)

    def pending(self) -> Self:
        return self.with_status(State.PENDING)

    def best_first(self) -> Self:
        # Descending, "pending" sorts before "backlog".
        return self.order_by("-status", "-times_said", "-score", "pk")


class Proposal(Statement):
    status = models.CharField(max_length=20, choices=State, default=State.PENDING)
    action = models.CharField(max_length=20, choices=Action, default=Action.ADD)
    target = models.ForeignKey(Context, models.CASCADE, null=True, related_name="changes")
    target_revision = models.PositiveIntegerField(null=True)
    # The change in the code behind a re-check.
    diff = models.TextField(blank=True)
    # `proposals.candidate.Excerpt` as a dictionary.
    excerpt = models.JSONField(null=True)
    group = models.TextField(blank=True)
    owners = models.JSONField(default=list)

    # What was put forward on purpose is not ranked, and comes first.
    score = models.FloatField(default=1)
    # Competes for one of the repository's places in the queue.
    capped = models.BooleanField(default=False)
    # A model or person has improved the wording, so rescans leave it alone.
    refined = models.BooleanField(default=False)
    edits = models.PositiveIntegerField(default=0)
    # Counted from its mentions, and kept here because the queue is ordered by it.
    times_said = models.PositiveIntegerField(default=1)
    people = models.PositiveIntegerField(default=1)

    origin = models.CharField(max_length=20, choices=Origin)
    # One of `proposals.lessons.SOURCES`, if `learn` found it.
    learned_from = models.CharField(max_length=20, blank=True)
    proposer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    token_id = models.PositiveBigIntegerField(null=True)

    reviewer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reviewed_at = models.DateTimeField(null=True)
    reject_reason = models.TextField(blank=True)
    # What approving it made or changed, and how to take that back.
    context = models.ForeignKey(Context, models.CASCADE, null=True, related_name="approvals")
    undo = models.JSONField(null=True)

    objects = ProposalQuerySet.as_manager()

    class Meta:
        default_related_name = "proposals"
        indexes = [
            models.Index(
                fields=["organization", "-status", "-times_said", "-score", "id", "repository"]
            ),
            models.Index(fields=["repository", "status", "-score"]),
            models.Index(fields=["organization", "action", "repository", "status"]),
            models.Index(fields=["proposer", "created_at"]),
        ]

    @property
    def version(self) -> int:
        """Grows whenever anything that a reviewer judges changes, its target included."""
        return 1 + self.edits + (self.target.revision if self.target else 0)

    @property
    def said(self) -> str:
        people = "1 person" if self.people == 1 else f"{self.people} people"
        return f"said {self.times_said} times by {people}" if self.times_said > 1 else ""

    @property
    def note(self) -> str:
        """Every reason for changing the target, one after another."""
        return "\n".join(reason.text for reason in self.reasons.all()) if self.target_id else ""


class Cause(models.TextChoices):
    # A flag stays until someone decides. A scan replaces or removes its reason of another cause.
    FLAG = "flag"
    CODE = "code"
    ENDING = "ending"
    CHECKS = "checks"
    RULE = "rule"


class Reason(models.Model):
    """Why a change to a context is proposed."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="reasons")
    cause = models.CharField(max_length=20, choices=Cause, default=Cause.FLAG)
    text = models.TextField()

    class Meta:
        ordering = ["pk"]


class Fingerprint(Owned):
    """A passage that has been proposed. It outlives its proposal, so an erasure sticks too."""

    digest = models.CharField(max_length=32, db_index=True)
    proposal = models.ForeignKey(Proposal, models.SET_NULL, null=True, related_name="fingerprints")

    class Meta:
        default_related_name = "+"
        constraints = [
            models.UniqueConstraint(fields=["repository", "digest"], name="one_passage"),
            models.UniqueConstraint(
                fields=["organization", "digest"],
                condition=models.Q(repository=None),
                name="one_organization_passage",
            ),
        ]
