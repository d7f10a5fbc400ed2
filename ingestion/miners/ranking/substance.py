"""Raise long explanations; lower short remarks that give no reason."""

import math
import re

from ingestion.miners.ranking.cues import cues
from ingestion.miners.ranking.model import log_odds
from ingestion.miners.ranking.passages import Origin, Passage

# "To avoid errors" is not among them: a bare purpose mostly restates the code.
_GROUNDS = frozenset({"because", "consequence", "so", "sync", "outsider"})
_RULES = frozenset({"prohibition", "obligation", "contrast"})
# "Do not reorder: the migration depends on it", "Must run first, or sessions leak".
_SECOND_CLAUSE = re.compile(r"\w \w+(?::|;|, or| [-–—]) \w+ \w")
_THIN_WORDS = 12
_FULL_WORDS = 24
# Shifts in log odds.
_THIN = -1.2
_FULL = 0.5
# Elsewhere, a long text without grounds describes an interface or lists changes.
_REMARKS = (Origin.COMMENT, Origin.CONFIG)


def gives_grounds(passage: Passage) -> bool:
    named = cues(passage.text)
    return bool(named & _GROUNDS or (named & _RULES and _SECOND_CLAUSE.search(passage.text)))


def adjust_for_length(chance: float, passage: Passage, words: int) -> float:
    """A few words without grounds label the code; a remark of some length explains it."""
    if words < _THIN_WORDS and not gives_grounds(passage):
        shift = _THIN
    elif words >= _FULL_WORDS and (passage.origin in _REMARKS or gives_grounds(passage)):
        shift = _FULL
    else:
        return chance
    return 1 / (1 + math.exp(-log_odds(chance) - shift))
