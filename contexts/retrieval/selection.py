"""Select the few contexts, if any, that are relevant enough to an intent.

The thresholds are scores of `by_intent`, set for the default model by `benchmarks.retrieval`.
"""

import math
import re
from collections.abc import Callable

import numpy as np

from contexts.retrieval.by_intent import Intent, Relevance, best_first
from contexts.retrieval.by_scope import (
    INSIDE_PATH,
    RELATED_SYMBOL,
    SAME_PATH,
    ScopeHit,
    repository_wide,
)
from contexts.retrieval.indexes import RepositoryIndex
from contexts.retrieval.query import Query
from contexts.retrieval.ranking import Ranking

FEW = 5
# Unless the best context scores this much, nothing applies. If it does, weaker ones may follow.
PLAUSIBLE, _FOLLOWING = 0.205, 0.14
# What a context about code needs when the caller is only in prose, assets or configuration.
_LIKELY = 0.32
_NOT_CODE = re.compile(
    r"(^|/)(docs?/|\.|[A-Z_]+$)"
    r"|(?i:\.(mdx?|rst|txt|adoc|html?|s?css|svg|png|jpe?g|gif|ico|ya?ml|toml|json|ini|cfg)$)"
)
# Hardly ever reached by chance.
_CONFIDENT, _STRONG, _BEYOND_DOUBT = 0.35, 0.45, 0.6
# A context must score this share of the best one.
_NEAR_BEST, _NEAR_BEST_IN_SCOPE, _NEAR_BEST_ELSEWHERE = 0.45, 0.6, 0.75
# And this share of the best on the caller's own code, with its bonus for being there.
_BESIDE_SCOPE = 0.75
# With this share of the best score, or this little behind it, a context may be the right one.
_RIVAL, _TIE = 2 / 3, 0.1
_MOST_STRONG, _GUESSES = 10, 2
# Code with this few contexts gets them all, whatever the intent.
_ALL_OF_SCOPE = 3
_MOST_ROUNDS = 10
# How many rules with no path a prompt may bring. A shorter prompt is talk, not a task.
_RULES, _RULES_A_PART, _FEWEST_TASK_WORDS = 4, 2, 3
# How far above the usual score a rule must be. A long task dilutes its likeness to any one rule.
_LEAD_BY_WORDS, _ENOUGH_RULES = ((10, 25), (0.2, 0.15)), 30


def select(
    index: RepositoryIndex,
    query: Query,
    intent: Intent,
    scope: dict[int, ScopeHit],
    withheld: Callable[[list[int]], list[int]],
    *,
    with_gone: bool,
) -> Ranking:
    """`withheld` picks out the ids that may not be served; their places go to others."""
    found = intent.relevance(index)
    ids = found.slots["id"]
    usable = found.slots["active"] if with_gone else found.slots["active"] & ~found.slots["gone"]
    refused = list(query.exclude)
    # Chosen before any is refused, so that each new prompt does not bring the next weaker few.
    rules = _rules_for_prompt(found, index, intent) if query.strong_only else np.arange(0)
    for _ in range(_MOST_ROUNDS):
        if refused:
            usable = usable & ~np.isin(ids, refused)
        ranking = _choose(found, usable, query, scope, len(intent.words), rules)
        if not (refused := withheld(ranking.order)):
            break
    return ranking


def _choose(
    found: Relevance,
    usable: np.ndarray,
    query: Query,
    scope: dict[int, ScopeHit],
    words: int,
    rules: np.ndarray,
) -> Ranking:
    ids = found.slots["id"]
    in_scope = np.flatnonzero(usable & np.isin(ids, list(scope))) if scope else np.arange(0)
    hits = [scope[pk] for pk in ids[in_scope].tolist()]
    closeness = np.array([hit.closeness for hit in hits])
    total = found.score.copy()
    total[in_scope] += np.select(
        [closeness >= RELATED_SYMBOL, closeness >= SAME_PATH, closeness >= INSIDE_PATH],
        [0.3, 0.15, 0.1],
        0.05 + 0.005 * np.minimum(closeness, 9),
    )
    ranked = np.lexsort((ids[in_scope], -total[in_scope]))
    others = usable.copy()
    others[in_scope] = False
    here = _from_scope(found, in_scope[ranked], [hits[n] for n in ranked.tolist()], others)
    elsewhere = _from_elsewhere(
        found, others, query, total[here].max() if len(here) else None, words
    )
    chosen = np.union1d(np.concatenate([here, elsewhere]), rules[usable[rules]])
    chosen = best_first(chosen, total, ids, len(chosen))
    order = ids[chosen].tolist()
    positions = dict(zip(order, chosen.tolist(), strict=True))

    def explain(pk: int) -> list[str]:
        at = positions.get(pk)
        reasons = []
        if at is not None and (matched := found.words_matched[at]):
            reasons.append(f"has {matched:.0f} of the intent's {words} words")
        if at is not None and found.meaning is not None and found.meaning[at] >= _FOLLOWING:
            reasons.append(f"similar in meaning ({found.meaning[at]:.2f})")
        return reasons

    present = ~found.slots["gone"]
    unrelated = np.count_nonzero(present[in_scope]) - np.count_nonzero(present[here])
    return Ranking(order, scope, int(unrelated), explain)


