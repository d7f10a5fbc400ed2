"""Find a quoted passage in a file, whatever its wrapping, markers, case or links."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain, pairwise

from contexts.words import terms

# Scripts without spaces are wrapped anywhere, so each of their characters is a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"https?://\S*[^\s.,;)]|([{_UNSPACED}]|[^\W_{_UNSPACED}]+|(?<=\S )[<>]=?(?!\S)|[=!]=)"
)
_BOUNDARY = re.compile(r"[#。]|[.!?]\s|//|/\*|\*/|\"\"\"")
_LONGEST_SENTENCE = 40
# The share of a passage that a rewording keeps. Below it, the passage was deleted.
REWORDED = 0.55
# Words whose coming or going changes no statement; the last line is reStructuredText's roles.
_INSIGNIFICANT = frozenset(
    """a also an are aren as at be been by do does doesn don fixme for has have here in into is isn
    it its just note of on our please s simply so that the there these they this those to todo we
    which will within xxx you your
    attr class data doc exc func meth mod ref""".split()  # noqa: SIM905
)
# Words that change a statement's meaning wherever they are added or removed.
_DECISIVE = frozenset(
    """after all always avoid before can cannot deprecated except instead less longer may more must
    never no not only optional required should unless until without < > <= >= == !=""".split()  # noqa: SIM905
)
_COPY_EDIT = 0.75
_OPPOSITES = re.compile(r"(?:un|in|im|ir|dis|de|non|en|ex|a)")


@dataclass(frozen=True, slots=True)
class WordSpan:
    # Lines, 1-based and inclusive.
    start: int
    end: int
    # Widened to whole sentences, so that an added "Never" or "unless…" is part of it.
    words: tuple[str, ...]


def words_in(text: str) -> tuple[str, ...]:
    return tuple(filter(None, _WORD.findall(_normalized(text))))


def is_spaced(text: str) -> bool:
    return text.isascii() or not re.search(f"[{_UNSPACED}]", text)


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class WordIndex:
    """The words of one text. Versions of a file share most lines, so `split` may be cached."""

    def __init__(self, text: str, split: Callable[[str], tuple[str, ...]] = words_in) -> None:
        self._lines = text.split("\n")
        by_line = list(map(split, self._lines))
        self.words = tuple(chain.from_iterable(by_line))
        # How many words there are up to the end of each line.
        self._line_ends = list(accumulate(map(len, by_line)))
        self._joined = f" {' '.join(self.words)} "
        self._found: dict[tuple[str, ...], list[WordSpan]] = {}

    def occurrences(self, words: tuple[str, ...]) -> list[WordSpan]:
        if words not in self._found:
            needle, spans = f" {' '.join(words)} ", []
            offset, counted, index = -1, 0, 0
            while words and (offset := self._joined.find(needle, offset + 1)) >= 0:
                index += self._joined.count(" ", counted, offset)
                counted = offset
                spans.append(self._sentences(index, index + len(words)))
            self._found[words] = spans
        return self._found[words]

    def nearest(
        self, words: tuple[str, ...], line: int, floor: float = REWORDED
    ) -> WordSpan | None:
        """Its closest occurrence, as whole sentences if it can be; else what most resembles it."""
        if exact := self.occurrences(words):
            return min(exact, key=lambda m: (len(m.words) > len(words), abs(m.start - line)))
        return self._resembling(words, floor) if words and self.words else None

    def _resembling(self, words: Sequence[str], floor: float) -> WordSpan | None:
        from rapidfuzz import fuzz
        from rapidfuzz.distance import Indel

        window = fuzz.partial_ratio_alignment(words, self.words, score_cutoff=100 * floor)
        if window is None:
            return None
        slack = 2 + len(words) // 4
        first = max(0, window.dest_start - slack)
        around = self.words[first : window.dest_end + slack]
        blocks = [b for b in Indel.editops(words, around).as_matching_blocks() if b.size]
        if sum(block.size for block in blocks) < floor * len(words):
            return None
        # A lone "the" far from the rest belongs to a neighbour.
        while blocks[1:] and blocks[0].size == 1 and blocks[1].b - blocks[0].b > 3:
            del blocks[0]
        while (
            blocks[1:]
            and blocks[-1].size == 1
            and blocks[-1].b - blocks[-2].b > blocks[-2].size + 2
        ):
            del blocks[-1]
        return self._sentences(first + blocks[0].b, first + blocks[-1].b + blocks[-1].size)

    def _sentences(self, first: int, stop: int) -> WordSpan:
        lowest, highest = first - _LONGEST_SENTENCE, stop + _LONGEST_SENTENCE
        while first > lowest and not self._breaks_before(first):
            first -= 1
        while stop < highest and not self._breaks_before(stop):
            stop += 1
        return WordSpan(self._line(first), self._line(stop - 1), self.words[first:stop])

    def _breaks_before(self, index: int) -> bool:
        if not 0 < index < len(self.words):
            return True
        line = self._line(index)
        position = index - (self._line_ends[line - 2] if line > 1 else 0)
        return position in _sentence_starts(self._lines[line - 1])

    def _line(self, index: int) -> int:
        return bisect_right(self._line_ends, index) + 1


@lru_cache(maxsize=16)
def _sentence_starts(line: str) -> set[int]:
    """As positions among the line's words."""
    line = _normalized(line)
    gaps = pairwise(word.start() for word in _WORD.finditer(line) if word[1])
    return {0, *(n for n, gap in enumerate(gaps, 1) if _BOUNDARY.search(line, *gap))}


