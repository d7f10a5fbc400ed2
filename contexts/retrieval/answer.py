"""The one entry point: from a query to the answer that every interface gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from contexts.access import Actor
from contexts.content import one_line
from contexts.errors import NotFound
from contexts.models import Context, Freshness, Repository
from contexts.retrieval.by_scope import ScopeHit, by_tags, match_scope, repository_wide
from contexts.retrieval.indexes import OrganizationIndex, RepositoryIndex, current_index
from contexts.retrieval.query import MAX_ANSWER, Answer, CheckoutView, ContextMatch, Query
from contexts.retrieval.ranking import Ranking, narrowest_first
from contexts.retrieval.rendering import Detail, fit
from contexts.serialization import context_json

if TYPE_CHECKING:
    from contexts.retrieval.by_intent import Intent

# However short they are, an agent cannot use more items than these at once.
_MOST_SHOWN = 30
_MOST_STANDARDS = 12
# When not all fit, these many of the best stay; then constraints; then the rest.
_ALWAYS_KEPT = 5
_BRIEFING_BUDGET = 3_000
_STANDARDS_SHARE = 0.2
_FOOTER_ROOM = 300


@dataclass
class _Section:
    matches: list[ContextMatch]
    lines: list[str]
    omitted: int
    # The offset at which the next answer would go on.
    next_offset: int
    shortened: bool


@dataclass
class _IndexSearch:
    """One query against one index."""

    index: RepositoryIndex
    repository: Repository | None
    query: Query
    intent: "Intent | None"
    checkout: CheckoutView | None = None

    def __post_init__(self) -> None:
        self._scope: dict[int, ScopeHit] = {}
        self._servable: dict[int, Context | None] = {}
        self.ranking: Ranking = self._rank()

    def _rank(self) -> Ranking:
        index, query, with_gone = self.index, self.query, self.checkout is not None
        if query.ids:
            known = index.contexts(query.ids)
            return Ranking([pk for pk in dict.fromkeys(query.ids) if known[pk]])
        scope = match_scope(index, query.paths, query.symbols)
        if query.is_briefing or "." in query.paths:
            scope = repository_wide(index) | scope
        self._scope = scope
        if self.intent is None:
            return narrowest_first(query, scope, with_gone=with_gone)
        from contexts.retrieval.selection import select

        return select(index, query, self.intent, scope, self._withheld, with_gone=with_gone)

    def _withheld(self, ids: list[int]) -> list[int]:
        first = ids[:_MOST_SHOWN]
        return [pk for pk, context in zip(first, self.servable(first), strict=True) if not context]

    def servable(self, ids: Sequence[int]) -> Iterator[Context | None]:
        """Each context as it may be served, or None if it is withheld. Reads as it goes."""
        for start in range(0, len(ids), _MOST_SHOWN):
            batch = ids[start : start + _MOST_SHOWN]
            contexts = self.index.contexts(batch)
            for pk in batch:
                if pk not in self._servable:
                    self._servable[pk] = self._as_served(contexts[pk])
                yield self._servable[pk]

    def _as_served(self, context: Context | None) -> Context | None:
        if context and self.repository:
            context.repository = self.repository
            context = self.checkout.adjust(context) if self.checkout else context
        if context is None or context.freshness == Freshness.GONE:
            return None
        if self.query.skip and self.query.skip(context):
            return None
        if context.freshness == Freshness.UNMERGED and not self.query.ids:
            hit = self._scope.get(context.pk)
            return context if hit and hit.asked else None
        return context

    def match(self, context: Context) -> ContextMatch:
        fallback = "asked for by id" if self.query.ids else "a standard of the organization"
        return ContextMatch(context, self.ranking.reasons(context.pk) or (fallback,))

    def section(self, ids: list[int], start: int, room: int, most: int, detail: Detail) -> _Section:
        """As many of `ids` from `start` on as fit, in the order of the ranking."""
        contexts, positions, withheld = [], [], 0
        for position, context in enumerate(self.servable(ids[start:]), start):
            if context is None:
                withheld += 1
                continue
            contexts.append(context)
            positions.append(position)
            if len(contexts) == most:
                break
        lines, shortened = fit(contexts, room, detail, self.query.brief)
        order = self.ranking.order
        shown = list(zip(contexts, lines, strict=False))
        if len(ids) > _ALWAYS_KEPT and self.repository:
            shown.sort(key=lambda pair: order.index(pair[0].pk))
        return _Section(
            matches=[self.match(context) for context, _ in shown],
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

    shared = _IndexSearch(indexes.of_repository(None), None, query, intent)
    standards = _standards(shared, room, alone=repository is None)
    if standards.lines:
        standards.lines.insert(0, "Standards of the organization:")
    room -= sum(len(line) + 1 for line in standards.lines)

    own, ranking, lines = _Section([], [], 0, 0, False), shared.ranking, []
    if repository:
        search = _IndexSearch(
            indexes.of_repository(repository.pk), repository, query, intent, checkout
        )
        ranking, name = search.ranking, one_line(repository.name, 100)
        heading = f"Approved knowledge about {name}, best match first:"
        kept = _in_order_of_keeping(ranking)
        own = search.section(kept, query.offset, room - len(heading), _MOST_SHOWN, Detail.FULL)
        lines = [heading, *own.lines] if own.lines else [_nothing_applies(name, query, intent)]
    lines += standards.lines + _how_to_get_more(own, standards, ranking) + footer
    return Answer(
        repository=repository,
        matches=own.matches + standards.matches,
        omitted=own.omitted + ranking.unrelated + standards.omitted,
        text="\n".join(lines) or "The organization has no approved standards.",
        warnings=tuple(intent.warnings) if intent else (),
    )


def find_matches(
    actor: Actor, repository: Repository, query: Query, checkout: CheckoutView | None = None
) -> list[ContextMatch]:
    """Every match, however many: the repository's, then the organization's that match too."""
    indexes, query = _prepare(actor, repository, query, checkout)
    intent = _analyse_intent(query)
    searches = (
        _IndexSearch(indexes.of_repository(repository.pk), repository, query, intent, checkout),
        _IndexSearch(indexes.of_repository(None), None, query, intent),
    )
    return [s.match(c) for s in searches for c in s.servable(s.ranking.order) if c]


def answer_json(answer: Answer) -> dict[str, Any]:
    return {
        "repo": answer.repository.name if answer.repository else None,
        "contexts": [context_json(match.context) for match in answer.matches],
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


def _analyse_intent(query: Query) -> "Intent | None":
    if query.ids or not query.intent:
        return None
    from contexts.retrieval.by_intent import Intent

    return Intent(query.intent, by_meaning=query.by_meaning)


def _in_order_of_keeping(ranking: Ranking) -> list[int]:
    best, rest = ranking.order[:_ALWAYS_KEPT], ranking.order[_ALWAYS_KEPT:]
    scope = ranking.scope
    return best + sorted(rest, key=lambda pk: not (pk in scope and scope[pk].entry.is_constraint))


def _standards(search: _IndexSearch, room: int, *, alone: bool) -> _Section:
    query, ids = search.query, search.ranking.order
    if query.ids:
        return search.section(ids, 0, room if alone else room // 2, _MOST_SHOWN, Detail.FULL)
    if query.all_standards:
        if everything := search.index.served_ids():
            ids = ids + by_tags(search.index, query.paths) + everything
        ids = [pk for pk in dict.fromkeys(ids) if pk not in query.exclude]
    share = room if alone else max(int(room * _STANDARDS_SHARE), min(room // 3, 600))
    # Reasons are for standards that match, or are few. The rest must not crowd every answer.
    detail = Detail.SHORT if search.ranking.order or len(ids) <= 2 else Detail.SUMMARY
    return search.section(ids, 0, share, _MOST_STANDARDS, detail)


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
