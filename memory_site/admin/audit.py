import re
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from contexts.access import Right
from contexts.models import AuditEvent
from memory_site.admin.base import RepositoryFilter, ScopedAdmin, name_cell
from memory_site.admin.site import site

site.link("Organization", 20, "Audit", "policy", "contexts_auditevent_changelist", Right.MANAGE)

_PAGES = {
    "context": "admin:contexts_context_change",
    "proposal": "admin:proposals_proposal_change",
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

    def when(self, event: AuditEvent) -> str:
        return name_cell(f"{event.created_at:%Y-%m-%d %H:%M %Z}")

    def who(self, event: AuditEvent) -> str:
        return name_cell(event.actor_name)

    def what(self, event: AuditEvent) -> str:
        named = re.fullmatch(r"(context|proposal) (\d+)", event.subject)
        if not named or event.action == "erased" or event.repository_was_deleted:
            return event.subject
        url = reverse(_PAGES[named[1]], args=[named[2]])
        return format_html('<a href="{}">{}</a>', url, event.subject)

    @admin.display(description="Repository")
    def place(self, event: AuditEvent) -> str:
        if event.repository_was_deleted:
            return name_cell(f"{event.repository_name} (deleted)")
        return name_cell(event.repository or "–")
