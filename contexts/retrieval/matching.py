"""One query against one repository's contexts, or the organization's: what matches, in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from contexts.content import clean_text, one_line
from contexts.models import Context, Freshness, Repository
from contexts.retrieval.by_scope import USES_SYMBOL, ScopeHit, match_scope, repository_wide
from contexts.retrieval.indexes import RepositoryIndex, ScopeEntry
from contexts.retrieval.pathless import broadest_first, rule_matcher
from contexts.retrieval.query import CheckoutView, ContextMatch, Query
from contexts.retrieval.ranking import Ranking, narrowest_first
from contexts.retrieval.without_index import with_most_words
from contexts.values import Kind

if TYPE_CHECKING:
    from contexts.retrieval.by_intent import Intent

_BATCH = 30


@dataclass
class Matching:
    index: RepositoryIndex
    repository: Repository | None
    query: Query
    intent: "Intent | None"
    checkout: CheckoutView | None = None
    # Contexts of other repositories, which the caller may see, for code that uses theirs.
    upstream: Mapping[int, Context] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._scope: dict[int, ScopeHit] = {}
        self._servable: dict[int, Context | None] = {}
        self.ranking = self._rank()

    def _rank(self) -> Ranking:
        index, query, with_gone = self.index, self.query, self.checkout is not None
        if query.ids:
            known = self._contexts(query.ids)
            return Ranking([pk for pk in dict.fromkeys(query.ids) if known[pk]])
        if query.is_briefing:
            order = [pk for pk in broadest_first(index) if pk not in query.exclude]
            return Ranking(order, repository_wide(index))
        scope = match_scope(index, query.paths, query.symbols)
        if "." in query.paths:
            scope = repository_wide(index) | scope
        self._scope = scope = self._named_by_caller() | scope
        more = [pk for pk in scope if pk in query.also]
        if self.intent and self.intent.can_search(index):
            from contexts.retrieval.selection import select

            ranking = select(index, query, self.intent, scope, self._withheld, with_gone=with_gone)
        else:
            ranking = narrowest_first(query, scope, with_gone=with_gone)
            more += with_most_words(index, self.intent.words) if self.intent else []
        more += self._rules_by_words()
        ranking.order = list(
            dict.fromkeys(ranking.order + [pk for pk in more if pk not in query.exclude])
        )
        return ranking

    def _named_by_caller(self) -> dict[int, ScopeHit]:
        contexts, hits = self._contexts(list(self.query.also)), {}
        for pk, label in self.query.also.items():
            if context := contexts[pk]:
                entry = ScopeEntry(pk, "", context.kind == Kind.CONSTRAINT, is_gone=False)
                label = one_line(clean_text(label), 200)
                if pk in self.upstream:
                    label = f"{label or 'it comes'} from the repository {context.repository}"
                hits[pk] = ScopeHit(USES_SYMBOL if label else 0, entry, label, label)
        return hits

    def _rules_by_words(self) -> list[int]:
        query, texts = self.query, []
        if query.written:
            texts.append("\n".join([*query.paths, query.written]))
        if query.strong_only and not (self.intent and self.intent.has_meaning_for(self.index)):
            texts.append(query.intent)
        return [pk for text in texts for pk in rule_matcher(self.index).match(text)]

    def _contexts(self, ids: Sequence[int]) -> dict[int, Context | None]:
        own = self.index.contexts(ids)
        return {pk: own[pk] or self.upstream.get(pk) for pk in ids}

    def _withheld(self, ids: list[int]) -> list[int]:
        first = ids[:_BATCH]
        return [pk for pk, context in zip(first, self.servable(first), strict=True) if not context]

    def servable(self, ids: Sequence[int]) -> Iterator[Context | None]:
        """Each context as it may be served, or None if it is withheld. Reads as it goes."""
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            contexts = self._contexts(batch)
            for pk in batch:
                if pk not in self._servable:
                    self._servable[pk] = self._as_served(contexts[pk])
                yield self._servable[pk]

    def _as_served(self, context: Context | None) -> Context | None:
        if context and self.repository and context.pk not in self.upstream:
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

    def label(self, context: Context) -> str:
        """Why it applies, where its scope does not show that."""
        return hit.label if (hit := self._scope.get(context.pk)) else ""

    def match(self, context: Context) -> ContextMatch:
        if self.query.ids:
            otherwise = "asked for by id"
        elif context.pk in self.ranking.order:
            otherwise = "shares words with the text"
        else:
            otherwise = "a standard of the organization"
        reasons = self.ranking.reasons(context.pk) or (otherwise,)
        return ContextMatch(context, reasons, self.label(context))
