"""Active contexts that a proposal repeats or contradicts, for the reviewer to weigh."""

from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Q
from rapidfuzz import fuzz, process

from contexts.access import Actor
from contexts.models import Context, Status
from proposals.models import Proposal
from proposals.statements import NOT, disagree, gist

_ALIKE = 68


@dataclass(frozen=True)
class Resemblance:
    context: Context
    contradicts: bool


@lru_cache(maxsize=20_000)
def _subject(summary: str) -> str:
    """The words that say what a summary is about, whichever way it rules."""
    return " ".join(word for word in gist(summary) if word != NOT)


def resembling_contexts(actor: Actor, proposal: Proposal, limit: int = 3) -> list[Resemblance]:
    """A proposal for the organization may replace a context of any repository."""
    active = Context.objects.visible_to(actor).filter(status=Status.ACTIVE)
    active = active.exclude(pk__in=[pk for pk in (proposal.target_id, proposal.context_id) if pk])
    if proposal.repository_id:
        active = active.filter(Q(repository=proposal.repository_id) | Q(repository=None))
    matches = process.extract(
        proposal.summary,
        dict(active.values_list("pk", "summary")),
        scorer=fuzz.token_set_ratio,
        processor=_subject,
        score_cutoff=_ALIKE,
        limit=limit,
    )
    contexts = active.select_related("repository").in_bulk([pk for _, _, pk in matches])
    return [
        Resemblance(contexts[pk], disagree(gist(proposal.summary), gist(summary)))
        for summary, _, pk in matches
        if pk in contexts
    ]
