"""One fact in several places becomes one draft. In doubt they stay apart."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from unicodedata import normalize

from contexts.values import Kind
from ingestion.miners.ranking.cues import words
from ingestion.miners.ranking.passages import Passage
from ingestion.miners.wording.key_sentence import sentences_of

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+(?:['.]\w+)*|[<>]=?|[!=]=")
_LINK = re.compile(r"https?://\S+|#\d+")
_LABEL = re.compile(r"^\S+: ")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ies|ied|e?s|ed|e|y)$")
_FILLER = words(
    """a an the this that these it its is are be was we our to of in on at for and so as here do
    because since note also just which by with will would must should need needs have has does"""
)
_NEGATION = re.compile(
    r"no|non|not|never|cannot|\w+n't|without|stop|nicht|kein\w*|nie|pas|nunca|не|нельзя|不|禁|勿|안"
)
_OPPOSITES = words(
    """before/after first/last enable/disable true/false min/max read/write include/exclude </>
    allow/forbid add/remove ascending/descending upper/lower client/server sync/async"""
)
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


def _gist(text: str) -> tuple[str, ...]:
    """The words that carry meaning, in order."""
    folded = _LINK.sub("", normalize("NFKC", text).casefold().replace("’", "'"))
    said = (word for word in _WORD.findall(folded) if word not in _FILLER)
    return tuple("not" if _NEGATION.fullmatch(word) else _ENDING.sub("", word) for word in said)


_OPPOSITE_GISTS = [{*_gist(pair)} for pair in _OPPOSITES]


class _Fact:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.passage = passage = draft.passages[0]
        self.claim = _gist(_LABEL.sub("", draft.summary))
        self.text = _gist(passage.text)
        self.words = {*self.text, *(_gist(passage.heading) if passage.commit else ())}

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
        is_close = shared >= _SHARED_BY_LOOKALIKES or self._goes_with(other)
        return is_close and not self._differs_from(other)

    def _goes_with(self, other: "_Fact") -> bool:
        """One is a comment, and the other the commit that wrote it or the line below it."""
        commit, place = sorted((self.passage, other.passage), key=lambda p: not p.commit)
        written = commit.surviving_lines.get(place.path, ())
        return any(place.start <= line <= place.end + 1 for line in written)

    def _differs_from(self, other: "_Fact") -> bool:
        """One denies what the other claims, gives another number, or says the opposite."""
        mine, theirs = self.words - other.words, other.words - self.words
        return (
            all(any(word[0].isdigit() for word in own) for own in (mine, theirs))
            or any(pair & mine and pair & theirs for pair in _OPPOSITE_GISTS)
            or any(_denies(a, b) for a in self._sentences() for b in other._sentences())
        )

    def _sentences(self) -> list[set[str]]:
        return [{*self.claim}, *({*_gist(sentence)} for sentence in sentences_of(self.passage))]


def _denies(one: set[str], other: set[str]) -> bool:
    is_alike = len(one & other) >= _SHARED_BY_LOOKALIKES * max(len(one), len(other))
    return is_alike and ("not" in one) != ("not" in other)


def merged(drafts: list[Draft]) -> list[Draft]:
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
