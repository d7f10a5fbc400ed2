"""A client for a team server. Hooks use it on every file read, so it imports next to nothing."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

from contexts.errors import UserError
from mcp_bridge.hooks.channel import variable

if TYPE_CHECKING:
    from urllib.request import OpenerDirector

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class ServerError(UserError):
    """The server refused (`status` says how) or could not be reached (`status` is None)."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class TeamServer:
    def __init__(self, url: str, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError("The token has spaces or characters that no token has. Copy it again.")
        self.url = base_url(url)
        self.token = token

    def whoami(self, timeout: float = 10) -> dict[str, Any]:
        """Check the token. Gives `user`, `organization`, `role`, `right`, `repo` and more."""
        return self.api("GET", "me", timeout=timeout)

    def repository(self, name: str) -> dict[str, Any]:
        """The connected repository with this name or remote."""
        return self.api("GET", "repos", query={"name": name})["results"][0]

    def first_repository(self, names: Sequence[str]) -> dict[str, Any]:
        """The first of a checkout's remotes that is connected."""
        if not names:
            raise UserError("This checkout has no remote. Name its repository with --repo.")
        for name in names[:-1]:
            try:
                return self.repository(name)
            except ServerError as error:
                if error.status != 404:
                    raise
        return self.repository(names[-1])

    def pages(self, route: str, query: Mapping[str, Any] | None = None) -> Iterator[Any]:
        """Every row of a list."""
        for page in count(1):
            reply = self.api("GET", route, query={**(query or {}), "page": page, "page_size": 1000})
            yield from reply["results"]
            if not reply["next"]:
                return

    def api(
        self,
        method: str,
        route: str,
        body: object = None,
        *,
        query: Mapping[str, Any] | None = None,
        timeout: float = 30,
    ) -> Any:
        """The JSON of a route under /api/memory/. Lists in `query` repeat the key."""
        given = {name: value for name, value in (query or {}).items() if value is not None}
        path = f"/api/memory/{route}?{urlencode(given, doseq=True)}".removesuffix("?")
        status, reply = self.send(method, path, body, timeout=timeout)
        if status >= 300:
            raise self.refusal(status, reply)
        return reply

    def send(
        self,
        method: str,
        path: str,
        body: object,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> tuple[int, Any]:
        """The status and JSON of one exchange, whatever the status."""
        from http.client import HTTPException
        from urllib.request import Request

        ours = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "teamlore",
        }
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.url + path, data, ours | dict(headers or {}), method=method)
        try:
            with self._opener.open(request, timeout=timeout) as response:
                status, text = response.status, response.read()
        except (OSError, HTTPException, UnicodeError) as error:
            reason = getattr(error, "reason", error)
            raise ServerError(
                f"The teamlore server at {self.url} cannot be reached ({reason}). "
                "Check the URL and your network, then try again."
            ) from None
        try:
            return status, json.loads(text) if status not in (202, 204) else None
        except ValueError:
            raise self.refusal(status, None) from None

    def refusal(self, status: int, reply: object) -> ServerError:
        if status == 401:
            message = (
                f"The teamlore server at {self.url} refused the token: it is mistyped, expired "
                f"or revoked. Make a new one at {self.url}/admin/settings/"
            )
        elif isinstance(reply, dict) and reply:
            problems = (f"{k}: {v[0]}" for k, v in reply.items() if v and isinstance(v, list))
            message = str(reply.get("detail") or "; ".join(problems) or reply)
        elif status == 413:
            message = f"The request is too large for the teamlore server at {self.url}."
        elif status >= 500:
            message = f"The teamlore server at {self.url} is not working (HTTP {status})."
        else:
            message = f"{self.url} did not answer as teamlore does (HTTP {status}). Check the URL."
        return ServerError(message, status)

    @cached_property
    def _opener(self) -> "OpenerDirector":
        from urllib import request

        # It has no handler for redirects, which could carry the token to another host.
        opener = request.OpenerDirector()
        address = urlsplit(self.url)
        if address.hostname not in _LOOPBACK:
            opener.add_handler(request.ProxyHandler())
        if address.scheme == "https":
            import ssl

            opener.add_handler(request.HTTPSHandler(context=ssl.create_default_context()))
        opener.add_handler(request.HTTPHandler())
        return opener


def base_url(url: str) -> str:
    """The server's own address, from any of its URLs that someone may paste."""
    try:
        address = urlsplit(url.strip())
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in address.netloc:
        raise UserError("The server's URL must look like https://lore.example.com, with no login.")
    path = re.sub(r"/(mcp|api/memory|admin)(/.*)?$", "", address.path).rstrip("/")
    return f"{address.scheme}://{address.netloc.lower()}{path}"


def find_server(url: str | None = None, token: str | None = None) -> TeamServer | None:
    """The server that an argument or TEAMLORE_URL names, or None for a local installation.

    The token is the argument, else TEAMLORE_TOKEN, else the one stored for exactly that server.
    """
    if not (url := url or named_url()):
        return None
    url = base_url(url)
    if token := token or variable("TEAMLORE_TOKEN") or stored_tokens().get(url):
        return TeamServer(url, token.strip())
    raise UserError(
        f"There is no token for {url}. Make one at {url}/admin/settings/ and set "
        f"TEAMLORE_TOKEN, or run: teamlore setup --url {url} --token TOKEN"
    )


def named_url() -> str:
    return variable("TEAMLORE_URL")


def tokens_file() -> Path:
    from platformdirs import user_config_path

    return user_config_path("teamlore", appauthor=False) / "servers.json"


def stored_tokens() -> dict[str, str]:
    """Each server's URL with the token that was stored for it."""
    file = tokens_file()
    try:
        tokens = json.loads(file.read_text(encoding="utf-8-sig").strip() or "{}")
        return {base_url(url): token.strip() for url, token in tokens.items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError, UserError):
        raise UserError(
            f"{file} is not a JSON object of URLs and tokens. Mend or delete it."
        ) from None


def store_token(url: str, token: str | None) -> None:
    """Keep a token for one server where only this user can read it. None forgets it."""
    from tempfile import NamedTemporaryFile

    tokens = {u: t for u, t in (stored_tokens() | {base_url(url): token}).items() if t}
    file = tokens_file()
    if not tokens:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file has mode 0600 from its first moment.
    with NamedTemporaryFile("w", dir=file.parent, delete=False, encoding="utf-8") as draft:
        json.dump(tokens, draft, indent=2)
    Path(draft.name).replace(file)
