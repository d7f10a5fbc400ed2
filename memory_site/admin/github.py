"""Link GitHub, and pick repositories from it."""

import json
import secrets
import uuid
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from contexts.access import Right
from contexts.errors import UserError
from ingestion.github import accounts
from ingestion.github.repositories import connect_picked, set_commenting
from ingestion.models import GitHubAccount
from ingestion.repositories.encryption import decrypt
from memory_site.actors import actor_of
from memory_site.admin.base import numbers
from memory_site.admin.site import site
from memory_site.admin.stale import require_shown

site.link("Code", 90, "GitHub", "link", "github", Right.MANAGE)

_REGISTRATION = "github_registration"
# Each is checked with GitHub before the page answers.
MAX_PICKED = 100


def _account(request: HttpRequest, pk: int) -> GitHubAccount:
    return get_object_or_404(accounts.accounts_of(actor_of(request)), pk=pk)


def _absolute(request: HttpRequest, url_name: str) -> str:
    path = reverse(url_name)
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def _webhook_url(webhook_id: uuid.UUID) -> str:
    """Empty without a public address."""
    return settings.PUBLIC_URL and settings.PUBLIC_URL + reverse(
        "github_webhook", args=[webhook_id]
    )


@site.page("github/", "github", Right.MANAGE)
def overview(request: HttpRequest, **refused: Any) -> HttpResponse:
    linked = accounts.accounts_of(actor_of(request)).prefetch_related("repositories__repository")
    return site.render(
        request,
        "admin/github/overview.html",
        "GitHub",
        accounts=[(account, _commenting(account)) for account in linked],
        public=accounts.can_deliver("https://github.com", settings.PUBLIC_URL),
        **refused,
    )


def _commenting(account: GitHubAccount) -> list[int]:
    return sorted(each.repository_id for each in account.repositories.all() if each.comments_since)


@site.page("github/token/", "github_token", Right.MANAGE)
@require_POST
@sensitive_post_parameters("token")
def link_token(request: HttpRequest) -> HttpResponse:
    host, token = request.POST.get("host", ""), request.POST.get("token", "")
    try:
        return redirect("admin:github_pick", accounts.link_token(actor_of(request), host, token).pk)
    except UserError as error:
        # With the host still in its box: a retry must not send an Enterprise token to github.com.
        return overview(request, token_problem=error, token_host=host)


@site.page("github/app/", "github_app", Right.MANAGE)
@require_POST
def start_app(request: HttpRequest) -> HttpResponse:
    state, webhook_id = secrets.token_urlsafe(32), uuid.uuid4()
    try:
        web_url = accounts.checked_web_url(request.POST.get("host", ""))
        action = accounts.registration_url(web_url, request.POST.get("owner", ""), state)
    except UserError as error:
        return overview(request, app_problem=error, app=request.POST)
    manifest = accounts.app_manifest(
        home_url=_absolute(request, "admin:index"),
        redirect_url=_absolute(request, "admin:github_app_created"),
        setup_url=_absolute(request, "admin:github_app_installed"),
        webhook_url=_webhook_url(webhook_id),
        may_comment="comments" in request.POST,
        web_url=web_url,
    )
    request.session[_REGISTRATION] = {
        "state": state,
        "web_url": web_url,
        "webhook_id": str(webhook_id),
        "organization": actor_of(request).organization.pk,
    }
    return site.render(
        request,
        "admin/github/register.html",
        "Create the GitHub App",
        action=action,
        manifest=json.dumps(manifest),
        permissions=manifest["default_permissions"],
    )


@site.page("github/app/created/", "github_app_created", Right.MANAGE)
def app_created(request: HttpRequest) -> HttpResponse:
    actor, begun = actor_of(request), request.session.get(_REGISTRATION, {})
    # Without this, a link from a stranger could attach their App to this organization.
    state = request.GET.get("state", "").encode()
    ours = begun.get("organization") == actor.organization.pk
    if not (ours and secrets.compare_digest(begun["state"].encode(), state)):
        raise UserError("That App was not begun here. Start again from the GitHub page.")
    code, webhook_id = request.GET.get("code", ""), uuid.UUID(begun["webhook_id"])
    account = accounts.link_app(actor, begun["web_url"], code, webhook_id)
    del request.session[_REGISTRATION]
    return redirect(f"{account.app_url}/installations/new")


@site.page("github/app/installed/", "github_app_installed", Right.MANAGE)
def app_installed(request: HttpRequest) -> HttpResponse:
    """GitHub's `installation_id` proves nothing, so it is not used: the App lists its own."""
    apps = accounts.accounts_of(actor_of(request)).exclude(app_id=None)
    newest = apps.last()
    return redirect("admin:github_pick", newest.pk) if newest else redirect("admin:github")


@site.page("github/<int:pk>/", "github_pick", Right.MANAGE)
def pick(request: HttpRequest, pk: int) -> HttpResponse:
    actor, account = actor_of(request), _account(request, pk)
    if request.method == "POST":
        if not 0 < len(picked := request.POST.getlist("repository")) <= MAX_PICKED:
            raise UserError(f"Tick between 1 and {MAX_PICKED} repositories.")
        connected = []
        for full_name in picked:
            try:
                connected.append(connect_picked(actor, account, full_name))
            except UserError as error:
                messages.error(request, f"{full_name[:200]}: {error}")
        if len(connected) == 1:
            return redirect("admin:repository", connected[0].pk)
        return redirect("admin:repositories")
    try:
        listed = accounts.readable_repositories(account)
    except UserError as error:
        messages.error(request, str(error))
        return redirect("admin:github")
    return site.render(
        request,
        "admin/github/pick.html",
        "Pick repositories",
        account=account,
        listed=listed,
        cut=len(listed) == accounts.MAX_LISTED,
        connected=set(account.repositories.values_list("github_id", flat=True)),
    )


@site.page("github/<int:pk>/comments/", "github_comments", Right.MANAGE)
@require_POST
def comments(request: HttpRequest, pk: int) -> HttpResponse:
    account, wanted = _account(request, pk), numbers(request.POST.getlist("repository"))
    require_shown(request, _commenting(account), "The choice of repositories")
    for linked in account.repositories.select_related("repository"):
        set_commenting(actor_of(request), linked, linked.repository_id in wanted)
    messages.success(request, "Saved.")
    return redirect("admin:github")


@site.page("github/<int:pk>/webhook/", "github_webhook", Right.MANAGE)
def webhook(request: HttpRequest, pk: int) -> HttpResponse:
    """What to enter on GitHub for a token. An App's webhook was set up with it."""
    account = get_object_or_404(accounts.accounts_of(actor_of(request)), pk=pk, app_id=None)
    url = _webhook_url(account.webhook_id)
    return site.render(
        request,
        "admin/github/webhook.html",
        "Add a webhook",
        url=accounts.can_deliver(account.web_url, url) and url,
        secret=decrypt(account.encrypted_webhook_secret),
        events=accounts.EVENTS,
    )


@site.page("github/<int:pk>/unlink/", "github_unlink", Right.MANAGE)
@require_POST
def unlink(request: HttpRequest, pk: int) -> HttpResponse:
    accounts.unlink_account(actor_of(request), _account(request, pk))
    messages.success(request, "Unlinked. Revoke the token or delete the App on GitHub too.")
    return redirect("admin:github")
