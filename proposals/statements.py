"""Compare statements by their words: what each is about, and whether two disagree."""

import re
from collections.abc import Collection
from unicodedata import normalize

from contexts.words import FILLER

# Stands for every negation in a gist.
NOT = "not"

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+(?:['.]\w+)*|[<>]=?|[!=]=")
_LINK = re.compile(r"https?://\S+|#\d+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:y?ing|ies|ied|e?s|ed|e|y)$")
_NEGATION = re.compile(
    r"no|non|not|never|cannot|\w+n't|dont|without|stop|avoid|forbid\w*|disabled?"
    r"|nicht|kein\w*|nie|pas|nunca|не|нельзя|不|禁|勿|안"
)
# "…to avoid a deadlock" gives a purpose, and denies nothing.
_PURPOSE = re.compile(r"\bto avoid\b")


def gist(text: str) -> tuple[str, ...]:
    """The words that carry meaning, in order and without their endings."""
    folded = _LINK.sub("", normalize("NFKC", text).casefold().replace("’", "'"))
    return tuple(
        NOT if negates else _ENDING.sub("", word)
        for word in _WORD.findall(_PURPOSE.sub("", folded))
        if (negates := _NEGATION.fullmatch(word)) or word not in FILLER
    )


_OPPOSITES = [
    {*gist(pair)}
    for pair in """before/after first/last true/false min/max read/write include/exclude </>
    add/remove ascending/descending upper/lower client/server sync/async""".split()  # noqa: SIM905
]
# What stands on either side of these cannot change places.
_PIVOTS = gist("before after not instead over")


def disagree(one: Collection[str], other: Collection[str]) -> bool:
    """Whether two gists about one subject conflict: one denies the other, gives another number,
    has the opposite word or, unless they are mere sets, puts things the other way round."""
    mine, theirs = {*one} - {*other}, {*other} - {*one}
    return (
        NOT in mine | theirs
        or all(any(word[0].isdigit() for word in own) for own in (mine, theirs))
        or any(pair & mine and pair & theirs for pair in _OPPOSITES)
        or any(_is_reversed(one, other, pivot) for pivot in _PIVOTS)
    )


def _is_reversed(one: Collection[str], other: Collection[str], pivot: str) -> bool:
    def sides(words: Collection[str]) -> tuple[set[str], set[str]]:
        if not isinstance(words, tuple) or pivot not in words:
            return set(), set()
        left, right = {*words[: words.index(pivot)]}, {*words[words.index(pivot) + 1 :]}
        return left - right, right - left

    (my_left, my_right), (their_left, their_right) = sides(one), sides(other)
    return bool(my_left & their_right and my_right & their_left)
