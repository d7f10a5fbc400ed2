"""One fact in several places becomes one draft. In doubt they stay apart."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from contexts.values import Kind
from ingestion.miners.ranking.passages import Passage
from ingestion.miners.wording.key_sentence import sentences_of
from proposals.statements import NOT, disagree, gist

_LABEL = re.compile(r"^\S+: ")
_MIN_WORDS = 5
# The share of the shorter text's words that the longer one must have, for a commit to be telling
# the same fact as a comment on its own lines, or as any other passage on a file that it changed.
_SHARED_WITH_OWN_COMMENT = 0.35
_SHARED_WITH_NEIGHBOUR = 0.75
# A reviewer who has approved one of two close statements seldom wants the other.
_SHARED_BY_LOOKALIKES = 0.55
_LOOKALIKE_DISCOUNT = 0.4


@dataclass(frozen=True, slots=True)
class Draft:
    # The first one gave the wording.
    passages: list[Passage]
    kind: Kind
    summary: str
    why: str
    score: float


class _Fact:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.passage = passage = draft.passages[0]
        self.claim = gist(_LABEL.sub("", draft.summary))
        self.text = gist(passage.text)
        self.words = {*self.text, *(gist(passage.heading) if passage.commit else ())}

    def is_told_by(self, other: "_Fact") -> bool:
        if self.text == other.text or (self.claim == other.claim and len(self.claim) >= _MIN_WORDS):
            return True
        commit, place = sorted((self.passage, other.passage), key=lambda p: not p.commit)
        if place.commit or place.path not in commit.surviving_lines:
            return False
        shared = len(self.words & other.words) / min(len(self.words), len(other.words))
        needed = _SHARED_WITH_OWN_COMMENT if self._goes_with(other) else _SHARED_WITH_NEIGHBOUR
        return shared >= needed and not self._differs_from(other)

    def resembles(self, other: "_Fact") -> bool:
        shared = len(self.words & other.words) / max(len(self.words), len(other.words))
        is_series = self.passage.commit and self.passage.paths[:1] == other.passage.paths[:1]
        needed = _SHARED_WITH_OWN_COMMENT if is_series else _SHARED_BY_LOOKALIKES
        is_close = shared >= needed or self._goes_with(other) or self._answers(other)
        return is_close and not self._differs_from(other)

    def _answers(self, other: "_Fact") -> bool:
        """They are the two ends of one "keep in sync"."""
        one, two = self.passage, other.passage
        are_bound = "binds_others" in one.traits and "binds_others" in two.traits
        return are_bound and one.path != two.path and {*one.paths} == {*two.paths}

    def _goes_with(self, other: "_Fact") -> bool:
        """One is a comment, and the other the commit that wrote it or the line below it."""
        commit, place = sorted((self.passage, other.passage), key=lambda p: not p.commit)
        written = commit.surviving_lines.get(place.path, ())
        return any(place.start <= line <= place.end + 1 for line in written)

    def _differs_from(self, other: "_Fact") -> bool:
        """A negation counts only between sentences that are otherwise alike."""
        return disagree(self.words - {NOT}, other.words - {NOT}) or any(
            disagree(a, b) for a in self._sentences() for b in other._sentences() if _alike(a, b)
        )

    def _sentences(self) -> list[tuple[str, ...]]:
        return [self.claim, *map(gist, sentences_of(self.passage))]


def _alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return len({*one} & {*other}) >= _SHARED_BY_LOOKALIKES * max(len({*one}), len({*other}))


def merge_repeats(drafts: list[Draft]) -> list[Draft]:
    """Best first. Each fact keeps its best wording and gains the passages of the others."""
    facts: list[_Fact] = []
    holding: dict[str, list[_Fact]] = defaultdict(list)
    for fact in map(_Fact, sorted(drafts, key=lambda draft: -draft.score)):
        # Two texts that share most of their words share one of the rarer ones.
        known = sorted(fact.words & holding.keys(), key=lambda word: (len(holding[word]), word))
        near = list(dict.fromkeys(other for word in known[:5] for other in holding[word]))
        if same := next((other for other in near if other.is_told_by(fact)), None):
            same.draft = replace(same.draft, passages=same.draft.passages + fact.draft.passages)
            continue
        if any(other.resembles(fact) for other in near):
            fact.draft = replace(fact.draft, score=fact.draft.score * _LOOKALIKE_DISCOUNT)
        facts.append(fact)
        for word in fact.words:
            holding[word].append(fact)
    return sorted((fact.draft for fact in facts), key=lambda draft: -draft.score)
