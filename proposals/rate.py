from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from contexts.access import Actor
from contexts.errors import RateLimited
from proposals.models import Origin, Proposal

# `learn` brings a backlog at once, of which few are pending.
_LESSONS_A_PROPOSAL = 10


def check_proposal_rate(actor: Actor, *, learned: bool = False) -> None:
    """Keep a looping agent from flooding the queue. Each token has an allowance of its own."""
    recent = Proposal.objects.filter(
        proposer=actor.user,
        token_id=actor.token_id,
        origin__in=(Origin.MODEL,) if learned else (Origin.AGENT, Origin.PERSON),
        created_at__gt=timezone.now() - timedelta(hours=1),
    )
    limit = settings.PROPOSALS_PER_HOUR * (_LESSONS_A_PROPOSAL if learned else 1)
    if recent.count() >= limit:
        raise RateLimited(f"The limit of {limit} proposals an hour is reached. Try again later.")
