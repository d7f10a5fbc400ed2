"""Models from SQL, for the reads that every answer makes.

Building a queryset, or setting up `Model.objects.raw`, takes longer than the database does.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connection, connections
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


@cache
def select_all(model: type[Model]) -> str:
    """The start of a statement for `fetch`."""
    columns = (connection.ops.quote_name(str(f.column)) for f in model._meta.concrete_fields)
    return f"SELECT {', '.join(columns)} FROM {model._meta.db_table}"


def fetch(model: type[Row], sql: str, parameters: Sequence[Any]) -> list[Row]:
    """`sql` selects every column in the model's order, as a plain queryset's does."""
    database = connections["default"]
    with database.cursor() as cursor:
        cursor.execute(sql, parameters)
        rows = [list(row) for row in cursor.fetchall()]
    for position, column, convert in _converters(model):
        for row in rows:
            row[position] = convert(row[position], column, database)
    names = [field.attname for field in model._meta.concrete_fields]
    return [model.from_db(database.alias, names, row) for row in rows]


@cache
def _converters(model: Any) -> list[tuple[int, Any, Any]]:
    columns = [field.cached_col for field in model._meta.concrete_fields]
    return [
        (position, column, convert)
        for position, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
