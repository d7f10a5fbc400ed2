from django.db import models

from contexts.models import Repository


class SourceFile(models.Model):
    """A source file as of the last scan; see `ingestion.uses.facts`. It holds names, no text."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    path = models.TextField()
    blob = models.CharField(max_length=64)
    # The names that it defines, with spaces between.
    defined = models.TextField()
    # JSON, kept as text so that both databases can search it for a name.
    facts = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "path"], name="one_source")]


class Packages(models.Model):
    """What a repository's manifests say, as of the last scan."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    # Each as `ecosystem:name`.
    provides = models.JSONField(default=list)
    requires = models.JSONField(default=list)
    roots = models.JSONField()
    # New whenever this row or the repository's source files change.
    version = models.CharField(max_length=16)
