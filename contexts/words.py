"""Text as search terms, the same for what is stored and what is asked. No Django here.

Terms are lower case, stemmed and free of accents. An identifier gives its parts and its whole,
so `retryAfter` finds `retry_after`. Scripts written without spaces, and Korean, which attaches
its particles, give overlapping pairs of characters. Nothing in a text is syntax.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

_UNSPACED = (
    "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\U00020000-\U0002ffff"
)
# Indic vowel signs are not word characters to `re`, but belong to their word.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
# Slow to compile, and a hook for a file needs neither.
_TOKEN = rf"[{_UNSPACED}]+|{_LETTER}+(?:['’][a-z]+|\+\+|#(?!\w))?"
_IS_UNSPACED = f"[{_UNSPACED}]"
_compiled = cache(re.compile)
_PART_BREAK = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_LONGEST_TERM = 64

# Words that a statement can lose without changing what it says.
FILLER = frozenset(
    """a about again also an and are as at be because been but by can could did do does for from
    had has have here how i in into is it its just let me must my need needs note of on or our
    please should since so than that the their them then there these they this to too us was we
    were what when where which while who why will with would you your""".split()  # noqa: SIM905
)
# These can turn a statement into its opposite, but say nothing of its topic.
_QUALIFIERS = "no not before after all any some if up out"


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_chunk_terms, text.split())))


def search_terms(text: str) -> list[str]:
    """The distinct terms that say what a text is about; all of them if it has only filler."""
    every = list(dict.fromkeys(terms(text)))
    return [term for term in every if term not in _unsearched()] or every


@cache
def _unsearched() -> frozenset[str]:
    return frozenset(terms(" ".join([*FILLER, _QUALIFIERS])))


# Looking a word up is several times faster than matching it, and words repeat.
@lru_cache(maxsize=20_000)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    tokens = _compiled(_TOKEN).findall(unicodedata.normalize("NFKC", chunk))
    return tuple(chain.from_iterable(map(_token_terms, tokens)))


@lru_cache(maxsize=50_000)
def _token_terms(token: str) -> tuple[str, ...]:
    if _compiled(_IS_UNSPACED).match(token):
        return tuple(token[n : n + 2] for n in range(max(1, len(token) - 1)))
    parts = [part for part in _PART_BREAK.split(token.replace("’", "'")) if part]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(map(_stem, parts + whole))


def _stem(word: str) -> str:
    word = word.casefold()[:_LONGEST_TERM]
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    return _stemmer()(word)


@cache
def _stemmer() -> Callable[[str], str]:
    try:
        from tantivy import Filter, TextAnalyzerBuilder, Tokenizer
    except ImportError:  # It has no build for Windows on Arm.
        import snowballstemmer

        # A stemmer keeps its word in itself, so threads cannot share one.
        return lambda word: snowballstemmer.stemmer("english").stemWord(word)
    analyzer = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build()
    return lambda word: analyzer.analyze(word)[0]
