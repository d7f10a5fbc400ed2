"""Retrieval for a caller who may be in a checkout: MCP tools, hooks, REST and the terminal."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from contexts.access import Actor
from contexts.models import Repository
from contexts.retrieval import Answer, Query, retrieve
from contexts.retrieval.by_scope import depth_in_scopes
from contexts.retrieval.indexes import current_index
from ingestion.freshness.checkout import checkout_view
from ingestion.repositories.locate import Located
from mcp_bridge.paths import CheckoutPaths, LabelPaths, PathReader


def path_reader(actor: Actor, located: Located, folder: Path | None = None) -> PathReader:
    """`folder` is where the caller runs, if that is on this machine."""
    if located.root:
        return CheckoutPaths(located.root, folder)

    def fit(path: str) -> int:
        index = current_index(actor.organization).of_repository(located.repository.pk)
        return depth_in_scopes(index, path)

    return LabelPaths(located.repository.name, fit)


def answer_query(actor: Actor, located: Located, query: Query, folder: Path | None) -> Answer:
    """`query.paths` are as the caller typed them."""
    only_paths = not (query.symbols or query.intent)
    reader = path_reader(actor, located, folder)
    paths, notes = reader.to_ask(query.paths, "paths", required=only_paths)
    return answer_exact(actor, located, replace(query, paths=paths), notes)


def answer_exact(actor: Actor, located: Located, query: Query, notes: Sequence[str] = ()) -> Answer:
    """`query.paths` are from the root already, as a hook's are."""
    checkout = checkout_view(located.root, located.repository) if located.root else None
    notes = [located.note, *notes] if located.note else notes
    return retrieve(actor, located.repository, query, checkout, notes)


def warm_up(actor: Actor, repository: Repository) -> None:
    """Load the model and build the indexes, so that a conversation's first prompt need not."""
    retrieve(actor, repository, Query(intent="warm up", written="warm up"))
