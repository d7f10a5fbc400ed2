"""Count how often, and by how many people, a rule has been stated."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from contexts.access import Actor
from contexts.content import clean_text, one_line
from contexts.models import Context, Repository
from contexts.values import fingerprint
from proposals.models import OPEN, Mention, Proposal

OWN_WORDS_LAST = timedelta(days=30)
MAX_SENTENCE = 500
# An agent proposes a rule within this long of hearing it.
_TURN = timedelta(hours=1)
# Beyond this, it is an agent in a loop and not a person repeating themselves.
_MOST_IN_A_TURN = 5


class Said(NamedTuple):
    """One statement of a rule."""

    # Identifies the message, if it was read from a transcript or a review.
    occasion: str
    at: datetime
    # A forge login. Empty: whoever submits it.
    speaker: str = ""
    # The sentence, only if the submitter is known to have typed it.
    typed: str = ""
    # What an agent says they said, whether or not that could be looked up.
    quoted: str = ""


def record_mentions(
    item: Proposal | Context,
    said: Iterable[Said],
    actor: Actor | None,
    repository: Repository | None,
) -> int:
    """Returns how many were new. The caller holds the organization's lock."""
    new = sum(_record(item, each, actor, repository) for each in said)
    if new and isinstance(item, Proposal):
        speakers = list(item.mentions.values_list("speaker", "login"))
        item.times_said, item.people = len(speakers), len(set(speakers))
        item.save(update_fields=["times_said", "people"])
    return new


def _record(
    item: Proposal | Context, said: Said, actor: Actor | None, repository: Repository | None
) -> bool:
    at, user = min(said.at, timezone.now()), actor.user if actor and not said.speaker else None
    if isinstance(item, Context) and at < item.created_at:
        return False
    occasion = said.occasion and fingerprint(said.occasion)
    quoted = said.quoted and fingerprint(said.quoted)
    is_open = isinstance(item, Proposal) and item.status in OPEN
    typed = one_line(clean_text(said.typed), MAX_SENTENCE) if user and is_open else ""
    login = one_line(clean_text(said.speaker), 100)
    theirs = item.mentions.filter(speaker=user, login=login)
    if not occasion:
        lately = list(theirs.filter(said_at__gt=at - _TURN).values_list("quoted", flat=True))
        if len(lately) >= _MOST_IN_A_TURN or (quoted and quoted in lately):
            return False
    elif theirs.filter(occasion=occasion).exists():
        return False
    elif heard := theirs.filter(occasion="", said_at__range=(at, at + _TURN)).first():
        # Their agent proposed it at the time, and now the same message is read from a transcript.
        heard.occasion, heard.typed = occasion, heard.typed or typed
        heard.save()
        return False
    item.mentions.create(
        organization_id=item.organization_id,
        repository=repository,
        speaker=user,
        login=login,
        said_at=at,
        occasion=occasion,
        quoted=quoted,
        typed=typed,
    )
    return True


def said_again(context: Context) -> int:
    """How often people had to state it although it was active."""
    return context.mentions.count()


def own_sentences(actor: Actor, repository: Repository) -> list[str]:
    """What this person typed lately that still awaits review: one for each rule, newest first."""
    recent = Mention.objects.filter(
        speaker=actor.user,
        repository=repository,
        said_at__gt=timezone.now() - OWN_WORDS_LAST,
        proposal__status__in=OPEN,
    ).exclude(typed="")
    latest: dict[int, str] = {}
    for proposal, typed in recent.order_by("-said_at").values_list("proposal", "typed")[:200]:
        latest.setdefault(proposal, typed)
    return list(dict.fromkeys(latest.values()))
