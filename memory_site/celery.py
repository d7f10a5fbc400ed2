"""The Celery app: over Redis for a team, or as two threads inside `serve`."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery, signals
from django.conf import settings
from django.db import close_old_connections

from contexts.errors import UserError
from ingestion.owners.digest import send_due_digests
from ingestion.scan_runs.schedule import record_heartbeat
from memory_site.addresses import site_url

WAKE_SECONDS = 2
DIGEST_CHECK_SECONDS = 600

app = Celery("teamlore", fixups=[], include=["ingestion.tasks"])
# Celery would otherwise import from the current folder, which may be someone's project.
app.loader.import_from_cwd = app.loader.import_module  # type: ignore[method-assign,assignment]
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost/",
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # A lost message loses nothing, so Redis need not track deliveries. When it does, a restart
    # during an acknowledgement leaves the worker's one place taken, and it never reads again.
    broker_transport_options={"ack_emulation": False},
    # Apart from any other Celery project that shares the Redis.
    task_default_queue="teamlore",
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=1,
    # Kept in memory: the rows say what is due, so beat has nothing to remember.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        "scan": {
            "task": "ingestion.tasks.scan_due_repositories",
            "schedule": WAKE_SECONDS,
            "options": {"expires": 10 * WAKE_SECONDS},
        },
        "digests": {
            "task": "memory_site.celery.send_digests",
            "schedule": DIGEST_CHECK_SECONDS,
            "options": {"expires": DIGEST_CHECK_SECONDS},
        },
    },
)


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves the redacting handler in place."""


@app.task
def send_digests() -> None:
    if settings.SENDS_EMAIL:
        close_old_connections()
        send_due_digests(site_url())


def run_as_process(service: Callable[[], None]) -> None:
    if not settings.REDIS_URL:
        raise UserError("Set TEAMLORE_REDIS_URL. Without it, `teamlore serve` runs scans itself.")
    # The first process of a container ignores a signal that has no handler.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    service()


def run_worker() -> None:
    """One scan at a time, in this process. Start more workers for more."""
    alone: dict[str, Any] = {
        "without_gossip": True,
        "without_mingle": True,
        "without_heartbeat": True,
    }
    app.WorkController(pool_cls="solo", concurrency=1, **alone).start()


def run_beat() -> None:
    _beat().start()


@contextmanager
def embedded_scheduler() -> Iterator[None]:
    """Without Redis, run the worker and beat here. A scan cut short by exit resumes next time."""
    if settings.REDIS_URL:
        yield
        return
    record_heartbeat()
    beat = _beat()
    for name, target in (("worker", run_worker), ("beat", beat.start)):
        threading.Thread(target=target, name=name, daemon=True).start()
    try:
        yield
    finally:
        beat.stop()


def _beat() -> Any:
    from celery.beat import Service

    return Service(app, scheduler_cls=app.conf.beat_scheduler)
