"""Taking markup, markers and citations out of prose."""

import html
import re
from functools import lru_cache

from ingestion.miners.ranking.cues import TEXTS_REMEMBERED

_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"`([^`<]{1,200}?)\s*<[^`>]*>`_*", r"\1"),
        (r"(?::\w+){1,2}:`[~!.]*([^`]*)`", r"`\1`"),
        (r"``([^`]+)``", r"`\1`"),
        (r"!?\[([^\[\]]{1,200})\]\((?:[^()\s]|\([^()]*\))*\)", r"\1"),
        (r"(?<![\w\]])\[([^\[\]]{1,200})\]\[[^\[\]\d]+\]", r"\1"),
        (r"\[(`[^`]+`)\]|\{([^{}@]+)\}\[\S+\]", r"\1\2"),
        (r"(?<!\S)\+([\w:.?!]+)\+(?!\w)", r"`\1`"),
        (r"(?<=\w`)_{1,2}(?!\w)|[#=—-]{4,}|(?<!\S)\*{3,} |\*{3,}", ""),
        (r"\{@(?:code|link|linkplain|literal)\s+#?([^{}]*)\}", r"`\1`"),
        (r"<(?:see|paramref|typeparamref) \w+=\"([^\"]*)\" ?/>", r"`\1`"),
        (r"</?(?:code|c|tt)>", "`"),
        (
            r"</?(?:p|b|i|em|strong|ul|ol|li|br|summary|remarks|para)(?: [^<>]*)?/?>"
            r"|<a href[^<>]*>|</a>",
            "",
        ),
        (r"(?<![\w*/`])(\*\*?)(?=\w)([^*\n]{1,200}?)(?<=\S)\1(?![\w*])", r"\2"),
        (r"(?<![\w`])(?:_([A-Za-z][a-z ]{1,100})_|__([A-Z]+)__)(?!\w)", r"\1\2"),
        (r" ?# noqa(?:: (?:[A-Z]+\d+,? ?)+)?|\{(?:meth|mod|func|class|ref|attr)\}(?=`)", " "),
        (r"(?<!\S)(?://|#) (?=\w)|:[a-z_]{3,}:(?!\S)", ""),
        (r"<(https?://[^>\s]+)>", r"\1"),
        (r"[ \t]{2,}|\t", " "),
    ]
]
_MARKER = re.compile(
    r"(?:\W{0,3}(?:(?:TODO|FIXME|XXX|HACK|NOTE|NB|N\.B\.|WARNING|IMPORTANT|SAFETY)\b(?:\([^)]*\))?"
    r"[:!,. -]*|(?i:todo|fixme|note|nb|warning|important|hack|caution|careful|security|caveat"
    r"|hint|attention|implementation note|rationale|problem|solution|fix|root cause)"
    r"(?:\([^)]*\))?\s?(?::|!|--? )\s*"
    r"|(?i:fix(?:e[sd])? |issue )?#\d+[:,]?\s+|https?://\S+\s+|\d{4}-\d\d-\d\d:?\s+|@(?:note|remarks?|internal|private|brief|todo)\b:?\s*))+"
)
_NOTE_THAT = re.compile(r"(?:please )?note(?: that|,) ", re.IGNORECASE)
_REFERENCE = r"(?:https?://[^\s)]+|(?:(?:issues?|bug|PR) )?(?:[\w./-]*#|gh-)\d+)"
_CITATION = re.compile(
    rf"\s*\((?:(?:see|refs?|fixes|closes):? )?{_REFERENCE}[^()]*\)|\s*\(see [^()]*\)"
    rf"|[\s,;:—-]+(?:see(?: also)?|refs?|cf\.?|fixes|closes):? {_REFERENCE}.*|: {_REFERENCE}\W*$",
    re.IGNORECASE,
)
_SUBJECT_TAGS = re.compile(
    r"^(?:\[[^\]]*\]:?\s*|:\w+:\s*|[^\w\s`\"'.@-]+\s*|(?:[A-Z]{2,}-\d+:?|\d* ?-)\s+"
    r"|[\w./, -]{1,25}(?:\([^)]*\))?!?:\s+)+"
)
_PLAIN_WORD = re.compile(r"[a-zà-ÿа-я]+(?:'[a-z]+)?,?(?: |$)")


@lru_cache(TEXTS_REMEMBERED)
def plain(text: str) -> str:
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return html.unescape(text) if "&lt;" in text or "&amp;" in text else text


def without_marker(sentence: str) -> str:
    marker = _MARKER.match(sentence)
    return sentence[marker.end() :] if marker else sentence


@lru_cache(TEXTS_REMEMBERED)
def bare(sentence: str) -> str:
    """The sentence without its marker, citation or closing punctuation."""
    text = without_marker(sentence.strip()).removeprefix("- ")
    if text.startswith("(") and text.rstrip(".").endswith(")") and text.count("(") == 1:
        text = text.rstrip(".")[1:-1]
    text = text[opening.end() :] if (opening := _NOTE_THAT.match(text)) else text
    return _CITATION.sub("", text).strip().rstrip(".:;,!。 -—\\")


def bare_subject(subject: str) -> str:
    """A commit's subject without its type, area, ticket or pull request."""
    return bare(_SUBJECT_TAGS.sub("", subject))


def capitalized(text: str) -> str:
    """Names from code keep their case."""
    return text[0].upper() + text[1:] if _PLAIN_WORD.match(text) else text
