"""Search commit messages. Nothing in a query is syntax."""

import re
from importlib.util import find_spec
from typing import NamedTuple

from django.db.models import Q

from contexts.words import terms
from ingestion.models import History

_MAX_WORDS = 40
_HASH = re.compile(r"[0-9a-f]{7,64}")


class Hits(NamedTuple):
    # Best first, up to the limit.
    hashes: list[str]
    total: int


def search_hashes(history: History, text: str, limit: int, category: str = "") -> Hits:
    commits = history.commits.filter(categories__contains=category).values_list("hash", flat=True)
    start = text.strip().lower()
    by_hash = list(commits.filter(hash__startswith=start)) if _HASH.fullmatch(start) else []
    if find_spec("tantivy") and terms(text):
        from ingestion.history.ranking import ranked_hashes

        hashes, total = ranked_hashes(history, text, limit, category)
    else:
        # The index holds no signs or emoji, and some platforms have no index.
        for word in text.split()[:_MAX_WORDS]:
            commits = commits.filter(Q(subject__icontains=word) | Q(body__icontains=word))
        hashes, total = list(commits.order_by("-worth", "-position")[:limit]), commits.count()
    found = list(dict.fromkeys(by_hash + hashes))
    return Hits(found[:limit], total + len(found) - len(hashes))
