"""One index's matches, in order."""

from collections.abc import Callable
from dataclasses import dataclass, field

from contexts.retrieval.by_scope import ScopeHit
from contexts.retrieval.query import Query


@dataclass
class Ranking:
    # Context ids, best first.
    order: list[int]
    scope: dict[int, ScopeHit] = field(default_factory=dict)
    # How many more are in scope, but have no bearing on the intent.
    unrelated: int = 0
    explain_intent: Callable[[int], list[str]] | None = None

    def reasons(self, pk: int) -> tuple[str, ...]:
        by_scope = [self.scope[pk].reason] if pk in self.scope else []
        return (*by_scope, *(self.explain_intent(pk) if self.explain_intent else ()))


def narrowest_first(query: Query, scope: dict[int, ScopeHit], *, with_gone: bool) -> Ranking:
    keys = [
        (-hit.closeness, not hit.entry.is_constraint, pk)
        for pk, hit in scope.items()
        if (with_gone or not hit.entry.is_gone) and pk not in query.exclude
    ]
    return Ranking([pk for _, _, pk in sorted(keys)], scope)
