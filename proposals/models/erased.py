from django.db import models

from contexts.models.owned import Owned


class ErasedText(Owned):
    """A digest of words that an owner erased, by which they are kept from being stored again."""

    digest = models.CharField(max_length=12)
    # How many words it covers: one that looks like a secret, or several of a passage.
    words = models.PositiveSmallIntegerField()

    class Meta:
        default_related_name = "+"
