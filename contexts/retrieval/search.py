"""Search for people: contexts of any status, by words and meaning."""

from django.db.models import Case, QuerySet, When

from contexts.models import Context, Organization
from contexts.retrieval.indexes import current_index
from contexts.retrieval.query import Query

MOST_RESULTS = 200
_CHECKED_AT_ONCE = 900
# Of the best match by meaning, the share that another must score.
_NEAR_BEST = 0.5


def search_ids(contexts: QuerySet[Context], text: str) -> list[int]:
    """The ids of the best matches among `contexts`, best first."""
    from contexts.retrieval.by_intent import Intent
    from contexts.retrieval.selection import plausible_matches

    places = list(contexts.order_by().values_list("organization", "repository").distinct())
    if not places:
        return []
    intent = Intent(Query(intent=text).intent)
    organizations = Organization.objects.filter(pk__in={place[0] for place in places})
    by_organization = {each.pk: current_index(each) for each in organizations}
    indexes = [
        by_organization[organization].of_repository(repository)
        for organization, repository in places
    ]
    ranked = sorted(match for index in indexes for match in plausible_matches(index, intent))
    found: list[int] = []
    best = 0.0
    for start in range(0, len(ranked), _CHECKED_AT_ONCE):
        batch = ranked[start : start + _CHECKED_AT_ONCE]
        ids = [pk for _, pk, _ in batch]
        allowed = set(contexts.filter(pk__in=ids).order_by().values_list("pk", flat=True))
        for negated_score, pk, literal in batch:
            if pk in allowed:
                best = best if literal else max(best, -negated_score)
                if literal or -negated_score >= _NEAR_BEST * best:
                    found.append(pk)
        if len(found) >= MOST_RESULTS:
            break
    return found[:MOST_RESULTS]


def search_contexts(contexts: QuerySet[Context], text: str) -> QuerySet[Context]:
    """`contexts` narrowed to the best matches and ordered by `search_rank`, 0 being the best."""
    ids = search_ids(contexts, text)
    place = Case(*(When(pk=pk, then=n) for n, pk in enumerate(ids)), default=len(ids))
    return contexts.filter(pk__in=ids).annotate(search_rank=place).order_by("search_rank")
