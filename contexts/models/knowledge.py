from django.db import models
from django.utils import timezone

from contexts.models.owned import Owned, OwnedQuerySet
from contexts.values import (
    CONTENT_FIELDS,
    MAX_SUMMARY,
    Content,
    Kind,
    content_json,
    fingerprint,
    stored_content,
)


class Status(models.TextChoices):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    RETIRED = "retired"


class Freshness(models.TextChoices):
    FRESH = "fresh"
    CHANGED = "changed"
    GONE = "gone"
    UNMERGED = "unmerged"


class Statement(Owned):
    """The stored form of `Content`, shared by contexts and proposals."""

    kind = models.CharField(max_length=20, choices=[(k.value, k.value.title()) for k in Kind])
    summary = models.CharField(max_length=MAX_SUMMARY)
    why = models.TextField(blank=True)
    scope_paths = models.JSONField(default=list, blank=True)
    scope_symbols = models.JSONField(default=list, blank=True)
    scope_tags = models.JSONField(default=list, blank=True)
    evidence = models.JSONField(default=list, blank=True)
    end_condition = models.CharField(max_length=MAX_SUMMARY, blank=True)
    scope_callers = models.BooleanField(default=False)
    checks = models.JSONField(default=list, blank=True)
    summary_digest = models.CharField(max_length=32, db_index=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.summary

    @property
    def content(self) -> Content:
        return stored_content({field: getattr(self, field) for field in CONTENT_FIELDS})

    @content.setter
    def content(self, content: Content) -> None:
        for field, value in content_json(content).items():
            setattr(self, field, value)
        self.summary_digest = fingerprint(content.summary)


class Context(Statement):
    """Approved knowledge. Write it through `contexts.services`, never with `save()`."""

    status = models.CharField(max_length=20, choices=Status, default=Status.ACTIVE)
    freshness = models.CharField(max_length=20, choices=Freshness, default=Freshness.FRESH)
    superseded_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="supersedes"
    )
    end_condition_met = models.BooleanField(default=False)
    # The last scanned commit when a person vouched for it. `anchor` stays empty until the next
    # scan records the code at that commit.
    anchor_commit = models.CharField(max_length=64, blank=True)
    anchor = models.JSONField(default=dict, blank=True)
    revision = models.PositiveIntegerField(default=1)
    sequence = models.PositiveBigIntegerField(default=0)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = OwnedQuerySet.as_manager()

    class Meta:
        default_related_name = "contexts"
        indexes = [
            models.Index(fields=["organization", "sequence"]),
            models.Index(fields=["repository", "status", "-id"]),
            models.Index(fields=["repository", "-id", "kind"]),
            models.Index(fields=["organization", "repository", "status"]),
            models.Index(fields=["organization", "repository", "id"]),
            # Every hook asks which contexts have checks, and few do.
            models.Index(
                fields=["organization", "status", "id"],
                condition=~models.Q(checks=[]),
                name="context_with_checks",
            ),
        ]


class Revision(models.Model):
    """A context as it stood after one change."""

    context = models.ForeignKey(Context, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    snapshot = models.JSONField()
    actor_name = models.CharField(max_length=254)
    note = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["context", "number"], name="one_revision")]