def _from_scope(
    found: Relevance, ranked: np.ndarray, hits: list[ScopeHit], others: np.ndarray
) -> np.ndarray:
    """Of the contexts on the caller's code, those that the intent does not rule out."""
    if len(ranked) <= _ALL_OF_SCOPE:
        return ranked
    scores = found.score[ranked]
    best = scores.max()
    keep = scores >= max(PLAUSIBLE, _NEAR_BEST_IN_SCOPE * best)
    keep &= (keep.cumsum() <= FEW) | (scores >= max(_STRONG, _NEAR_BEST_ELSEWHERE * best))
    # A vague intent rules out little.
    keep[: 1 if best >= _CONFIDENT else _ALL_OF_SCOPE if best >= PLAUSIBLE else FEW] = True
    if (best_elsewhere := found.score.max(where=others, initial=0)) >= _BEYOND_DOUBT:
        keep[1:] &= scores[1:] >= _NEAR_BEST * best_elsewhere
    keep |= found.complete[ranked]
    keep[[n for n, hit in enumerate(hits) if hit.closeness >= RELATED_SYMBOL]] = True
    # Unless the intent has a clear answer here, the file's likeliest constraint may be it.
    if best < _CONFIDENT:
        on_file = (n for n, hit in enumerate(hits) if hit.closeness >= SAME_PATH)
        keep[next((n for n in on_file if hits[n].entry.is_constraint), 0)] = True
    return ranked[keep]


def _from_elsewhere(
    found: Relevance, usable: np.ndarray, query: Query, best_here: float | None, words: int
) -> np.ndarray:
    """Of the other contexts, those that the intent alone makes worth showing."""
    score, ids = found.score, found.slots["id"]
    best = score.max(where=usable, initial=0)
    chance = _chance_margin(usable)
    strong = max(_STRONG + max(0, chance), _NEAR_BEST_ELSEWHERE * best)
    if query.strong_only:
        # "Go on" has all of its one word in common with many contexts.
        usable = usable & (words > 1)
        return best_first(np.flatnonzero(usable & (score >= strong)), score, ids, FEW)
    if query.paths or best_here is not None:
        in_code = not all(_NOT_CODE.search(path) for path in query.paths)
        floor = PLAUSIBLE + chance if in_code else _LIKELY + max(0, chance)
        needed = max(floor, _NEAR_BEST_ELSEWHERE * best, _BESIDE_SCOPE * (best_here or 0))
        most = FEW if best >= _CONFIDENT else _GUESSES
    else:
        needed = max(_FOLLOWING, _NEAR_BEST * best) if best >= PLAUSIBLE + chance else math.inf
        # The runner-up is often the right one. Any further must rival the best.
        rivals = usable & (score >= min(_RIVAL * best, best - _TIE))
        most = min(FEW, max(_GUESSES, int(np.count_nonzero(rivals))))
    top = best_first(np.flatnonzero(usable & (score >= needed)), score, ids, _MOST_STRONG)
    top = top[(np.arange(len(top)) < most) | (score[top] >= strong)]
    top = np.union1d(top, best_first(np.flatnonzero(usable & found.literal), score, ids, FEW))
    # A search for words, as opposed to work on a file, gets everything that has them all.
    return top if query.paths else np.union1d(top, np.flatnonzero(usable & found.complete))


def _rules_for_prompt(found: Relevance, index: RepositoryIndex, intent: Intent) -> np.ndarray:
    """The positions of the rules with no path that bear on it, or on one of its parts."""
    parts = intent.parts() if repository_wide(index) else []
    ids = [_plausible_rules(found, index, intent)]
    ids += (_plausible_rules(p.relevance(index), index, p)[:_RULES_A_PART] for p in parts)
    return np.flatnonzero(np.isin(found.slots["id"], np.concatenate(ids)))


def _plausible_rules(found: Relevance, index: RepositoryIndex, intent: Intent) -> np.ndarray:
    """No file will bring a rule that has no path, so a prompt needs only to make it plausible."""
    if found.meaning is None or len(intent.words) < _FEWEST_TASK_WORDS:
        return np.arange(0)
    ids = found.slots["id"]
    wide = index.derived("wide ids", lambda: np.array(list(repository_wide(index)), np.int64))
    pathless = found.slots["active"] & np.isin(ids, wide)
    best = found.score.max(where=pathless, initial=0)
    # A vague prompt is a little like every rule. A few rules are too few to show that.
    usual = found.score.sum(where=pathless) / max(_ENOUGH_RULES, np.count_nonzero(pathless))
    lead = np.interp(len(intent.words), *_LEAD_BY_WORDS) + max(0, _chance_margin(pathless))
    needed = max(PLAUSIBLE, usual + lead, _NEAR_BEST * best)
    plausible = np.flatnonzero(pathless & (found.score >= needed))
    return ids[best_first(plausible, found.score, ids, _RULES)]


def _chance_margin(among: np.ndarray) -> float:
    """How much better than among fifty contexts the best unrelated one scores among these."""
    return 0.025 * math.log(max(15, int(np.count_nonzero(among))) / 50)


def plausible_matches(index: RepositoryIndex, intent: Intent) -> list[tuple[float, int, bool]]:
    """For a list that a person reads: negated score, id, and whether the words alone match."""
    found = intent.relevance(index)
    floor = PLAUSIBLE + _chance_margin(found.slots["alive"])
    kept = found.slots["alive"] & ((found.score >= floor) | found.literal)
    columns = (-found.score[kept], found.slots["id"][kept], found.literal[kept])
    return list(zip(*(column.tolist() for column in columns), strict=True))
