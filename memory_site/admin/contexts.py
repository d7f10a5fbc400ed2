"""The list of approved knowledge."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse

from contexts import services
from contexts.access import Actor, Right
from contexts.embedding.model import model_problem
from contexts.models import Context
from contexts.retrieval.search import search_contexts
from memory_site.actors import actor_of
from memory_site.admin.base import (
    RepositoryFilter,
    ScopedAdmin,
    number,
    searched_number,
    summary_cell,
)
from memory_site.admin.context_page import add_page, context_page
from memory_site.admin.site import site

site.link("Knowledge", 30, "Contexts", "verified", "contexts_context_changelist")


@admin.register(Context, site=site)
class ContextAdmin(ScopedAdmin):
    add_right = change_right = Right.REVIEW
    list_display = ("statement", "place", "status", "freshness", "served")
    list_display_links = None
    list_filter = ("status", RepositoryFilter, "kind", "freshness")
    list_select_related = ("repository", "usage")
    search_fields = ("summary", "why")
    ordering = ("-pk",)
    actions = ("retire", "reactivate")

    def add_view(self, request: HttpRequest, *args: Any) -> HttpResponse:
        return add_page(request)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        return context_page(request, number(object_id) or 0)

    def version_of(self, context: Context) -> int:
        return context.revision

    @admin.display(description="Summary", ordering="summary")
    def statement(self, context: Context) -> str:
        return summary_cell(context, reverse("admin:contexts_context_change", args=[context.pk]))

    @admin.display(ordering="usage__served")
    def served(self, context: Context) -> int:
        return context.usage.served if hasattr(context, "usage") else 0

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Context], search_term: str
    ) -> tuple[QuerySet[Context], bool]:
        if not search_term.strip():
            return queryset, False
        if (pk := searched_number(search_term)) is not None:
            return queryset.filter(pk=pk), False
        found = search_contexts(queryset, search_term)
        if problem := model_problem():
            messages.warning(request, problem)
        # Best first, unless a column was chosen.
        return found.order_by(*queryset.query.order_by) if "o" in request.GET else found, False

    @admin.action(description="Retire", permissions=["change"])
    def retire(self, request: HttpRequest, queryset: QuerySet[Context]) -> None:
        changed = self._change_each(request, services.retire_context)
        messages.success(request, f"Retired {changed}, which agents no longer get.")

    @admin.action(description="Make active again", permissions=["change"])
    def reactivate(self, request: HttpRequest, queryset: QuerySet[Context]) -> None:
        changed = self._change_each(request, services.reactivate_context)
        messages.success(request, f"Made {changed} active again.")

    @transaction.atomic
    def _change_each(self, request: HttpRequest, change: Callable[[Actor, int], Context]) -> str:
        """Returns how many it changed, in words."""
        actor, count = actor_of(request), 0
        for pk, seen in self.ticked(request).items():
            revision = services.lock_context(actor, pk).revision
            if seen not in (None, revision):
                messages.warning(request, f"Left context {pk}: it has changed since you read it.")
            elif change(actor, pk).revision != revision:
                count += 1
        return f"{count} context{pluralize(count)}"
