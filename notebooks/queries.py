"""The queries behind every call. Building one takes the ORM ten times as long as running it."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import QuerySet

Row = tuple[Any, ...]


def built_once(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Row]]:
    """For a function that builds a `values_list`. Rows are as the database's driver has them."""

    @lru_cache(maxsize=256)
    def sql(*arguments: Hashable) -> tuple[str, Any]:
        return build(*arguments).query.sql_with_params()

    def rows(*arguments: Hashable) -> list[Row]:
        with connection.cursor() as cursor:
            cursor.execute(*sql(*arguments))
            return cursor.fetchall()

    return rows
