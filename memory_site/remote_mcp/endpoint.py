"""The ASGI application at /mcp: check where a request is from and who sent it, then serve it."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from anyio import to_thread
from django.conf import settings
from django.db import DatabaseError, InterfaceError, close_old_connections
from django.http.request import split_domain_port, validate_host
from mcp.server import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from contexts.access import Actor
from contexts.tokens import PREFIX, token_actor
from ingestion.repositories.locate import locate_remote_checkout
from mcp_bridge.server import build_server
from mcp_bridge.tools import Caller
from memory_site.actors import bearer_token
from memory_site.api.base import DATABASE_DOWN
from memory_site.remote_mcp.grants import oauth_actor

logger = logging.getLogger(__name__)

_MAX_REMOTES = 5


class McpEndpoint:
    def __init__(self) -> None:
        self._manager = StreamableHTTPSessionManager(
            build_server(_caller), json_response=True, stateless=True
        )

    @asynccontextmanager
    async def lifespan(self, application: object) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = settings.WEB_THREADS
        async with self._manager.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await _authenticate_request(Request(scope))
        await (refusal or self._manager.handle_request)(scope, receive, send)


async def _authenticate_request(request: Request) -> Response | None:
    """Set `request.state.actor`, or return the response that refuses the request."""
    host = request.headers.get("Host", "")
    if not _is_ours(host):
        return _refuse(421, "This host name is not served. Set TEAMLORE_PUBLIC_URL.")
    if "Origin" in request.headers and not _is_ours(request.headers["Origin"].partition("://")[2]):
        return _refuse(403, "Pages of other sites may not call this server.")
    origin = settings.PUBLIC_URL if settings.HTTPS else f"{request.scope['scheme']}://{host}"
    metadata = f'resource_metadata="{origin}/.well-known/oauth-protected-resource/mcp"'
    if not (secret := bearer_token(request.headers.get("Authorization", ""))):
        return _refuse(401, "Send a bearer token, or sign in with OAuth.", metadata)
    try:
        request.state.actor = await to_thread.run_sync(_authenticate, secret, origin)
    except (DatabaseError, InterfaceError) as error:
        logger.error("The database did not answer: %s", error)
        return _refuse(503, DATABASE_DOWN)
    if request.state.actor is None:
        challenge = f'error="invalid_token", {metadata}'
        return _refuse(401, "The token is mistyped, expired or revoked.", challenge)
    return None


def _is_ours(host: str) -> bool:
    domain, _ = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def _refuse(status: int, detail: str, challenge: str = "") -> Response:
    headers = {"WWW-Authenticate": f"Bearer {challenge}"} if challenge else None
    return JSONResponse({"detail": detail}, status, headers)


def _authenticate(secret: str, origin: str) -> Actor | None:
    try:
        return token_actor(secret) if secret.startswith(PREFIX) else oauth_actor(secret, origin)
    finally:
        close_old_connections()


def _caller(call: ServerRequestContext[Any, Any]) -> Caller:
    request = call.request
    assert isinstance(request, Request)
    actor, asked = request.state.actor, request.query_params
    remotes, checkout = asked.getlist("remote")[:_MAX_REMOTES], asked.get("checkout", "")
    # A relay describes its checkout. If that is not connected, the tool says so under this name.
    name = asked.get("repo") or next(iter(remotes), checkout)
    if (remotes[1:] or checkout) and (found := locate_remote_checkout(actor, remotes, checkout)):
        name = found.name
    found_there = (entry.partition(":") for entry in asked.getlist("also"))
    also = {int(pk): label for pk, _, label in found_there if pk.isdecimal() and len(pk) < 19}
    as_of, looked_up = actor.organization.sequence, "looked_up" in asked
    return Caller(actor, repo=name or None, as_of=as_of, also=also, looked_up_quotes=looked_up)
