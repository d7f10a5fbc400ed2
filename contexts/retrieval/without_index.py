"""Match an intent in the database itself, when there is no time to build a large text index."""

import math
import operator
from collections.abc import Sequence
from functools import reduce

from django.db.models import Case, Expression, Q, Value, When

from contexts.models import Freshness, Status
from contexts.retrieval.indexes import RepositoryIndex
from contexts.words import terms

# About what the index asks of a strong match among this many contexts.
_SHARE_NEEDED = 0.75
# No context has that share of a longer text.
_MOST_WORDS = 20
_MOST_READ, _MOST_FOUND = 200, 5


def with_most_words(index: RepositoryIndex, words: Sequence[str]) -> list[int]:
    """The few contexts whose text has nearly all of these terms, best first."""
    if not 1 < len(words) <= _MOST_WORDS:
        return []
    needed = math.ceil(_SHARE_NEEDED * len(words))
    # A stem is the start of its word, except that "retry" becomes "retri".
    starts = sorted((word.removesuffix("i") or word for word in words), key=len, reverse=True)
    tests = [Q(summary__icontains=start) | Q(why__icontains=start) for start in starts]
    # A match has one of any this many words, which spares most rows the other tests.
    has_one = reduce(operator.or_, tests[: len(words) - needed + 1])
    count: Expression = Value(0)
    for test in tests:
        count += Case(When(test, then=1), default=0)
    served = index.rows.filter(has_one, status=Status.ACTIVE).exclude(freshness=Freshness.GONE)
    rows = served.alias(count=count).filter(count__gte=needed).order_by("-count", "pk")
    found = sorted(
        (-len(set(words).intersection(terms(f"{summary} {why}"))), len(summary), pk)
        for pk, summary, why in rows.values_list("pk", "summary", "why")[:_MOST_READ]
    )
    return [pk for shared, _, pk in found[:_MOST_FOUND] if -shared >= needed]
