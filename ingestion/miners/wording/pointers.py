"""Whether a sentence can be read alone, or points at something outside itself."""

import re

from ingestion.miners.prose import word_count
from ingestion.miners.ranking.cues import tokens
from ingestion.miners.wording.clauses import claim_and_reason

# How many words a claim needs to do without its reason.
BARE_CLAIM = 4
SHORT_CLAIM = 7
FULL_CLAIM = 11

OPENS_WITH_POINTER = re.compile(
    r"(?:this|that|these|those|they|their|its?(?!(?:'s| is| would be| seems| turns)\b.{0,40}"
    r"\b(?:to|that)\b)|such|both|otherwise|doing (?:so|this|that|it)|if (?:so|not)|same|which"
    r"|the (?:above|following|former|latter|problem|issue|reason|fix|idea|same|other|first|second)"
    r"|(?:in|for|with|without|to \w+(?: around)?) (?:this|that|these|those|such)|or|for example"
    r"|e\.g|i\.e|because(?!.*,))\b",
    re.IGNORECASE,
)
HOLDS_POINTER = re.compile(
    r"\b(?:this|these|those|above|below|the following|do(?:ing)? (?:so|that|it)|that way"
    r"|(?:around|for|of|workaround|avoid|prevent|fix|handle) that(?=\W*$|,| by))\b",
    re.IGNORECASE,
)
EARLY_PRONOUN = re.compile(r"(?:\S+ ){0,6}(?:it|them|they|its|their)\b", re.IGNORECASE)
_UNFINISHED_CLAIM = re.compile(
    r"\b(?:is|are) (?:\w+ )?(?:necessary|needed|used|wise|done|important)$|\bwould be \w+$"
    r"|\b(?:to|and|a|the)$"
)
CONCLUDES = re.compile(r"(?:so|therefore|thus|hence|as such|as a result)\b", re.IGNORECASE)
_DOES_THIS = re.compile(
    r"\b(?:do(?:ing|es)?|work ?around) (?:this|that|so)\b"
    r"|\b(?:this|these)(?= (?:on|in|for|because|when|if|to|by|here)\b|$)"
)
JUST_A_POINTER = re.compile(
    r"(?:to \w+(?: around)?|because of|due to) (?:this|that|it)(?: \w+)?$|as a workaround$", re.I
)
_OPENING_PRONOUN = re.compile(r"(?:[^\s`]+ ){0,3}(?:it|them|they|one)\b", re.IGNORECASE)
_OPENS_A_CLAUSE = re.compile(r"(?:Because|Although|Besides|Rather|Since|If|When|While|Due to)\b")
_PURPOSE_ALONE = re.compile(r"So that [^,]*$")
_GOES_ON = re.compile(r"[,:;]| (?:we|then) ")
_GERUND = re.compile(r"[A-Z][a-z]{2,}ing ")
_FINITE_VERB = re.compile(
    r"\b(?:is|are|was|would|will|can|could|may|might|must|has|\w+n't|[a-z]+[^s\W]s) "
)
_ASIDE = re.compile(
    r"\bI(?:'\w+)? (?!/)|\b(?:to thank|[Ww]e (?:\w+ )?welcome)\b"
    r"|^(?:Taken|Copied|Adapted|Borrowed) from|[…?]$"
)


def stands(claim: str, min_words: int) -> bool:
    long_enough = word_count(claim) + ("CODE" in tokens(claim)) >= min_words
    points = OPENS_WITH_POINTER.match(claim) or HOLDS_POINTER.search(claim)
    return long_enough and not (
        points or EARLY_PRONOUN.match(claim) or _UNFINISHED_CLAIM.search(claim)
    )


def is_flawed(summary: str, *, is_joined: bool) -> bool:
    """It points at something unnamed, lacks a main clause, or is a courtesy or a personal aside."""
    points = not is_joined and (HOLDS_POINTER.search(summary) or _OPENING_PRONOUN.match(summary))
    is_fragment = _OPENS_A_CLAUSE.match(summary) and not _GOES_ON.search(summary)
    is_gerund = _GERUND.match(summary) and not _FINITE_VERB.search(summary)
    return bool(
        points
        or is_fragment
        or is_gerund
        or _PURPOSE_ALONE.match(summary)
        or OPENS_WITH_POINTER.match(summary)
        or _ASIDE.search(summary)
    )


def leans_on_the_last(sentence: str, *, concludes: bool) -> bool:
    """`concludes`: it began with "so" or the like."""
    claim, reason = claim_and_reason(sentence)
    needed = BARE_CLAIM if JUST_A_POINTER.match(reason) else SHORT_CLAIM
    if reason and sentence.startswith(reason) and stands(claim, needed):
        return False
    points = OPENS_WITH_POINTER.match(sentence) or EARLY_PRONOUN.match(sentence)
    return bool(points or _DOES_THIS.search(claim) or (concludes and word_count(sentence) < 14))
