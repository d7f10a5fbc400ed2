"""Connect repositories, watch their scans, and change, disconnect or delete them."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from contexts.access import Actor, Right
from contexts.errors import UserError
from contexts.models import Repository, Status
from ingestion.repositories import registry
from ingestion.repositories.connect import connect_from_page
from ingestion.scan_runs.schedule import request_scan, scheduler_health
from memory_site.actors import actor_of
from memory_site.admin.base import find_repository
from memory_site.admin.repository_forms import ConnectForm, SettingsForm, interval_label
from memory_site.admin.site import go_back, site
from memory_site.admin.stale import locked_while_posting, require_shown
from proposals.models import State

site.link("Code", 0, "Repositories", "folder_data", "repositories")


def _render(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    return site.render(request, f"admin/repositories/{template}.html", title, **context)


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
        data = form.cleaned_data
        try:
            repository = connect_from_page(
                actor,
                data["source"],
                name=data["name"],
                branch=data["branch"] or None,
                credential=data["credential"],
            )
            return redirect("admin:repository", repository.pk)
        except UserError as error:
            form.refuse(error)
    form.ask_for_credential_again()
    return _render(request, "connect", "Connect a repository", form=form)


@site.page("repositories/<int:pk>/", "repository")
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    repository = find_repository(request, pk)
    return _render(
        request,
        "detail",
        repository.name,
        repository=repository,
        interval=interval_label(repository.scan_interval),
        members=repository.members.select_related("user").order_by("user__email"),
        pending=repository.proposals.filter(status=State.PENDING).count(),
        active=repository.contexts.filter(status=Status.ACTIVE).count(),
        problem=scheduler_health(Repository.objects.filter(pk=pk)).problem,
    )


@site.page("repositories/<int:pk>/settings/", "repository_settings", Right.MANAGE)
@locked_while_posting
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    actor, repository = actor_of(request), find_repository(request, pk)
    form = SettingsForm(actor, repository, request.POST or None)
    if form.is_valid():
        try:
            _save(actor, find_repository(request, pk), form)
            messages.success(request, "Saved.")
            return redirect("admin:repository", pk)
        except UserError as error:
            form.refuse(error)
    form.ask_for_credential_again()
    title = f"Settings of {repository.name}"
    return _render(request, "settings", title, form=form, repository=repository)


@transaction.atomic
def _save(actor: Actor, repository: Repository, form: SettingsForm) -> None:
    data = form.cleaned_data
    if form.reconnects:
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
    request_scan(find_repository(request, pk), full="full" in request.POST)
    return go_back(request)


@site.page("repositories/<int:pk>/disconnect/", "disconnect_repository", Right.MANAGE)
@require_POST
def disconnect(request: HttpRequest, pk: int) -> HttpResponse:
    repository = find_repository(request, pk)
    require_shown(request, repository.source, "Its address")
    registry.disconnect_repository(actor_of(request), repository)
    messages.success(request, "Disconnected. Its contexts are still served.")
    return redirect("admin:repository", pk)


@site.page("repositories/<int:pk>/delete/", "delete_repository", Right.MANAGE)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    repository = find_repository(request, pk)
    if request.POST.get("name", "").strip() != repository.name:
        raise UserError(f"Nothing was deleted. To confirm, type {repository.name}.")
    registry.erase_repository(actor_of(request), repository)
    messages.success(request, f"Deleted {repository.name}.")
    return redirect("admin:repositories")
