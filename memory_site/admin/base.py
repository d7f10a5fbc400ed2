"""The base of every model's admin: scoped to the actor, and read-only until a page opens it."""

from collections.abc import Iterable
from typing import Any, NoReturn

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.html import format_html
from unfold.admin import ModelAdmin
from unfold.views import ChangeList
from unfold.widgets import UnfoldBooleanWidget

from contexts.access import Right
from contexts.errors import NotFound
from contexts.models import Repository
from contexts.models.knowledge import Statement
from memory_site.actors import actor_of, session_actor
from memory_site.templatetags.pages import prose, quote_warning


def may(request: HttpRequest, right: Right | None) -> bool:
    actor = session_actor(request)
    return actor is not None and right is not None and actor.can(right)


def numbers(texts: Iterable[str]) -> list[int]:
    """The ids among a request's values."""
    return [int(text) for text in texts if text.isdecimal() and len(text) < 19]


def number(text: str) -> int | None:
    return next(iter(numbers([text])), None)


def find_repository(request: HttpRequest, pk: int | None) -> Repository:
    visible = Repository.objects.visible_to(actor_of(request)).select_related("scan")
    if repository := visible.filter(pk=pk or 0).first():
        return repository
    raise NotFound("There is no such repository.")


def searched_number(term: str) -> int | None:
    """A search for `#67` means the row with that number."""
    return number(term.strip()[1:]) if term.strip().startswith("#") else None


def ticked_versions(request: HttpRequest, name: str, rows: QuerySet[Any]) -> dict[int, int | None]:
    """The ids among `rows` that are ticked under `name`, each with the version that was shown."""
    ticked = rows.filter(pk__in=numbers(request.POST.getlist(name))).order_by("pk")
    return {
        pk: number(request.POST.get(f"version-{pk}", ""))
        for pk in ticked.values_list("pk", flat=True)
    }


class Rows(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        try:
            super().get_results(request)
        except IncorrectLookupParameters:
            # Past the last page, as after deciding all of it. Django would drop every filter.
            self.page_num = Paginator(self.queryset, self.list_per_page).num_pages
            super().get_results(request)
        self.full_result_count = self.result_count  # Or the title offers a useless "Show all".

    def chosen_filters(self) -> list[str]:
        return [
            f"{spec.title}: {choice['display']}"
            for spec in self.filter_specs
            for choice in spec.choices(self)
            if choice["selected"] and choice["display"] != "All"
        ]


class ScopedAdmin(ModelAdmin):
    """The model's default manager must have `visible_to(actor)`."""

    view_right: Right | None = Right.READ
    add_right: Right | None = None
    change_right: Right | None = None
    delete_right: Right | None = None

    list_per_page = 50
    list_before_template = "admin/list_head.html"
    show_full_result_count = False
    list_disable_select_all = True  # An action is for rows that were shown.
    view_on_site = False

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[Rows]:
        return Rows

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).visible_to(actor_of(request))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return may(request, self.view_right)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, self.view_right)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, self.add_right)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, self.change_right)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, self.delete_right)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        """Only the list's own filters. Django would run any lookup on any column."""
        offered = [getattr(each, "parameter_name", each) for each in self.list_filter]
        return lookup.removesuffix("__exact") in offered and "\0" not in value

    @admin.display(description="Repository", ordering="repository")
    def place(self, row: Any) -> str:
        return name_cell(row.repository or "Whole organization")

    def version_of(self, row: Any) -> object:
        """An action on the row names this, and is refused if it has changed."""
        return ""

    def action_checkbox(self, row: Any) -> str:
        attributes = {
            "class": "action-select",
            "aria-label": f"Select: {row}",
            "autocomplete": "off",
            "data-tick": f"{self.opts.model_name}:{row.pk}",
        }
        box = UnfoldBooleanWidget(attributes, lambda value: False)
        return format_html(
            '{}<input type="hidden" name="version-{}" value="{}">',
            box.render(ACTION_CHECKBOX_NAME, str(row.pk)),
            row.pk,
            self.version_of(row),
        )

    def ticked(self, request: HttpRequest) -> dict[int, int | None]:
        """Includes rows that have left the list since, so that the action can say so."""
        return ticked_versions(request, ACTION_CHECKBOX_NAME, self.get_queryset(request))

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        chosen = request.POST.getlist(ACTION_CHECKBOX_NAME)
        if len(numbers(chosen)) != len(chosen):
            raise BadRequest("A selected id is not a number.")
        return super().response_action(request, queryset)

    def _get_obj_does_not_exist_redirect(self, *args: Any) -> NoReturn:
        raise Http404

    def history_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        raise Http404

    # Services write the audit log. Django's own would keep the text of what was erased.
    def log_addition(self, *args: Any) -> None:
        pass

    log_change = log_deletions = log_addition


class RepositoryFilter(admin.SimpleListFilter):
    """Unlike Django's filter for a relation, it offers only what the actor may see."""

    title = "repository"
    parameter_name = "repo"
    ORGANIZATION = "org"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Iterable[tuple[str, str]]:
        visible = Repository.objects.visible_to(actor_of(request)).order_by("name")
        named = [(str(pk), name) for pk, name in visible.values_list("pk", "name")]
        return [(self.ORGANIZATION, "Whole organization"), *named]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (value := self.value()) is None:
            return queryset
        if value not in dict(self.lookup_choices):
            return queryset.none()
        return queryset.filter(repository=None if value == self.ORGANIZATION else value)


def name_cell(name: object) -> str:
    """On one line, unless it is long."""
    return format_html('<div class="tl-name">{}</div>', name)


def summary_cell(statement: Statement, url: str, *facts: str) -> str:
    """The summary as a link, over a line with its number, kind, scope and any further facts."""
    names = statement.scope_paths or statement.scope_symbols or statement.scope_tags
    more = f" +{len(names) - 1}" if len(names) > 1 else ""
    scope = f"{names[0]}{more}" if names else "everywhere"
    extras = ["also for callers" * statement.scope_callers, "has checks" * bool(statement.checks)]
    return format_html(
        '<div class="tl-summary"><a href="{}">{}</a><div class="tl-muted">{} {}</div></div>',
        url,
        prose(statement.summary),
        " · ".join(filter(None, [f"#{statement.pk}", statement.kind, scope, *extras, *facts])),
        quote_warning(statement),
    )
