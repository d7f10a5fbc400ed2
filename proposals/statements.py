"""Compare statements by their words: what each is about, and whether two agree."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import combinations, groupby
from unicodedata import normalize

from contexts.words import FILLER

# Stands for every negation in a gist.
NOT = "not"

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+(?:['.]\w+)*|[<>]=?|[!=]=")
_LINK = re.compile(r"https?://\S+|#\d+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=([bgmnpt]))\1(?:ing|ed)|y?ing|ies|ied|e?s|ed|e|y)$")
_NEGATION = re.compile(
    r"no|non|not|never|cannot|\w+n't|dont|without|stop|avoid|forbid\w*|disabled?|instead|rather"
    r"|nicht|kein\w*|nie|pas|nunca|не|нельзя|不|禁|勿|안"
)
# "…to avoid a deadlock" gives a purpose, and denies nothing.
_UNSAID = re.compile(r"\bto avoid\b|'s\b")
# "Not without asking" demands what "ask first" does.
_DOUBLE_NEGATION = re.compile(r"\b(?:no|not|never|\w+n't)\b([^.;]{0,200}?)\bwithout\b")


@lru_cache(maxsize=20_000)
def gist(text: str) -> tuple[str, ...]:
    """The words that carry meaning, in order and without their endings."""
    folded = _LINK.sub("", normalize("NFKC", text).casefold().replace("’", "'"))
    return tuple(
        NOT if negates else _ENDING.sub("", word)
        for word in _WORD.findall(_DOUBLE_NEGATION.sub(r"\1", _UNSAID.sub("", folded)))
        if (negates := _NEGATION.fullmatch(word)) or word not in FILLER
    )


_OPPOSITES = [
    {*gist(pair)}
    for pair in """before/after first/last true/false min/max read/write include/exclude </>
    add/remove ascending/descending upper/lower client/server sync/async""".split()  # noqa: SIM905
]
# What stands on either side of these cannot change places.
_PIVOTS = gist("before after not over")


def disagree(one: Collection[str], other: Collection[str]) -> bool:
    """Whether two gists about one subject conflict: one denies the other, gives another number,
    has the opposite word or, unless they are mere sets, puts things the other way round."""
    mine, theirs = {*one} - {*other}, {*other} - {*one}
    return (
        NOT in mine | theirs
        or all(any(word[0].isdigit() for word in own) for own in (mine, theirs))
        or any(pair & mine and pair & theirs for pair in _OPPOSITES)
        or any(_is_reversed(one, other, pivot) for pivot in _PIVOTS)
        or _denies_the_choice(one, other)
        or _denies_the_choice(other, one)
    )


def _is_reversed(one: Collection[str], other: Collection[str], pivot: str) -> bool:
    def sides(words: Collection[str]) -> tuple[set[str], set[str]]:
        if not isinstance(words, tuple) or pivot not in words:
            return set(), set()
        left, right = {*words[: words.index(pivot)]}, {*words[words.index(pivot) + 1 :]}
        return left - right, right - left

    (my_left, my_right), (their_left, their_right) = sides(one), sides(other)
    return bool(my_left & their_right and my_right & their_left)


def _denies_the_choice(one: Collection[str], other: Collection[str]) -> bool:
    """As "use npm, not pnpm" and "never use npm; use pnpm" do."""
    if not (isinstance(one, tuple) and isinstance(other, tuple) and NOT in one and NOT in other):
        return False

    def denied(words: tuple[str, ...]) -> str:
        return next((w for w in words[words.index(NOT) :] if w != NOT and words.count(w) == 1), "")

    return denied(other) in one[: one.index(NOT)] and denied(one) in other


# How a rule is put, as against what it is about.
_PHRASING = {*gist("always all any every each ever use used using make keep add go put sure new")}
# The share of their words that two wordings have in common, and the cosine of their meanings.
_SAME_WORDS, _SAME_MEANING = 0.7, 0.83


def subject_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(gist(text)) if word != NOT and word not in _PHRASING]


def say_the_same(one: str, other: str, closeness: Callable[[str, str], float]) -> bool:
    """Whether two statements are one rule. In doubt they are two.

    `closeness` compares meanings, and is asked only if the words leave it open.
    """
    mine, theirs = subject_words(one), subject_words(other)
    # An abbreviation counts as its word: "env vars" and "environment variables".
    mine, theirs = _abbreviated(mine, theirs), _abbreviated(theirs, mine)
    shared = {*mine} & {*theirs}
    if not shared or 2 * len(shared) < min(len(mine), len(theirs)):
        return False
    if disagree(gist(one), gist(other)) or _is_substitution(mine, theirs) or _is_swap(one, other):
        return False
    if len(shared) >= max(2, _SAME_WORDS * len({*mine, *theirs})):
        return True
    return closeness(one, other) >= _SAME_MEANING


def _abbreviated(words: list[str], others: list[str]) -> list[str]:
    short = [other for other in others if 3 <= len(other) <= 4 and other not in words]
    return [
        word
        if word in others or not word.isalpha()
        else next((each for each in short if word.startswith(each)), word)
        for word in words
    ]


def _is_substitution(one: list[str], other: list[str]) -> bool:
    """The same sentence about another thing, as of uploads and downloads: close in every measure,
    and yet another rule."""
    mine, theirs = ([w for w in a if w not in b] for a, b in ((one, other), (other, one)))
    if not (mine and theirs):
        return False

    def frame(words: list[str], own: list[str]) -> list[str]:
        return [word for word, _ in groupby("" if word in own else word for word in words)]

    # Two names or paths that differ are two things, wherever they stand.
    names_differ = all(any(re.search(r"\w[._]\w", w) for w in own) for own in (mine, theirs))
    return names_differ or frame(one, mine) == frame(other, theirs)


def _is_swap(one: str, other: str) -> bool:
    """Two things trade places, as in "prefer httpx to requests", and are no mere list."""
    mine, theirs = (
        [_ENDING.sub("", w) for w in _WORD.findall(text.casefold()) if w not in ("a", "an", "the")]
        for text in (one, other)
    )
    if mine == theirs or sorted(mine) != sorted(theirs):
        return False
    moved = [n for n, word in enumerate(mine) if word != theirs[n]]
    mine, theirs = (words[moved[0] : moved[-1] + 1] for words in (mine, theirs))
    return any(
        theirs == mine[end:] + mine[start:end] + mine[:start]
        for start, end in combinations(range(1, len(mine)), 2)
        if not {"and", "or", "nor"} & {*mine[start:end]}
    )
