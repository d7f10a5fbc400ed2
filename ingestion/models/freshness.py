from django.db import models

from contexts.models import Repository


class Layout(models.Model):
    """The folders of the last scanned commit, stored because pages never run git."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    # How many files each folder holds, at any depth. The root is "".
    folders = models.JSONField()
