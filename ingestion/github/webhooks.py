"""Turn a signed delivery into a request for a scan. Repeating one is harmless."""

import hmac
import json
from typing import Any
from urllib.parse import parse_qs

from django.utils import timezone

from contexts.errors import Forbidden, Invalid
from ingestion.models import GitHubAccount, GitHubRepository
from ingestion.repositories.encryption import decrypt
from ingestion.scan_runs.schedule import request_scan


def receive(account: GitHubAccount, event: str, signature: str, body: bytes) -> int:
    """Returns how many scans it asked for."""
    secret = decrypt(account.encrypted_webhook_secret)
    expected = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
    if not secret or not hmac.compare_digest(expected.encode(), signature.encode(errors="replace")):
        raise Forbidden("The signature does not match the webhook's secret.")
    GitHubAccount.objects.filter(pk=account.pk).update(webhook_seen_at=timezone.now())
    linked = account.repositories.select_related("repository")
    try:
        # A webhook made by hand sends a form unless it is told to send JSON.
        form = body.startswith(b"payload=")
        payload = json.loads(parse_qs(body.decode())["payload"][0] if form else body)
        if event.startswith("installation"):
            concerned = list(linked)
        else:
            about = linked.filter(github_id=payload.get("repository", {}).get("id", 0))
            concerned = [one for one in about if _matters(one, event, payload)]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Invalid("body", f"is not a GitHub {event[:40]} event") from None
    for one in concerned:
        request_scan(one.repository)
    return len(concerned)


def _matters(linked: GitHubRepository, event: str, payload: dict[str, Any]) -> bool:
    match event, payload.get("action"):
        case "push", _:
            branch = linked.repository.branch or payload["repository"]["default_branch"]
            return payload["ref"] == f"refs/heads/{branch}"
        case "pull_request", "closed":
            return bool(payload["pull_request"]["merged"])
        case "pull_request", "opened" | "reopened" | "synchronize":
            return linked.comments_since is not None
        case "issue_comment" | "pull_request_review_comment", "created" | "edited":
            return "/teamlore" in payload["comment"]["body"].lower()
        case ("issues", "closed" | "reopened") | ("repository", _):
            return True
    return False
