"""Rows and models from SQL, for the reads that every answer makes.

Building a queryset, or setting up `Model.objects.raw`, takes longer than the database does.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

from django.db import connection, connections
from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


def built_once(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """Runs the queryset that a function builds, and keeps its SQL for the same arguments.

    A `values_list` gives rows as the database's driver has them, and any other gives models.
    """

    @lru_cache(maxsize=4096)
    def built(*arguments: Hashable) -> tuple[Callable[..., list[Any]], str, Sequence[Any]]:
        queryset = build(*arguments)
        read = partial(fetch, queryset.model) if queryset.query.default_cols else _rows
        return read, *queryset.query.sql_with_params()

    def run(*arguments: Hashable) -> list[Any]:
        read, sql, parameters = built(*arguments)
        return read(sql, parameters)

    return run


@cache
def select_all(model: type[Model]) -> str:
    """The start of a statement for `fetch`."""
    columns = (connection.ops.quote_name(str(f.column)) for f in model._meta.concrete_fields)
    return f"SELECT {', '.join(columns)} FROM {model._meta.db_table}"


def fetch(model: type[Row], sql: str, parameters: Sequence[Any]) -> list[Row]:
    """`sql` selects every column in the model's order, as a plain queryset's does."""
    database = connections["default"]
    rows = list(map(list, _rows(sql, parameters)))
    for position, column, convert in _converters(model):
        for row in rows:
            row[position] = convert(row[position], column, database)
    names = [field.attname for field in model._meta.concrete_fields]
    return [model.from_db(database.alias, names, row) for row in rows]


def _rows(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


@cache
def _converters(model: Any) -> list[tuple[int, Any, Any]]:
    columns = [field.cached_col for field in model._meta.concrete_fields]
    return [
        (position, column, convert)
        for position, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
