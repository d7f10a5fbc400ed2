"""Paging, and the filters that contexts and proposals share."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.db.models import QuerySet
from rest_framework import serializers as s
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response

from contexts.filters import tagged
from memory_site.api.base import Endpoint
from memory_site.api.fields import read_fields
from memory_site.api.schemas import KINDS, optional_text

Rows = TypeVar("Rows", bound=QuerySet[Any])
EVERY = "all"


class Pages(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 1000


class ListEndpoint(Endpoint):
    pagination_class = Pages

    def filters(self, shape: type[s.Serializer]) -> dict[str, Any]:
        asked = self.request.query_params.copy()
        for name in (Pages.page_query_param, Pages.page_size_query_param):
            asked.pop(name, None)
        return read_fields(shape, asked)

    def page_of(self, rows: QuerySet[Any], render: Callable[[Any], object]) -> Response:
        # The browsable pages look for this attribute.
        self.paginator = Pages()
        page = self.paginator.paginate_queryset(rows, self.request, self) or []
        return self.paginator.get_paginated_response([render(row) for row in page])


class AnyCaseChoice(s.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data).strip().lower())


class StatementFilters(s.Serializer):
    kind = AnyCaseChoice(KINDS, required=False)
    tag = optional_text(max_length=200)


def filter_statements(rows: Rows, filters: Mapping[str, Any]) -> Rows:
    if kind := filters.get("kind"):
        rows = rows.filter(kind=kind)
    if tag := filters.get("tag"):
        rows = rows.filter(tagged(tag))
    return rows
