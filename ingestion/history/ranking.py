"""Rank commits for a query, with the word index."""

from tantivy import Occur, Query

from contexts.words import search_terms, terms
from ingestion.history.index import SCHEMA, VERSION, searcher_of
from ingestion.models import History
from ingestion.models.history import Worth

_MAX_TERMS = 40
_FIELD_WEIGHTS = {"subject": 2.0, "body": 1.0}
# Added for each word that must match: enough to settle near ties, and to sink bumps and merges.
_WORTH_BONUS = {Worth.PLAIN: 3.0, Worth.DESCRIBED: 3.5, Worth.EXPLAINED: 4.0}


def ranked_hashes(history: History, text: str, limit: int, category: str) -> tuple[list[str], int]:
    """The best, and how many there are. Those with every word come before those with half."""
    words = terms(text)[:_MAX_TERMS]
    wanted = [*VERSION.findall(text), *search_terms(VERSION.sub(" ", text))][:_MAX_TERMS]
    searcher = searcher_of(history)
    found: list[str] = []
    for required in sorted({len(wanted), (len(wanted) + 1) // 2}, reverse=True):
        size = max(1, min(limit + len(found), searcher.num_docs)) if len(found) < limit else 1
        result = searcher.search(_query(wanted, words, required, category), size)
        hashes = [searcher.doc(address)["hash"][0] for _, address in result.hits]
        found = list(dict.fromkeys(found + hashes))
    return found[:limit], result.count  # type: ignore[attr-defined]


def _query(wanted: list[str], phrase: list[str], required: int, category: str) -> Query:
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
    clauses = [(Occur.Must, enough), *((Occur.Should, bonus) for bonus in bonuses)]
    if category:
        of_category = Query.term_query(SCHEMA, "categories", category, "basic")
        clauses.append((Occur.Must, Query.const_score_query(of_category, 0)))
    return Query.boolean_query(clauses)


def _any(queries: list[Query]) -> Query:
    return Query.disjunction_max_query(queries, 0.3)


def _weighted(query: Query, field: str) -> Query:
    return Query.boost_query(query, _FIELD_WEIGHTS[field])
