"""The one entry point: from a query to the answer that every interface gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from contexts.access import Actor
from contexts.content import one_line
from contexts.errors import NotFound
from contexts.models import Context, Freshness, Repository, Status
from contexts.retrieval.by_scope import by_tags
from contexts.retrieval.indexes import OrganizationIndex, RepositoryIndex, current_index
from contexts.retrieval.matching import Matching
from contexts.retrieval.pathless import broadest_first
from contexts.retrieval.query import MAX_ANSWER, Answer, CheckoutView, ContextMatch, Query
from contexts.retrieval.ranking import Ranking
from contexts.retrieval.rendering import Detail, fit, render_context
from contexts.serialization import context_json

if TYPE_CHECKING:
    from contexts.retrieval.by_intent import Intent

# However short they are, an agent cannot use more items than these at once.
_MOST_SHOWN = 30
_MOST_STANDARDS = 12
# Of more rules than one answer could hold, the briefing has these. The rest come with the work.
_MOST_BRIEFED = 12
# When not all fit, these many of the best stay; then constraints; then the rest.
_ALWAYS_KEPT = 5
_BRIEFING_BUDGET = 3_000
_STANDARDS_SHARE = 0.2
_FOOTER_ROOM = 300
_MOST_BY_ID = 500


class _Section(NamedTuple):
    matches: list[ContextMatch]
    lines: list[str]
    omitted: int
    # The offset at which the next answer would go on.
    next_offset: int
    shortened: bool


def _section(
    found: Matching, ids: list[int], start: int, room: int, most: int, detail: Detail
) -> _Section:
    """As many of `ids` from `start` on as fit, in the order of the ranking."""
    contexts, positions, withheld = [], [], 0
    for position, context in enumerate(found.servable(ids[start:]), start):
        if context is None:
            withheld += 1
            continue
        contexts.append(context)
        positions.append(position)
        if len(contexts) == most:
            break

    def render(context: Context, detail: Detail, why_limit: int) -> str:
        label = found.label(context)
        line = None if label else found.query.brief(context)
        return line or render_context(context, detail, why_limit, label)

    lines, shortened = fit(contexts, room, detail, render)
    shown = list(zip(contexts, lines, strict=False))
    if len(ids) > _ALWAYS_KEPT and found.repository:
        shown.sort(key=lambda pair: found.ranking.order.index(pair[0].pk))
    return _Section(
        matches=[found.match(context) for context, _ in shown],
        lines=[line for _, line in shown],
        omitted=max(0, len(ids) - start - withheld - len(lines)),
        next_offset=positions[len(lines) - 1] + 1 if lines else start,
        shortened=shortened,
    )


def retrieve(
    actor: Actor,
    repository: Repository | None,
    query: Query,
    checkout: CheckoutView | None = None,
    notes: Sequence[str] = (),
) -> Answer:
    """What applies in a repository that `actor` may see, and the organization's standards.

    `notes` are lines for the agent that belong at the end of the text, inside the budget.
    """
    indexes, query = _prepare(actor, repository, query, checkout)
    intent = _analyse_intent(query)
    footer = [one_line(note, 300) for note in notes[:3]]
    budget = min(query.budget, _BRIEFING_BUDGET if query.is_briefing else MAX_ANSWER)
    room = budget - _FOOTER_ROOM - sum(len(line) + 1 for line in footer)

    shared = Matching(indexes.of_repository(None), None, query, intent)
    standards = _standards(shared, room, alone=repository is None)
    if standards.lines:
        standards.lines.insert(0, "Standards of the organization:")
    room -= sum(len(line) + 1 for line in standards.lines)

    own, ranking, lines = _Section([], [], 0, 0, False), shared.ranking, []
    if repository:
        index = indexes.of_repository(repository.pk)
        upstream = _upstream(actor, query, index)
        found = Matching(index, repository, query, intent, checkout, upstream)
        ranking, name = found.ranking, one_line(repository.name, 100)
        heading = f"Approved knowledge about {name}, best match first:"
        kept, most = _in_order_of_keeping(ranking), _MOST_SHOWN
        if query.is_briefing:
            kept = ranking.order
            most = _MOST_BRIEFED if len(kept) > _MOST_SHOWN and not query.offset else most
        own = _section(found, kept, query.offset, room - len(heading), most, Detail.FULL)
        lines = [heading, *own.lines] if own.lines else [_nothing_applies(name, query, intent)]
    lines += standards.lines + _how_to_get_more(own, standards, ranking) + footer
    return Answer(
        repository=repository,
        matches=own.matches + standards.matches,
        omitted=own.omitted + ranking.unrelated + standards.omitted,
        text="\n".join(lines) or "The organization has no approved standards.",
        warnings=tuple(intent.warnings) if intent else (),
        is_partial=bool(intent and intent.is_partial),
    )


def find_matches(
    actor: Actor, repository: Repository, query: Query, checkout: CheckoutView | None = None
) -> list[ContextMatch]:
    """Every match, however many: the repository's, then the organization's that match too."""
    indexes, query = _prepare(actor, repository, query, checkout)
    intent = _analyse_intent(query)
    searches = (
        Matching(indexes.of_repository(repository.pk), repository, query, intent, checkout),
        Matching(indexes.of_repository(None), None, query, intent),
    )
    return [s.match(c) for s in searches for c in s.servable(s.ranking.order) if c]


def answer_json(answer: Answer) -> dict[str, Any]:
    return {
        "repo": answer.repository.name if answer.repository else None,
        "contexts": [
            context_json(match.context) | ({"applies_because": match.label} if match.label else {})
            for match in answer.matches
        ],
        "omitted": answer.omitted,
    }


def _prepare(
    actor: Actor, repository: Repository | None, query: Query, checkout: CheckoutView | None
) -> tuple[OrganizationIndex, Query]:
    if repository and repository.organization_id != actor.organization.pk:
        raise NotFound("There is no such repository.")
    indexes = current_index(actor.organization, query.as_of)
    renamed = (
        [old for path in query.paths for old in checkout.other_names(path)] if checkout else []
    )
    return indexes, replace(query, paths=[*query.paths, *renamed]) if renamed else query


def _upstream(actor: Actor, query: Query, index: RepositoryIndex) -> dict[int, Context]:
    """Of the contexts asked for by id, those that another visible repository has for callers."""
    ids = [*query.ids, *(pk for pk, label in query.also.items() if label)][:_MOST_BY_ID]
    own = index.contexts(ids)
    if not (others := [pk for pk in ids if not own[pk] and 0 < pk < 2**63]):
        return {}
    shared = Context.objects.visible_to(actor).filter(scope_callers=True, status=Status.ACTIVE)
    shared = shared.filter(repository__isnull=False).exclude(freshness=Freshness.UNMERGED)
    return shared.select_related("repository").in_bulk(others)


def _analyse_intent(query: Query) -> "Intent | None":
    if query.ids or not query.intent:
        return None
    from contexts.retrieval.by_intent import Intent

    return Intent(query.intent, by_meaning=query.by_meaning, hurried=query.strong_only)


def _in_order_of_keeping(ranking: Ranking) -> list[int]:
    best, rest = ranking.order[:_ALWAYS_KEPT], ranking.order[_ALWAYS_KEPT:]
    scope = ranking.scope
    return best + sorted(rest, key=lambda pk: not (pk in scope and scope[pk].entry.is_constraint))


def _standards(search: Matching, room: int, *, alone: bool) -> _Section:
    query, ids = search.query, search.ranking.order
    if query.ids:
        return _section(search, ids, 0, room if alone else room // 2, _MOST_SHOWN, Detail.FULL)
    if query.all_standards:
        if everything := search.index.served_ids():
            ids = (
                ids + by_tags(search.index, query.paths) + broadest_first(search.index) + everything
            )
        ids = [pk for pk in dict.fromkeys(ids) if pk not in query.exclude]
    share = room if alone else max(int(room * _STANDARDS_SHARE), min(room // 3, 600))
    # Only matches are then listed, and they count as much as the repository's.
    share = share if query.all_standards else max(share, room // 2)
    # Reasons are for standards that match, or are few. The rest must not crowd every answer.
    detail = Detail.SHORT if search.ranking.order or len(ids) <= 2 else Detail.SUMMARY
    return _section(search, ids, 0, share, _MOST_STANDARDS, detail)


def _nothing_applies(name: str, query: Query, intent: "Intent | None") -> str:
    if query.is_briefing:
        return f"{name} has no repository-wide knowledge. Pass paths or an intent for the rest."
    further = "further " if query.offset else ""
    doubt = " (searched by scope and words only)" if intent and intent.warnings else ""
    return f"No {further}approved knowledge about {name} applies here{doubt}."


def _how_to_get_more(own: _Section, standards: _Section, ranking: Ranking) -> list[str]:
    advice = []
    if own.omitted:
        advice.append(
            f"{own.omitted} more left out: call get_context again with offset={own.next_offset}, "
            "or narrow it."
        )
    if ranking.unrelated:
        advice.append(f"{ranking.unrelated} more on this code left out: omit intent to see them.")
    if standards.omitted:
        advice.append(f"{standards.omitted} more standards left out: an intent finds them.")
    if own.shortened:
        advice.append("Some are shortened: get_context(ids=[…]) gives them in full.")
    return [" ".join(advice)] if advice else []
