"""From an account's stored secret to a client that may read a repository."""

import time
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from ingestion.github.client import Client, GitHubError
from ingestion.models import GitHubAccount
from ingestion.repositories.encryption import decrypt

# An installation's token lasts an hour. It must outlast the step that it is handed to.
_TOKEN_MARGIN = timedelta(minutes=20)
# Kept in memory only, by account and repository.
_tokens: dict[tuple[UUID, str], tuple[str, datetime]] = {}


def repository_client(account: GitHubAccount, full_name: str) -> Client:
    if not account.app_id:
        return Client(account, decrypt(account.encrypted_secret))
    key = account.webhook_id, full_name
    if key not in _tokens or _tokens[key][1] < timezone.now() + _TOKEN_MARGIN:
        # Asked each time, because reinstalling the App gives it another id.
        app = _app_client(account)
        _tokens[key] = _installation_token(app, app.get(f"/repos/{full_name}/installation")["id"])
    return Client(account, _tokens[key][0])


def checked_repository(account: GitHubAccount, full_name: str) -> dict:
    """GitHub's record of the repository, under the name that it has now."""
    try:
        return repository_client(account, full_name).get(f"/repos/{full_name}")
    except GitHubError as error:
        # Reinstalling the App ends its tokens early.
        if not _tokens.pop((account.webhook_id, full_name), None) or error.status != 401:
            raise
    return repository_client(account, full_name).get(f"/repos/{full_name}")


def installation_clients(account: GitHubAccount) -> list[Client]:
    app = _app_client(account)
    active = (i for i in app.pages("/app/installations") if not i.get("suspended_at"))
    return [
        Client(account, _installation_token(app, installation["id"])[0]) for installation in active
    ]


def _app_client(account: GitHubAccount) -> Client:
    import jwt

    # Dated back a minute, in case our clock is ahead of GitHub's.
    now = int(time.time())
    claims = {"iat": now - 60, "exp": now + 8 * 60, "iss": str(account.app_id)}
    return Client(account, jwt.encode(claims, decrypt(account.encrypted_secret), "RS256"))


def _installation_token(app: Client, installation: int) -> tuple[str, datetime]:
    created = app.send("POST", f"/app/installations/{installation}/access_tokens")
    return created["token"], datetime.fromisoformat(created["expires_at"])
