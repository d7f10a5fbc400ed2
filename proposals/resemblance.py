"""Active contexts that a proposal repeats or contradicts, for the reviewer to weigh."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from django.db.models import Q, QuerySet
from rapidfuzz import fuzz, process

from contexts.access import Actor
from contexts.models import Context, ScopeKey, Status
from contexts.scope_keys import AT, prefixes, stored_key
from proposals.models import Action, Proposal
from proposals.statements import NOT, disagree, gist, subject_words

_ALIKE = 68
_PATHS_COMPARED = 10
_WORDS_LOOKED_UP = 4


@dataclass(frozen=True)
class Resemblance:
    context: Context
    contradicts: bool


@lru_cache(maxsize=20_000)
def _subject(summary: str) -> str:
    """The words that say what a summary is about, whichever way it rules."""
    return " ".join(word for word in gist(summary) if word != NOT)


def _served_in(actor: Actor, repository_id: int | None) -> QuerySet[Context]:
    """A statement for the organization may replace a context of any repository."""
    active = Context.objects.visible_to(actor).filter(status=Status.ACTIVE)
    if repository_id is None:
        return active
    return active.filter(Q(repository=repository_id) | Q(repository=None))


def contradictions(actor: Actor, proposals: Iterable[Proposal]) -> dict[int, Context]:
    """For deciding many at once: by proposal, the closest context, if it says the opposite."""

    @cache
    def by_word(repository_id: int | None, group: str) -> dict[str, dict[int, str]]:
        found: dict[str, dict[int, str]] = defaultdict(dict)
        served = _served_in(actor, repository_id)
        # One file's rules were written to stand side by side.
        served = served.exclude(approvals__group=group) if group else served
        for pk, summary in served.values_list("pk", "summary"):
            for word in _subject(summary).split():
                found[word][pk] = summary
        return found

    rivals = {}
    for proposal in (each for each in proposals if each.action == Action.ADD):
        index = by_word(proposal.repository_id, proposal.group)
        # What is alike shares some of the rarer words, and the common ones would bring in all.
        holders = filter(None, map(index.get, {*_subject(proposal.summary).split()}))
        near = ChainMap(*sorted(holders, key=len)[:_WORDS_LOOKED_UP])
        for summary, _, pk in _most_alike(proposal.summary, dict(near), 1):
            if disagree(gist(proposal.summary), gist(summary)):
                rivals[proposal.pk] = pk
    contexts = Context.objects.only("summary").in_bulk(rivals.values())
    return {proposal: contexts[pk] for proposal, pk in rivals.items() if pk in contexts}


def _most_alike(summary: str, others: dict[int, str], limit: int) -> list[tuple[str, float, int]]:
    scorer = fuzz.token_set_ratio
    return process.extract(
        summary, others, scorer=scorer, processor=_subject, score_cutoff=_ALIKE, limit=limit
    )


def resembling_contexts(
    actor: Actor, statement: Proposal | Context, limit: int = 3
) -> list[Resemblance]:
    own = (
        [statement.pk]
        if isinstance(statement, Context)
        else [statement.target_id, statement.context_id]
    )
    active = _served_in(actor, statement.repository_id).exclude(pk__in=[pk for pk in own if pk])
    matches = _most_alike(statement.summary, dict(active.values_list("pk", "summary")), limit)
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
