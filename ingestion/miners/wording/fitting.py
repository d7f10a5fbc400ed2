"""Fitting sentences into a summary or a why, without breaking one."""

import re

from contexts.content import shorten
from ingestion.miners.line_breaks import is_code, is_unfinished
from ingestion.miners.prose import word_count
from ingestion.miners.wording.tidy import capitalized, without_marker

MIN_CLAUSE_WORDS = 7
_MAX_WHY = 700
_CODE_MARKS = re.compile(r"[{}=<>|*#]|\.\.\.|: ")
_ASIDES = re.compile(r" \((?!not |but |unless |except |only )(?:[^()]|\([^()]*\))*\)")
_PROTECTED = re.compile(r"`[^`]*`|\((?:[^()]|\([^()]*\))*\)?|\"[^\"]*\"")
# What follows one of these explains what came before, and cannot take it back.
_EXPLANATION = re.compile(
    r"(?:[;:]| [-—–]+)\s(?!but\b|unless\b|except\b|however\b|only\b|not\b|.* [-—–]+ )"
    r"|, (?=(?:because|since|so|as|which|otherwise) )|(?<!\bis)(?<!\bnot)(?<!\bfor) (?=because )"
)
_BREAK = re.compile(r" [-—–]+ |\w{3}\. ")
CONDITION = re.compile(
    r"(?:if|when|since|because|while|although|even|as|unless|to|instead of)\b[^,]*$", re.IGNORECASE
)


def is_prose(text: str) -> bool:
    is_balanced = text.count("(") <= text.count(")") and not text.count("`") % 2
    return is_balanced and len(_CODE_MARKS.findall(_PROTECTED.sub("", text))) < 4


def whole_clause(sentence: str, limit: int) -> str | None:
    """The sentence if it fits; else without its brackets or its explanation; else None."""
    if len(sentence) > limit:
        sentence = _ASIDES.sub("", sentence)
    if len(sentence) <= limit:
        return sentence
    masked = _PROTECTED.sub(lambda found: "_" * len(found[0]), sentence)
    heads = (sentence[: joint.start()].rstrip(",") for joint in _EXPLANATION.finditer(masked))
    whole = [
        head
        for head in heads
        if len(head) <= limit and word_count(head) >= MIN_CLAUSE_WORDS
        if not (CONDITION.match(head) or is_unfinished(head) or _BREAK.search(head))
    ]
    return whole[-1] if whole else None


def why_of(sentences: list[str]) -> str:
    """Whole sentences in their order, without code or what only introduces code."""
    why = ""
    for number, written in enumerate(sentences, 1):
        sentence = capitalized(without_marker(written).strip())
        is_dangling = sentence.endswith(":") and number == len(sentences)
        if is_code(sentence) or is_dangling or not any(map(str.isalpha, sentence)):
            continue
        if why and len(why) + len(sentence) > _MAX_WHY:
            break
        is_open = sentence[-1].isascii() and (sentence[-1].isalnum() or sentence[-1] in "`)")
        why += f" {sentence}{'.' * (is_open and '://' not in sentence.rpartition(' ')[2])}"
    return shorten(why.strip(), 2 * _MAX_WHY)
