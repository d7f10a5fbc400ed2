"""Celery tasks. A message only wakes a worker: what there is to do is in rows."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from celery import shared_task
from django.db import Error, close_old_connections, connection

from ingestion.scan_runs.schedule import HEARTBEAT_INTERVAL, record_heartbeat
from ingestion.scanning.scanner import run_due_scans


@shared_task
def scan_due_repositories() -> None:
    close_old_connections()
    with _beating():
        run_due_scans()


@contextmanager
def _beating() -> Iterator[None]:
    """A worker in a long scan takes no messages, but is not dead."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_INTERVAL.total_seconds()):
            with suppress(Error):
                record_heartbeat()
            connection.close()

    record_heartbeat()
    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        finished.set()
