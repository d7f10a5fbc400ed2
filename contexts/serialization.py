"""The JSON form shared by the API, `--json` output and export files."""

from typing import Any

from contexts.models import Context
from contexts.models.knowledge import Statement
from contexts.values import content_json


def statement_json(statement: Statement) -> dict[str, Any]:
    repository = statement.repository.name if statement.repository else None
    return {"id": statement.pk, "repo": repository} | content_json(statement.content)


def context_json(context: Context) -> dict[str, Any]:
    return statement_json(context) | {
        "status": context.status,
        "freshness": context.freshness,
        "end_condition_met": context.end_condition_met,
        "superseded_by": context.superseded_by_id,
        "revision": context.revision,
    }
