import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from contexts.models import Organization, Repository, User

if TYPE_CHECKING:
    from contexts.access import Actor


class HistoryQuerySet(models.QuerySet["History"]):
    def visible_to(self, actor: "Actor") -> Self:
        visible = models.Q(repository__in=Repository.objects.visible_to(actor))
        if actor.repository_id is None:
            visible |= models.Q(user=actor.user)
        return self.filter(visible, organization=actor.organization)


class History(models.Model):
    """The commits behind one tip: a connected repository's branch, or one user's checkout."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    repository = models.OneToOneField(Repository, models.CASCADE, null=True, related_name="history")
    # A checkout may hold unpushed work, so its history is its user's alone.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    checkout = models.TextField(blank=True)

    tip = models.CharField(max_length=64, blank=True)
    # Where a shallow clone's history stops, and which .mailmap named the authors, as digests.
    boundary = models.CharField(max_length=64, blank=True)
    mailmap = models.CharField(max_length=64, blank=True)
    # New with every change, so that caches and concurrent writers can tell.
    version = models.CharField(max_length=32, blank=True)

    objects = HistoryQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "user", "checkout"], name="one_history_a_checkout"
            )
        ]

    def __str__(self) -> str:
        return self.repository.name if self.repository else self.checkout

    @property
    def partial(self) -> bool:
        return bool(self.boundary)


def index_root() -> Path:
    """Holds each history's word index as the folder `ID-FORMAT`, and its lock as `ID.lock`."""
    return settings.DATA_DIR / "history"


def remove_unused_indexes() -> None:
    if entries := list(index_root().glob("*")):
        in_use = set(map(str, History.objects.values_list("pk", flat=True)))
        for entry in entries:
            if entry.stem.partition("-")[0] not in in_use:
                shutil.rmtree(entry, ignore_errors=True)
                with suppress(OSError):
                    entry.unlink()


@receiver(post_delete, sender=History)
def _remove_index(**signal: object) -> None:
    """A signal, because a history goes with its repository, its user or its organization."""
    transaction.on_commit(remove_unused_indexes, robust=True)


class Worth(models.IntegerChoices):
    """How much a commit is likely to teach."""

    ROUTINE = 0
    PLAIN = 1
    DESCRIBED = 2
    EXPLAINED = 3


class StoredCommit(models.Model):
    history = models.ForeignKey(History, models.CASCADE, related_name="commits", db_index=False)
    # Higher is later: every commit is above its parents.
    position = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)
    author = models.TextField()
    # In the author's time zone, as git shows it.
    date = models.DateField()
    subject = models.TextField()
    body = models.TextField()
    # Separated by spaces, the main one first.
    categories = models.CharField(max_length=100)
    worth = models.PositiveSmallIntegerField(choices=Worth)
    is_revert = models.BooleanField()
    # The hashes that a revert names, whole or abbreviated, separated by spaces.
    reverts = models.TextField(blank=True)
    # The hash of a later commit that undid this one, and still stands.
    reverted_by = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["history", "position"], name="one_commit_a_position"),
            models.UniqueConstraint(fields=["history", "hash"], name="one_commit_a_hash"),
        ]
        indexes = [models.Index(fields=["history", "worth", "position"], name="best_commits")]


class FileChange(models.Model):
    """One file in one commit. It repeats the commit's worth, to rank without a join."""

    history = models.ForeignKey(History, models.CASCADE, related_name="changes", db_index=False)
    position = models.PositiveIntegerField()
    worth = models.PositiveSmallIntegerField(choices=Worth)
    # UTF-8. Bytes sort alike on every database, which makes a folder one range of the index.
    path = models.BinaryField()
    added = models.BooleanField()
    renamed_from = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["history", "path", "worth", "position"], name="changes_of_a_path"),
            models.Index(fields=["history", "position"], name="changes_of_a_commit"),
        ]
