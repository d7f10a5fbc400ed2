"""Retrieval for a caller who may be in a checkout: MCP tools, hooks, REST and the terminal."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contexts.access import Actor
from contexts.models import Repository
from contexts.retrieval import Answer, Query, retrieve
from contexts.retrieval.by_scope import depth_in_scopes, repository_wide
from contexts.retrieval.indexes import OrganizationIndex, current_index
from contexts.retrieval.pathless import pathless_rules
from contexts.scope_keys import digest
from ingestion.freshness.checkout import checkout_view
from ingestion.repositories.locate import Located

if TYPE_CHECKING:
    from ingestion.uses.callers import Reach
    from mcp_bridge.paths import PathReader


def path_reader(actor: Actor, located: Located, folder: Path | None = None) -> "PathReader":
    """`folder` is where the caller runs, if that is on this machine."""
    from mcp_bridge.paths import CheckoutPaths, LabelPaths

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
    query = _with_uses(actor, located, query)
    return retrieve(actor, located.repository, query, checkout, notes)


def _with_uses(actor: Actor, located: Located, query: Query) -> Query:
    """With the contexts whose symbols the query's files use."""
    index = current_index(actor.organization, query.as_of)
    also = query.also
    if (query.paths or query.symbols) and (reach := _reach(actor, located.repository, index)):
        also = {**reach.of_question(query.paths, query.symbols, located.root), **also}
    return replace(query, also=also, as_of=index.sequence)


def _reach(actor: Actor, repository: Repository, index: OrganizationIndex) -> "Reach | None":
    if not index.caller_scopes():
        return None
    from ingestion.uses.callers import reach_in

    return reach_in(repository, actor, index.sequence)


def matcher_version(actor: Actor, repository: Repository) -> str:
    """Changes whenever `matching_rules` may have. Empty if there is nothing to match."""
    index = current_index(actor.organization)
    reach = _reach(actor, repository, index)
    if not (reach or any(repository_wide(index.of_repository(pk)) for pk in (repository.pk, None))):
        return ""
    return f"{digest(f'{index.sequence} {reach and reach.version}'):x}"


def matching_rules(actor: Actor, repository: Repository) -> dict[str, Any]:
    """What `local_matching` needs on a member's machine."""
    index = current_index(actor.organization)
    reach = _reach(actor, repository, index)
    return {
        "rules": [pathless_rules(index.of_repository(pk)) for pk in (repository.pk, None)],
        "targets": reach.targets.all if reach else [],
        "roots": reach.targets.roots if reach else ([], {}, {}),
    }


def warm_up(actor: Actor, repository: Repository) -> None:
    """Load the model and build the indexes, so that a conversation's first prompt need not."""
    retrieve(actor, repository, Query(intent="warm up", written="warm up"))
    _reach(actor, repository, current_index(actor.organization))
