"""Link GitHub to an organization, by a token or by an App made from a manifest."""

import re
import secrets
from collections.abc import Iterator
from ipaddress import ip_address
from itertools import chain, islice
from typing import Any
from urllib.parse import quote, urlsplit
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from contexts.access import Actor, Right
from contexts.errors import Invalid
from ingestion.github.auth import installation_clients
from ingestion.github.client import Client, is_hosted
from ingestion.models import GitHubAccount
from ingestion.repositories.connect import vet_address
from ingestion.repositories.encryption import can_decrypt, decrypt, encrypt
from ingestion.repositories.identity import parse_address
from ingestion.repositories.registry import disconnect_repository
from ingestion.scan_runs.schedule import request_scan

MAX_LISTED = 5_000
EVENTS = (
    *("push", "repository", "issues", "issue_comment"),
    *("pull_request", "pull_request_review_comment"),
)


def accounts_of(actor: Actor) -> QuerySet[GitHubAccount]:
    actor.require_on(None, Right.MANAGE)
    return GitHubAccount.objects.filter(organization=actor.organization).order_by("pk")


def checked_web_url(host: str) -> str:
    """`github.com`, or an Enterprise host as typed or pasted."""
    host = host.strip() or "github.com"
    address = parse_address(f"{host if '://' in host else f'https://{host}'}/-")
    if address is None or address.scheme != "https":
        raise Invalid("host", "give a host name, such as github.com, reached over HTTPS")
    vet_address(address, field="host")
    return f"https://{address.host}" + ("" if address.port in (None, 443) else f":{address.port}")


def link_token(actor: Actor, host: str, token: str) -> GitHubAccount:
    """Linking the same user again replaces an expired token."""
    accounts, web_url, token = accounts_of(actor), checked_web_url(host), token.strip()
    if not re.fullmatch(r"[\w.-]{1,2000}", token, re.ASCII):
        raise Invalid("token", "that is not a GitHub token")
    login = Client(GitHubAccount(web_url=web_url), token).get("/user")["login"]
    fields = {"encrypted_secret": encrypt(token), "error": "", "limited_until": None}
    with transaction.atomic():
        account, _ = accounts.update_or_create(
            organization=actor.organization,
            web_url=web_url,
            login=login,
            defaults=fields,
            create_defaults=fields | {"encrypted_webhook_secret": encrypt(secrets.token_hex(32))},
        )
        if not can_decrypt(account.encrypted_webhook_secret):
            account.encrypted_webhook_secret = encrypt(secrets.token_hex(32))
            account.save()
        for linked in account.repositories.select_related("repository"):
            request_scan(linked.repository)
        actor.audit("linked", f"GitHub account {account}")
    return account


def registration_url(web_url: str, owner: str, state: str) -> str:
    """Where the browser posts the manifest. `owner` is a GitHub organization, or empty."""
    if not re.fullmatch(r"[\w-]{0,100}", owner := owner.strip().lstrip("@"), re.ASCII):
        raise Invalid("owner", "give the organization's name as it is in its GitHub address")
    prefix = f"/organizations/{owner}" if owner else ""
    return f"{web_url}{prefix}/settings/apps/new?state={state}"


def app_manifest(
    *,
    home_url: str,
    redirect_url: str,
    setup_url: str,
    webhook_url: str,
    may_comment: bool,
    web_url: str = "https://github.com",
) -> dict[str, Any]:
    """Where GitHub cannot reach `webhook_url`, the App sends nothing and scans collect it all."""
    manifest = {
        # App names are unique across GitHub. The person may change it there.
        "name": f"teamlore-{secrets.token_hex(3)}",
        "url": home_url,
        "redirect_url": redirect_url,
        "setup_url": setup_url,
        "setup_on_update": True,
        "public": False,
        "default_permissions": {
            "contents": "read",
            "issues": "read",
            "metadata": "read",
            "pull_requests": "write" if may_comment else "read",
        },
    }
    hooks = {"hook_attributes": {"url": webhook_url}, "default_events": list(EVENTS)}
    return manifest | hooks if can_deliver(web_url, webhook_url) else manifest


def can_deliver(web_url: str, webhook_url: str) -> bool:
    """GitHub refuses a webhook that it cannot reach. An Enterprise Server sees private networks."""
    host = (urlsplit(webhook_url).hostname or "localhost").rstrip(".")
    try:
        address = ip_address(host)
        local, private = address.is_loopback or address.is_unspecified, not address.is_global
    except ValueError:
        local = host.rpartition(".")[2] == "localhost"
        private = "." not in host or host.endswith((".local", ".internal"))
    return not (local or (private and is_hosted(web_url)))


def link_app(actor: Actor, web_url: str, code: str, webhook_id: UUID) -> GitHubAccount:
    """Exchange the one-time code that GitHub sent the browser back with."""
    accounts = accounts_of(actor)
    route = f"/app-manifests/{quote(code, safe='')}/conversions"
    app = Client(GitHubAccount(web_url=web_url)).send("POST", route)
    with transaction.atomic():
        account, _ = accounts.update_or_create(
            organization=actor.organization,
            web_url=web_url,
            login=f"{app['slug']}[bot]",
            defaults={
                "app_id": app["id"],
                "app_url": app["html_url"] if app["html_url"].startswith(web_url) else web_url,
                "encrypted_secret": encrypt(app["pem"]),
                "encrypted_webhook_secret": encrypt(app.get("webhook_secret") or ""),
                "webhook_id": webhook_id,
                "error": "",
            },
        )
        actor.audit("linked", f"GitHub App {account}")
    return account


@transaction.atomic
def unlink_account(actor: Actor, account: GitHubAccount) -> None:
    """Its repositories are disconnected, and keep their knowledge."""
    actor.require_on(None, Right.MANAGE)
    for linked in account.repositories.select_related("repository"):
        disconnect_repository(actor, linked.repository)
    actor.audit("unlinked", f"GitHub account {account}")
    account.delete()


def readable_repositories(account: GitHubAccount) -> list[dict[str, Any]]:
    found: Iterator[dict[str, Any]]
    if account.app_id:
        found = chain.from_iterable(
            client.pages("/installation/repositories", within="repositories")
            for client in installation_clients(account)
        )
    else:
        found = Client(account, decrypt(account.encrypted_secret)).pages(
            "/user/repos", sort="pushed"
        )
    shown = ("id", "full_name", "private", "archived")
    listed = [{key: item.get(key) for key in shown} for item in islice(found, MAX_LISTED)]
    return sorted(listed, key=lambda item: str(item["full_name"]).lower())
