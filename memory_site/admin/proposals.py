"""The queue as a list, for filtering, searching and deciding in bulk."""

from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from unfold.forms import ActionForm
from unfold.widgets import UnfoldAdminTextInputWidget

from contexts.access import Right
from contexts.filters import containing
from ingestion.owners.routing import owned_by
from memory_site.actors import actor_of
from memory_site.admin.base import (
    RepositoryFilter,
    ScopedAdmin,
    may,
    name_cell,
    searched_number,
    summary_cell,
)
from memory_site.admin.bulk import decide_each, reopen_url
from memory_site.admin.site import site
from proposals.changes import MAX_REASON
from proposals.models import Action, Proposal, State
from proposals.review import outcome
from proposals.serialization import RELATED

site.link("Knowledge", 20, "Proposals", "inbox", "proposals_proposal_changelist")


class StatusFilter(admin.SimpleListFilter):
    """By default it shows what is pending, but a search or a person's own list has everything."""

    title = "status"
    parameter_name = "status"

    def __init__(self, request: HttpRequest, *args: Any) -> None:
        super().__init__(request, *args)
        narrowed = request.GET.get("q", "").strip() or request.GET.get("proposer")
        self.default = "all" if narrowed else State.PENDING

    def lookups(self, request: HttpRequest, model_admin: Any) -> Iterable[tuple[str, str]]:
        return [*((state.value, str(state.label)) for state in State), ("all", "All")]

    def value(self) -> str:
        return super().value() or self.default

    def choices(self, changelist: Any) -> Iterator[Any]:
        _, *named = super().choices(changelist)
        return iter(named)

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet[Proposal]:
        if (status := self.value()) == "all":
            return queryset
        return queryset.with_status(status)


class OwnerFilter(admin.SimpleListFilter):
    title = "code owner"
    parameter_name = "mine"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Iterable[tuple[str, str]]:
        return [("1", "Mine")]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet[Proposal]:
        return queryset.filter(owned_by(actor_of(request))) if self.value() else queryset


class ProposerFilter(admin.SimpleListFilter):
    title = "proposer"
    parameter_name = "proposer"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Iterable[tuple[str, str]]:
        return [("me", "Me")]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet[Proposal]:
        return queryset.filter(proposer=request.user) if self.value() else queryset


class ReasonForm(ActionForm):
    reason = forms.CharField(
        label="",
        required=False,
        max_length=MAX_REASON,
        widget=UnfoldAdminTextInputWidget(
            {"placeholder": "Reason", "aria-label": "Reason", "x-show": "action == 'reject'"}
        ),
    )


@admin.register(Proposal, site=site)
class ProposalAdmin(ScopedAdmin):
    list_display = ("statement", "state", "place", "proposed_by", "chance")
    list_display_links = None
    list_filter = (
        *(StatusFilter, RepositoryFilter, ProposerFilter, OwnerFilter),
        *("kind", "action", "origin"),
    )
    list_before_template = "admin/review/list_head.html"
    list_select_related = RELATED
    search_fields = ("summary",)  # Only shows the box.
    ordering = Proposal.objects.all().best_first().query.order_by
    actions = ("approve", "reject", "reopen")
    action_form = ReasonForm

    def has_review_permission(self, request: HttpRequest) -> bool:
        return may(request, Right.REVIEW)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Proposal], search_term: str
    ) -> tuple[QuerySet[Proposal], bool]:
        if (pk := searched_number(search_term)) is not None:
            return queryset.filter(pk=pk), False
        return queryset.filter(containing(search_term)), False

    def get_ordering(self, request: HttpRequest) -> Any:
        return ("-pk",) if request.GET.get("proposer") else self.ordering

    def version_of(self, proposal: Proposal) -> int:
        return proposal.version

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        proposal = self.get_object(request, object_id) or self._get_obj_does_not_exist_redirect()
        return redirect("admin:review_proposal", proposal.pk)

    @admin.display(description="Summary", ordering="summary")
    def statement(self, proposal: Proposal) -> str:
        action = "" if proposal.action == Action.ADD else proposal.get_action_display().lower()
        url = reverse("admin:review_proposal", args=[proposal.pk])
        return summary_cell(proposal, url, action, proposal.said)

    @admin.display(description="Status")
    def state(self, proposal: Proposal) -> str:
        return outcome(proposal).capitalize()

    def proposed_by(self, proposal: Proposal) -> str:
        return name_cell(proposal.proposer or proposal.get_origin_display())

    def chance(self, proposal: Proposal) -> str:
        return f"{proposal.score:.0%}" if proposal.score < 1 else "–"

    @admin.action(description="Approve", permissions=["review"])
    def approve(self, request: HttpRequest, queryset: QuerySet[Proposal]) -> None:
        decide_each(request, self.ticked(request), approve=True)

    @admin.action(description="Reject", permissions=["review"])
    def reject(self, request: HttpRequest, queryset: QuerySet[Proposal]) -> None:
        reason = request.POST.get("reason", "")
        decide_each(request, self.ticked(request), approve=False, reason=reason)

    @admin.action(description="Undo the decision", permissions=["review"])
    def reopen(self, request: HttpRequest, queryset: QuerySet[Proposal]) -> HttpResponse:
        return redirect(reopen_url(list(self.ticked(request))))
