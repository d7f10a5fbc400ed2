"""Run the web server in this process."""

import errno
import gc
import socket

import uvicorn

from contexts.errors import UserError
from memory_site.addresses import remember_address


def listen(host: str, port: int) -> socket.socket:
    """Take the port now, so that a busy one is reported before any slow work."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UserError(f"Port {port} is in use. Choose another with --port.") from None
        raise UserError(f"Cannot listen on {host}:{port}: {error}") from None
    # Accepted sockets inherit this; without it each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    shown = f"[{shown}]" if ":" in shown else shown
    remember_address(f"http://{shown}:{listener.getsockname()[1]}")
    return listener


def serve(listener: socket.socket) -> None:
    from memory_site.asgi import application
    from memory_site.celery import embedded_scheduler

    # At the default of 700, filling the caches sets off full collections that stall every request.
    gc.set_threshold(20_000)
    config = uvicorn.Config(
        application, log_config=None, server_header=False, timeout_graceful_shutdown=5
    )
    with embedded_scheduler():
        uvicorn.Server(config).run([listener])
