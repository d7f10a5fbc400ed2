"""Match rules that have no path against a text, by words. No Django, numpy or model here.

A long text shares some words with every rule. So a rule matches when the text has far more of
its words than it has of the other rules' words, or has a piece of code that the rule names.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from contexts.words import search_terms

MOST_MATCHES = 3
# Only the beginning of a longer text is read.
_TEXT_READ = 60_000
_CODE = re.compile(
    r"`([^`]{3,60})`|(?<![\w.])((?:\w+\.)*(?:\w+(?=\()|[a-zA-Z]\w*(?:_|[a-z][A-Z])\w+)|\w\w+\.\w\w+)"
)
_WHY_WEIGHT = 0.5
# However short a text is, it has this share of the rules' words by chance.
_LEAST_CHANCE = 0.04
# In standard deviations above chance.
_NEEDED, _NAMED_CODE = 3, 3
# Code that more rules than this name is the project's everyday vocabulary.
_MOST_NAMING = 3

# What every change involves. A rule about these has no topic by which a task could call it up.
_EVERYDAY_WORK = """
Run the tests, the linter and the type checker before you commit or push.
Every change needs tests, and every bug fix a test that fails without it.
Write commit messages and name branches; open a pull request, never push to main.
Code style: formatting, indentation, quotes and naming of variables and functions.
Write comments, docstrings and documentation in English, and update the changelog.
Do not add new dependencies; use the project's package manager.
Keep changes small and simple, and ask before a large refactoring. Never commit secrets.
This applies to all code, in every file, always.
"""


class Rule(NamedTuple):
    id: int
    summary: str
    why: str


class RuleMatcher:
    def __init__(self, rules: Iterable[Rule]) -> None:
        weights, self._code = {}, {}
        for rule in rules:
            weights[rule.id] = dict.fromkeys(search_terms(rule.why[:1_000]), _WHY_WEIGHT)
            weights[rule.id] |= dict.fromkeys(search_terms(rule.summary), 1.0)
            self._code[rule.id] = _code_named(rule.summary)
        holders = Counter(term for terms in weights.values() for term in terms)
        self._naming = Counter(name for names in self._code.values() for name in names)
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        # Of each rule: the sum of its terms' weights, and the root of the sum of their squares.
        self._sizes = {}
        for pk, terms in weights.items():
            rare = {t: w * math.log(1 + len(weights) / holders[t]) for t, w in terms.items()}
            self._sizes[pk] = sum(rare.values()), math.hypot(*rare.values())
            for term, weight in rare.items():
                self._postings[term].append((pk, weight))
        self._total = sum(total for total, _ in self._sizes.values())

    def match(self, text: str) -> list[int]:
        """The ids of the few rules that bear on the text, best first."""
        text = text[:_TEXT_READ]
        shared: dict[int, float] = defaultdict(float)
        for term in search_terms(text) if self._total else ():
            for pk, weight in self._postings.get(term, ()):
                shared[pk] += weight
        found, scored = sum(shared.values()), []
        for pk, weight in shared.items():
            total, spread = self._sizes[pk]
            chance = min(max((found - weight) / (self._total - total or 1), _LEAST_CHANCE), 0.5)
            score = (weight - chance * total) / (spread * math.sqrt(chance * (1 - chance)))
            if any(self._has_code(text, name) for name in self._code[pk]):
                score = max(score, 0) + _NAMED_CODE
            if score >= _NEEDED:
                scored.append((-score, pk))
        return [pk for _, pk in sorted(scored)[:MOST_MATCHES]]

    def _has_code(self, text: str, name: str) -> bool:
        if self._naming[name] > _MOST_NAMING or name not in text:
            return False
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _code_named(summary: str) -> set[str]:
    """`print`, `datetime.now` and `BASE_URL` in "Never `print`, datetime.now() or BASE_URL"."""
    names = {(quoted or bare).partition("(")[0] for quoted, bare in _CODE.findall(summary)}
    return {name for name in names if len(name) >= 3}


def breadth(summary: str) -> float:
    """From 0 to 1: how much of a rule is about what every change involves."""
    terms = search_terms(summary)
    return len(_everyday_terms().intersection(terms)) / (len(terms) + 2)


@cache
def _everyday_terms() -> frozenset[str]:
    return frozenset(search_terms(_EVERYDAY_WORK))
