"""Ranked search of commit messages. Nothing in a query is syntax."""

import re

from tantivy import Occur, Query

from contexts.words import search_terms, terms
from ingestion.history.index import SCHEMA, searcher_of
from ingestion.models import History
from ingestion.models.history import Worth

_MAX_TERMS = 40
_FIELD_WEIGHTS = {"subject": 2.0, "body": 1.0}
# Added for each word that must match: enough to settle near ties, and to sink bumps and merges.
_WORTH_BONUS = {Worth.PLAIN: 3.0, Worth.DESCRIBED: 3.5, Worth.EXPLAINED: 4.0}
_HASH = re.compile(r"[0-9a-f]{7,64}")


def search_hashes(history: History, text: str, limit: int) -> list[str]:
    """Best first. Commits that have every word come before those that have some."""
    found = _by_hash(history, text.strip().lower())
    words = terms(text)[:_MAX_TERMS]
    wanted = search_terms(text)[:_MAX_TERMS]
    if not wanted:
        # Only signs or emoji, which the index does not hold.
        commits = history.commits.order_by("-worth", "-position").values_list("hash", flat=True)
        sign = text.strip()
        return list(
            (commits.filter(subject__contains=sign) | commits.filter(body__contains=sign))[:limit]
        )
    searcher = searcher_of(history)
    size = max(1, min(limit, searcher.num_docs))
    for required in sorted({len(wanted), (len(wanted) + 1) // 2}, reverse=True):
        if len(found) < limit:
            hits = searcher.search(_query(wanted, words, required), size + len(found), count=False)
            hashes = [searcher.doc(address)["hash"][0] for _, address in hits.hits]
            found = list(dict.fromkeys(found + hashes))
    return found[:limit]


def _by_hash(history: History, text: str) -> list[str]:
    if not _HASH.fullmatch(text):
        return []
    starting = history.commits.filter(hash__startswith=text)
    return list(starting.values_list("hash", flat=True))


def _query(wanted: list[str], phrase: list[str], required: int) -> Query:
    def anywhere(word: str) -> Query:
        return _any([_weighted(Query.term_query(SCHEMA, f, word), f) for f in _FIELD_WEIGHTS])

    bonuses = [
        Query.const_score_query(
            Query.term_query(SCHEMA, "worth", str(int(worth)), "basic"), bonus * required
        )
        for worth, bonus in _WORTH_BONUS.items()
    ]
    if len(phrase) > 1:
        bonuses += [_weighted(Query.phrase_query(SCHEMA, f, [*phrase]), f) for f in _FIELD_WEIGHTS]
    enough = Query.boolean_query([(Occur.Should, anywhere(word)) for word in wanted], required)
    return Query.boolean_query([(Occur.Must, enough), *((Occur.Should, b) for b in bonuses)])


def _any(queries: list[Query]) -> Query:
    return Query.disjunction_max_query(queries, 0.3)


def _weighted(query: Query, field: str) -> Query:
    return Query.boost_query(query, _FIELD_WEIGHTS[field])