def says_the_same(
    before: Sequence[str], after: Sequence[str], ignoring: Collection[str] = ()
) -> bool:
    """True if they differ only in typos, endings, hyphens and insignificant words."""
    if before == after or _unhyphenated(before) == _unhyphenated(after):
        return True
    old, new = ([w for w in _significant(words) if w not in ignoring] for words in (before, after))
    if _unhyphenated(old) == _unhyphenated(new):
        return True
    return len(old) == len(new) and all(map(_same_word, old, new))


def is_copy_edit(before: Sequence[str], after: Sequence[str], claim: Sequence[str]) -> bool:
    """True if most words remain, with those of the `claim`, every number and every negation."""
    old, new = Counter(_significant(before)), Counter(_significant(after))
    lost = [word for word in old - new if not any(_same_word(word, other) for other in new - old)]
    if any(word in _DECISIVE or not word.isalpha() for word in (*(old - new), *(new - old))):
        return False
    return len(lost) <= (1 - _COPY_EDIT) * len(old) and set(claim).isdisjoint(lost)


def still_states(claim: tuple[str, ...], before: WordIndex, after: WordIndex) -> WordSpan | None:
    """The sentence that a claim was drawn from, if it still says much the same."""
    was = before.nearest(claim, 1, _COPY_EDIT)
    now = was and after.nearest(was.words, 1, REWORDED)
    if not (was and now and is_copy_edit(was.words, now.words, ())):
        return None
    # A word of the claim may drop out, but one that was replaced by another is a change.
    old, new = set(_significant(was.words)), set(_significant(now.words))
    return None if (old - new) & set(claim) and new - old else now


def _unhyphenated(words: Sequence[str]) -> str:
    """Numbers stay apart: 1.5 is not 15."""
    return "".join(word if word.isalpha() else f" {word} " for word in words)


def _significant(words: Sequence[str]) -> list[str]:
    return ["not" if word == "t" else word for word in words if word not in _INSIGNIFICANT]


def _same_word(old: str, new: str) -> bool:
    from rapidfuzz.distance import OSA

    if old == new or not (old + new).isalpha():
        return old == new
    if terms(old) == terms(new):
        return True
    shorter, longer = sorted((old, new), key=len)
    if len(shorter) < 4:
        return False
    if longer.endswith(shorter) and _OPPOSITES.fullmatch(longer.removesuffix(shorter)):
        return False
    # In a short word, one changed letter makes another word: "lock" and "load", "fast" and "last".
    substituted = len(old) == len(new) and sorted(old) != sorted(new)
    return OSA.distance(old, new) == 1 and not (substituted and len(old) < 7)
