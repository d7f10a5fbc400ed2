"""Which approved contexts apply to some code or task, and how an agent is told.

Importing this is cheap: numpy and the embedding model load with the first intent.
"""

from contexts.retrieval.answer import answer_json, find_matches, retrieve
from contexts.retrieval.query import Answer, CheckoutView, ContextMatch, Query
from contexts.retrieval.usage import count_served, save_counts, saving_in_background

__all__ = [
    "Answer",
    "CheckoutView",
    "ContextMatch",
    "Query",
    "answer_json",
    "count_served",
    "find_matches",
    "retrieve",
    "save_counts",
    "saving_in_background",
]
