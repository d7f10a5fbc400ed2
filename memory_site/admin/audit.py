import re
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from contexts.access import Right
from contexts.models import AuditEvent, Context
from memory_site.admin.base import RepositoryFilter, ScopedAdmin, name_cell
from memory_site.admin.site import site
from proposals.models import Proposal

site.link("Organization", 20, "Audit", "policy", "contexts_auditevent_changelist", Right.MANAGE)

_PAGES: dict[str, tuple[type[Context | Proposal], str]] = {
    "context": (Context, "admin:contexts_context_change"),
    "proposal": (Proposal, "admin:proposals_proposal_change"),
}


class AuditRepositoryFilter(RepositoryFilter):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        rows = super().queryset(request, queryset)
        return rows.filter(repository_name="") if self.value() == self.ORGANIZATION else rows


@admin.register(AuditEvent, site=site)
class AuditAdmin(ScopedAdmin):
    view_right = Right.MANAGE
    list_display = ["when", "who", "action", "what", "place"]
    list_display_links = None
    list_filter = [AuditRepositoryFilter]
    list_select_related = ["repository"]
    search_fields = ["actor_name", "action", "subject", "repository_name"]
    ordering = ["-pk"]
    sortable_by = ()

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """An event links to its subject for as long as that exists."""
        listed = super().get_changelist_instance(request)
        for noun, (model, page) in _PAGES.items():
            named = ((e, re.fullmatch(rf"{noun} (\d+)", e.subject)) for e in listed.result_list)
            ids = {event: int(found[1]) for event, found in named if found}
            existing = set(model.objects.filter(pk__in=ids.values()).values_list("pk", flat=True))
            for event, pk in ids.items():
                event.url = reverse(page, args=[pk]) if pk in existing else None
        return listed

    def when(self, event: AuditEvent) -> str:
        return name_cell(f"{event.created_at:%Y-%m-%d %H:%M %Z}")

    def who(self, event: AuditEvent) -> str:
        return name_cell(event.actor_name)

    def what(self, event: AuditEvent) -> str:
        url = getattr(event, "url", None)
        return format_html('<a href="{}">{}</a>', url, event.subject) if url else event.subject

    @admin.display(description="Repository")
    def place(self, event: AuditEvent) -> str:
        if event.repository_was_deleted:
            return name_cell(f"{event.repository_name} (deleted)")
        return name_cell(event.repository or "–")
