"""Active contexts that a proposal repeats or contradicts, for the reviewer to weigh."""

from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Q, QuerySet
from rapidfuzz import fuzz, process

from contexts.access import Actor
from contexts.models import Context, ScopeKey, Status
from contexts.scope_keys import AT, prefixes, stored_key
from proposals.models import Proposal
from proposals.statements import NOT, disagree, gist, subject_words

_ALIKE = 68
_PATHS_COMPARED = 10


@dataclass(frozen=True)
class Resemblance:
    context: Context
    contradicts: bool


@lru_cache(maxsize=20_000)
def _subject(summary: str) -> str:
    """The words that say what a summary is about, whichever way it rules."""
    return " ".join(word for word in gist(summary) if word != NOT)


def resembling_contexts(
    actor: Actor, statement: Proposal | Context, limit: int = 3
) -> list[Resemblance]:
    """A statement for the organization may replace a context of any repository."""
    own = (
        [statement.pk]
        if isinstance(statement, Context)
        else [statement.target_id, statement.context_id]
    )
    active = Context.objects.visible_to(actor).filter(status=Status.ACTIVE)
    active = active.exclude(pk__in=[pk for pk in own if pk])
    if statement.repository_id:
        active = active.filter(Q(repository=statement.repository_id) | Q(repository=None))
    matches = process.extract(
        statement.summary,
        dict(active.values_list("pk", "summary")),
        scorer=fuzz.token_set_ratio,
        processor=_subject,
        score_cutoff=_ALIKE,
        limit=limit,
    )
    ids = list(dict.fromkeys([*(pk for _, _, pk in matches), *_neighbours(active, statement)]))
    contexts = active.select_related("repository").defer("anchor").in_bulk(ids[:limit])
    return [
        Resemblance(context, disagree(gist(statement.summary), gist(context.summary)))
        for pk in ids
        if (context := contexts.get(pk))
    ]


def _neighbours(active: QuerySet[Context], statement: Proposal | Context) -> list[int]:
    """Those about the very same place that share half of the shorter summary's words, as "Docs
    are Markdown" and "Docs are reStructuredText" do."""
    paths, words = statement.scope_paths[:_PATHS_COMPARED], {*subject_words(statement.summary)}
    if not paths:
        return []
    filed = ScopeKey.objects.filter(scope__in=paths)
    if statement.repository_id:
        keys = [
            stored_key(statement.organization_id, place, AT + prefixes(path)[-1])
            for place in (statement.repository_id, None)
            for path in paths
        ]
        filed = filed.filter(key__in=keys)
    same_place = active.filter(pk__in=filed.values("context"))
    return [
        pk
        for pk, summary in same_place.values_list("pk", "summary")
        if (shared := words & (others := {*subject_words(summary)}))
        and 2 * len(shared) >= min(len(words), len(others))
    ]
