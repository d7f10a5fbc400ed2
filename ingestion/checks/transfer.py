"""Contexts with their anchors, on the way from a team server to a checkout."""

from typing import Any

from contexts.models import Context, Repository
from contexts.serialization import context_json
from contexts.values import stored_content

_FIELDS = ("status", "freshness", "end_condition_met", "revision", "anchor", "anchor_commit")


def anchored_json(context: Context) -> dict[str, Any]:
    return context_json(context) | {field: getattr(context, field) for field in _FIELDS}


def anchored_context(row: dict[str, Any], repository: Repository) -> Context:
    """Never saved: this machine need not have a database."""
    context = Context(pk=row["id"], repository=repository if row["repo"] else None)
    context.content = stored_content(row)
    for field in _FIELDS:
        setattr(context, field, row[field])
    return context
