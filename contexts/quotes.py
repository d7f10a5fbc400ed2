"""Find a model's quote in the text that it was shown."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate

# Shorter than this, in UTF-8 bytes, a quote could be found anywhere.
_MIN_QUOTE = 7
_OMISSION = re.compile(r"\.\.\.|…")
_WORD = re.compile(r"\w+|[<>=]")
_OPENING = re.compile(r"[`'\"(\[@＠./-]{0,3}\Z")
_CLOSING = re.compile(r"[^\w\s]{0,4}")


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def is_quotable(text: str) -> bool:
    return len("".join(_WORD.findall(text)).encode()) >= _MIN_QUOTE


def find_quote(quote: object, text: str) -> list[tuple[int, int]]:
    """Where each part of a quote starts and ends, whatever its case, wrapping and markers.

    Models leave out the middle of a long quote. What remains must be there, in order; otherwise
    the list is empty.
    """
    parts = _OMISSION.split(quote) if isinstance(quote, str) else []
    if not any(map(is_quotable, parts)):
        return []
    words = list(_WORD.finditer(text))
    folded = [_folded(word[0]) for word in words]
    squeezed, ends = "".join(folded), list(accumulate(map(len, folded)))
    spans, end = [], 0
    for part in filter(None, ("".join(map(_folded, _WORD.findall(part))) for part in parts)):
        if (start := squeezed.find(part, end)) < 0:
            return []
        end = start + len(part)
        first, last = words[bisect_right(ends, start)], words[bisect_right(ends, end - 1)]
        opening = _OPENING.search(text, max(first.start() - 3, 0), first.start())
        closing = _CLOSING.match(text, last.end())
        assert opening and closing
        spans.append((opening.start(), closing.end()))
    return spans
