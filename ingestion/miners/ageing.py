"""Old remarks are more often stale. Looking at one old commit tells which, without blame."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import cache

from ingestion.git import Snapshot
from ingestion.git.earlier import earlier
from ingestion.miners.merging import Draft
from ingestion.miners.ranking.passages import Origin, Passage

_OLD = timedelta(days=3 * 365)
_OLD_DISCOUNT = 0.8
_DATED_DISCOUNT = 0.55
# Standards and their sections keep their numbers, and links prove nothing.
_TIMELESS = re.compile(r"https?://\S+|(?:RFC|PEP|section|§|HTTP/|TLS ?v?)[ -]?[\d.]+", re.I)
_VERSION_OR_YEAR = re.compile(r"(?<![\w.])(?:v?\d+\.\d+(?:\.\d+)?|20[012]\d)(?!\.?\w)")


def discount_old_drafts(snapshot: Snapshot, drafts: list[Draft]) -> list[Draft]:
    past = earlier(snapshot, _OLD) if drafts else None
    if past is None:
        return drafts
    [then] = past.history(limit=1, changes=False)
    text_then = cache(past.text)

    def is_old(passage: Passage) -> bool:
        if passage.commit:
            return passage.commit.committed <= then.committed
        longest_line = max(map(str.strip, passage.quote.split("\n")), key=len)
        return longest_line in (text_then(passage.path) or "")

    return [_discounted(draft) if is_old(draft.passages[0]) else draft for draft in drafts]


def _discounted(old: Draft) -> Draft:
    """What held for one version, or undid one attempt, is the first to go stale."""
    passage = old.passages[0]
    names_version = _VERSION_OR_YEAR.search(_TIMELESS.sub("", passage.text))
    is_dated = names_version or passage.origin == Origin.REVERT
    return replace(old, score=old.score * (_DATED_DISCOUNT if is_dated else _OLD_DISCOUNT))
