"""Old remarks are more often stale. Looking at one old commit tells which, without blame."""

import re
from datetime import timedelta
from functools import cache

from ingestion.git import Snapshot
from ingestion.git.earlier import earlier
from ingestion.miners.ranking.passages import Origin, Passage

_OLD = timedelta(days=3 * 365)
# Standards and their sections keep their numbers, and links prove nothing.
_TIMELESS = re.compile(r"https?://\S+|(?:RFC|PEP|section|§|HTTP/|TLS ?v?)[ -]?[\d.]+", re.I)
_VERSION_OR_YEAR = re.compile(r"(?<![\w.])(?:v?\d+\.\d+(?:\.\d+)?|20[012]\d)(?!\.?\w)")


def age_traits(snapshot: Snapshot, passages: list[Passage]) -> list[tuple[str, ...]]:
    """For each: "old" if it was there three years ago, and "dated" if it is also about a version
    or undid an attempt, since those go stale first."""
    past = earlier(snapshot, _OLD) if passages else None
    if past is None:
        return [()] * len(passages)
    [then] = past.history(limit=1, changes=False)
    text_then = cache(past.text)

    def traits(passage: Passage) -> tuple[str, ...]:
        if passage.commit:
            is_old = passage.commit.committed <= then.committed
        else:
            longest_line = max(map(str.strip, passage.quote.split("\n")), key=len)
            is_old = longest_line in (text_then(passage.path) or "")
        names_version = _VERSION_OR_YEAR.search(_TIMELESS.sub("", passage.text))
        is_dated = names_version or passage.origin == Origin.REVERT
        return ("old", "dated")[: 2 if is_dated else 1] if is_old else ()

    return list(map(traits, passages))
