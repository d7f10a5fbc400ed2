"""GitHub's REST API: paging, rate limits, and errors that say what to do."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx
from django.utils import timezone

from contexts.errors import RateLimited, UserError
from ingestion.models import GitHubAccount

PAGE_SIZE = 100
# An owner and a name that are safe to put into a route.
FULL_NAME = re.compile(r"[\w-]{1,100}/(?!\.\.?$)[\w.-]{1,100}", re.ASCII)
_MAX_REDIRECTS = 3
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "User-Agent": "teamlore",
    "X-GitHub-Api-Version": "2022-11-28",
}


class GitHubError(UserError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def absent(self) -> bool:
        """GitHub answers alike for what is deleted and what is hidden from us."""
        return self.status in (404, 410)


def is_hosted(web_url: str) -> bool:
    """Whether GitHub runs it, unlike an Enterprise Server."""
    host = urlsplit(web_url).netloc
    return host == "github.com" or host.endswith(".ghe.com")


def api_url(web_url: str) -> str:
    return f"https://api.{urlsplit(web_url).netloc}" if is_hosted(web_url) else f"{web_url}/api/v3"


def format_time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


@cache
def _http() -> httpx.Client:
    return httpx.Client(headers=_HEADERS, timeout=30)


class Client:
    """Records a rate limit or a refused credential on the account's row."""

    def __init__(self, account: GitHubAccount, token: str = "") -> None:
        self.account, self.token = account, token
        self._api = api_url(account.web_url)

    def get(self, route: str, **query: Any) -> Any:
        return self._json(self._request("GET", self._url(route, query)))

    def send(self, method: str, route: str, body: object = None) -> Any:
        return self._json(self._request(method, self._url(route, {}), body))

    def pages(self, route: str, *, within: str = "", **query: Any) -> Iterator[Any]:
        """Every item, a page at a time as they are used. `within` names a wrapped list."""
        url: httpx.URL | None = self._url(route, query | {"per_page": PAGE_SIZE})
        while url:
            response = self._request("GET", url)
            page = self._json(response)
            yield from page[within] if within else page
            following = response.links.get("next")
            url = url.join(following["url"]) if following else None

    def pages_if_enabled(self, route: str, **query: Any) -> Iterator[Any]:
        """As `pages`, for pull requests or issues, which a repository can turn off."""
        try:
            yield from self.pages(route, **query)
        except GitHubError as error:
            if not error.absent:
                raise

    def _url(self, route: str, query: dict[str, Any]) -> httpx.URL:
        return httpx.URL(self._api + route, params=query or None)

    def _request(self, method: str, url: httpx.URL, body: object = None) -> httpx.Response:
        if self.account.is_limited and (until := self.account.limited_until):
            raise _limited(until)
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        for _ in range(_MAX_REDIRECTS):
            if not str(url).startswith(f"{self._api}/"):
                raise GitHubError(f"{self.account.host} pointed outside its API; not followed.")
            try:
                response = _http().request(method, url, json=body, headers=headers)
            except httpx.HTTPError as error:
                raise GitHubError(f"{self.account.host} cannot be reached: {error}") from None
            if not response.has_redirect_location:
                break
            url = url.join(response.headers["Location"])
        if not response.is_success:
            raise self._refusal(response)
        if self.account.error:
            self._update_account(error="")
        return response

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json() if response.status_code != 204 else None
        except ValueError:
            raise GitHubError(f"{self.account.host} did not answer as GitHub does.") from None

    def _refusal(self, response: httpx.Response) -> UserError:
        status = response.status_code
        if until := _limit_ends(response):
            self._update_account(limited_until=until)
            return _limited(until)
        if status == 401:
            secret = "App's key" if self.account.app_id else "token"
            message = f"GitHub refused the {secret}: it has expired or was revoked. Link it again."
            self._update_account(error=message)
            return GitHubError(message, status)
        try:
            reason = str(response.json()["message"])[:200]
        except (ValueError, KeyError, TypeError):
            reason = response.reason_phrase
        return GitHubError(f"GitHub answered {status}: {reason}", status)

    def _update_account(self, **fields: Any) -> None:
        vars(self.account).update(fields)
        GitHubAccount.objects.filter(pk=self.account.pk).update(**fields)


def _limit_ends(response: httpx.Response) -> datetime | None:
    if response.status_code not in (403, 429):
        return None
    headers, now = response.headers, timezone.now()
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return now + timedelta(seconds=min(int(seconds), 86_400))
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return datetime.fromtimestamp(min(int(reset), now.timestamp() + 86_400), UTC)
    # Without those headers, a 403 may also be a missing permission.
    limited = response.status_code == 429 or "rate limit" in response.text.lower()
    return now + timedelta(minutes=1) if limited else None


def _limited(until: datetime) -> RateLimited:
    return RateLimited(f"GitHub's rate limit is used up until {until.astimezone(UTC):%H:%M} UTC.")
