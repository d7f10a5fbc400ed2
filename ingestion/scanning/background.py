"""Scheduled scans for a laptop on which no server runs."""

import logging
import subprocess
import sys
import threading
import time

from django.conf import settings
from django.db import connection

from ingestion.checks.due import due_for_trials
from ingestion.scan_runs.schedule import due_repositories

logger = logging.getLogger(__name__)

# The agent's first calls come first.
FIRST_CHECK_SECONDS = 5
CHECK_SECONDS = 60


def keep_scanning() -> None:
    """Return at once, and start due scans for as long as this process lives."""
    if settings.EMBEDDED and settings.BACKGROUND_SCANS:
        threading.Thread(target=_watch, name="scans", daemon=True).start()


def _watch() -> None:
    time.sleep(FIRST_CHECK_SECONDS)
    while True:
        try:
            if due_repositories().exists() or due_for_trials():
                _scan_apart()
        except Exception:
            logger.exception("Due scans could not be started")
        finally:
            connection.close()
        time.sleep(CHECK_SECONDS)


def _scan_apart() -> None:
    """In a process of its own, so that the scan's memory and CPU time slow no answer."""
    subprocess.run(
        [sys.executable, "-P", "-c", "from memory_site.cli import main; main()", "scan", "--due"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
