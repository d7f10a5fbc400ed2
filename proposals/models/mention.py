from django.db import models
from django.utils import timezone

from contexts.models import Context, User
from contexts.models.owned import Owned, OwnedQuerySet
from proposals.models.proposal import Proposal


class Mention(Owned):
    """One time that someone stated a rule."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, null=True)
    # Set instead if the rule was active already, which means that it did not reach their agent.
    context = models.ForeignKey(Context, models.CASCADE, null=True)
    speaker = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # On the forge, for a speaker who is known by nothing else.
    login = models.CharField(max_length=100, blank=True)
    said_at = models.DateTimeField(default=timezone.now)
    # A digest of the message that `learn` found it in, so that reading it again counts nothing.
    occasion = models.CharField(max_length=32, blank=True)
    # A digest of the words that their agent quoted, so that proposing them again counts nothing.
    quoted = models.CharField(max_length=32, blank=True)
    # The sentence, only where we know that the speaker typed it.
    typed = models.TextField(blank=True)

    objects = OwnedQuerySet.as_manager()

    class Meta:
        default_related_name = "mentions"
        indexes = [models.Index(fields=["speaker", "repository", "said_at"])]
