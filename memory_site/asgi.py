"""The ASGI application. Django must be set up first, as `teamlore serve` does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from contexts.retrieval import saving_in_background
from memory_site.remote_mcp.endpoint import McpEndpoint

# GitHub's own limit for a delivery.
_WEBHOOK_BYTES = 25 * 2**20

_handler = WSGIHandler()


def _django(environ: Any, start_response: Any) -> Any:
    environ["SCRIPT_NAME"] = ""  # a2wsgi would take it from the surrounding shell.
    if "CONTENT_LENGTH" not in environ and "HTTP_TRANSFER_ENCODING" in environ:
        # Django would read a chunked body as empty, and so approve without the edits in it.
        environ["CONTENT_LENGTH"] = str(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    return _handler(environ, start_response)


@asynccontextmanager
async def _running(application: object) -> AsyncIterator[None]:
    with saving_in_background():
        async with _mcp.lifespan(application):
            yield


_mcp = McpEndpoint()
_lifespan = Router(lifespan=_running)
# Threads that last keep their database connections. Django's ASGI handler starts one a request.
_pool: Any = WSGIMiddleware(_django, workers=settings.WEB_THREADS)
# A body is read whole first, so a slow client holds no thread.
_site = RequestBodyLimitMiddleware(_pool, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
_webhooks = RequestBodyLimitMiddleware(_pool, _WEBHOOK_BYTES)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] != "http":
        await _lifespan(scope, receive, send)
    elif scope["path"] in ("/mcp", "/mcp/"):
        await _mcp(scope, receive, send)
    else:
        # WSGI would read X_Forwarded_For, which no proxy replaces, as X-Forwarded-For.
        scope["headers"] = [header for header in scope["headers"] if b"_" not in header[0]]
        await (_webhooks if scope["path"].startswith("/webhooks/") else _site)(scope, receive, send)
