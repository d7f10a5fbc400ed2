"""Connect repositories, watch their scans, and change, disconnect or delete them."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from contexts.access import Actor, Right
from contexts.errors import Invalid, NotFound, UserError
from contexts.models import Membership, Repository, Status
from ingestion.repositories import registry
from ingestion.repositories.connect import connect_from_page
from ingestion.scan_runs.schedule import request_scan, scheduler_health
from memory_site.actors import actor_of
from memory_site.admin.site import go_back, site
from proposals.models import State

site.link("Code", 0, "Repositories", "folder_data", "repositories")

INTERVALS = {
    timedelta(minutes=5): "Every 5 minutes",
    timedelta(minutes=15): "Every 15 minutes",
    timedelta(hours=1): "Every hour",
    timedelta(hours=6): "Every 6 hours",
    timedelta(days=1): "Every day",
    timedelta(weeks=1): "Every week",
    None: "Only when asked",
}


def _interval_label(interval: timedelta | None) -> str:
    return INTERVALS.get(interval, f"Every {interval}")


def _interval_key(interval: timedelta | None) -> str:
    return str(int(interval.total_seconds())) if interval else "never"


class SecretArea(forms.Textarea):
    """A form that is shown again does not carry the secret back."""

    def format_value(self, value: Any) -> None:
        return None


class ConnectForm(forms.Form):
    source = forms.CharField(label="Git URL", max_length=4000, help_text="HTTPS or SSH.")
    credential = forms.CharField(
        label="Token or deploy key",
        required=False,
        widget=SecretArea({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
        help_text="For a private repository: a read-only token (or user:token) for HTTPS, "
        "a private key for SSH. It is stored encrypted and never shown again.",
    )
    name = forms.CharField(required=False, help_text="owner/name. Default: from its remote.")
    branch = forms.CharField(required=False, help_text="Default: its default branch.")

    def __init__(self, actor: Actor, data: Any, initial: Any = None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        if actor.is_operator:
            self.fields["source"].label = "Git URL or folder"
            self.fields["source"].help_text = "HTTPS or SSH, or a full path on this machine."

    def refuse(self, error: UserError) -> None:
        if self.data.get("credential") and getattr(error, "field", "") != "credential":
            self.add_error("credential", "Enter it again.")
        if isinstance(error, Invalid) and error.field in self.fields:
            self.add_error(error.field, error.problem)
        else:
            self.add_error(None, str(error))


class SettingsForm(ConnectForm):
    interval = forms.ChoiceField(label="Rescan")
    restricted = forms.BooleanField(
        required=False, label="Visible only to owners and the members ticked below"
    )
    members = forms.ModelMultipleChoiceField(
        Membership.objects.none(), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, actor: Actor, repository: Repository, data: Any) -> None:
        initial = {
            name: getattr(repository, name) for name in ("source", "name", "branch", "restricted")
        }
        initial["interval"] = _interval_key(repository.scan_interval)
        initial["members"] = repository.members.all()
        super().__init__(actor, data, initial=initial)
        self.intervals = {_interval_key(i): i for i in (repository.scan_interval, *INTERVALS)}
        fields: dict[str, Any] = self.fields
        fields["interval"].choices = [
            (_interval_key(interval), _interval_label(interval))
            for interval in dict.fromkeys((*INTERVALS, repository.scan_interval))
        ]
        members = Membership.objects.filter(organization=actor.organization)
        fields["members"].queryset = members.select_related("user").order_by("user__email")
        fields["source"].required = bool(repository.source)
        fields["name"].required, fields["name"].help_text = True, ""
        fields["credential"].help_text += " Leave it empty to keep the stored one."

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("members") and not (data["restricted"] or self.initial["restricted"]):
            self.add_error("restricted", "Tick this too, or every member sees it.")


def find(request: HttpRequest, pk: int) -> Repository:
    visible = Repository.objects.visible_to(actor_of(request)).select_related("scan")
    if repository := visible.filter(pk=pk).first():
        return repository
    raise NotFound("There is no such repository.")


def _render(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    actor = actor_of(request)
    rights = {"may_manage": actor.can(Right.MANAGE), "may_review": actor.can(Right.REVIEW)}
    return site.render(request, f"admin/repositories/{template}.html", title, **rights, **context)


@site.page("repositories/", "repositories")
def repositories(request: HttpRequest) -> HttpResponse:
    visible = Repository.objects.visible_to(actor_of(request))
    query = request.GET.get("q", "").replace("\0", "").strip()
    found = visible.filter(name__icontains=query).select_related("scan").order_by("name")
    return _render(
        request,
        "list",
        "Repositories",
        page=Paginator(found, 50).get_page(request.GET.get("page")),
        query=query,
        problem=scheduler_health(visible).problem,
    )


@site.page("repositories/connect/", "connect_repository", Right.MANAGE)
def connect(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    form = ConnectForm(actor, request.POST or None)
    if form.is_valid():
        try:
            fields: dict[str, Any] = form.cleaned_data | {
                "branch": form.cleaned_data["branch"] or None
            }
            return redirect("admin:repository", connect_from_page(actor, **fields).pk)
        except UserError as error:
            form.refuse(error)
    return _render(request, "connect", "Connect a repository", form=form)


@site.page("repositories/<int:pk>/", "repository")
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    repository = find(request, pk)
    return _render(
        request,
        "detail",
        repository.name,
        repository=repository,
        interval=_interval_label(repository.scan_interval),
        pending=repository.proposals.filter(status=State.PENDING).count(),
        active=repository.contexts.filter(status=Status.ACTIVE).count(),
        problem=scheduler_health(Repository.objects.filter(pk=pk)).problem,
    )


@site.page("repositories/<int:pk>/settings/", "repository_settings", Right.MANAGE)
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    actor, repository = actor_of(request), find(request, pk)
    form = SettingsForm(actor, repository, request.POST or None)
    if form.is_valid():
        try:
            _save(actor, find(request, pk), form)
            messages.success(request, "Saved.")
            return redirect("admin:repository", pk)
        except UserError as error:
            form.refuse(error)
    title = f"Settings of {repository.name}"
    return _render(request, "settings", title, form=form, repository=repository)


@transaction.atomic
def _save(actor: Actor, repository: Repository, form: SettingsForm) -> None:
    data = form.cleaned_data
    if data["source"] and {"source", "credential"} & set(form.changed_data):
        repository = connect_from_page(
            actor, data["source"], repository, credential=data["credential"]
        )
    # A first credential restricts it, which a box that was left alone must not undo.
    restricted = data["restricted"] if "restricted" in form.changed_data else repository.restricted
    registry.configure_repository(
        actor,
        repository,
        name=data["name"],
        branch=data["branch"],
        interval=form.intervals[data["interval"]],
        members=data["members"] if restricted else None,
    )


@site.page("repositories/<int:pk>/scan/", "scan_repository", Right.REVIEW)
@require_POST
def scan(request: HttpRequest, pk: int) -> HttpResponse:
    request_scan(find(request, pk), full="full" in request.POST)
    return go_back(request)


@site.page("repositories/<int:pk>/disconnect/", "disconnect_repository", Right.MANAGE)
@require_POST
def disconnect(request: HttpRequest, pk: int) -> HttpResponse:
    registry.disconnect_repository(actor_of(request), find(request, pk))
    messages.success(request, "Disconnected. Its contexts are still served.")
    return redirect("admin:repository", pk)


@site.page("repositories/<int:pk>/delete/", "delete_repository", Right.MANAGE)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    repository = find(request, pk)
    if request.POST.get("name", "").strip() != repository.name:
        raise UserError(f"Nothing was deleted. To confirm, type {repository.name}.")
    registry.erase_repository(actor_of(request), repository)
    messages.success(request, f"Deleted {repository.name}.")
    return redirect("admin:repositories")
