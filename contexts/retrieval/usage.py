"""Serve counts. Requests count in memory, and no answer waits for a write."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.utils import timezone

from contexts.retrieval.vectors import save_vectors

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_SAVES = 5
_counts: Counter[int] = Counter()
_lock = threading.Lock()


def count_served(ids: Iterable[int]) -> None:
    with _lock:
        _counts.update(ids)


@contextmanager
def saving_in_background() -> Iterator[None]:
    """While a server runs, and when it ends, save the counts and vectors of its answers."""
    ended = threading.Event()

    def keep_saving() -> None:
        last = False
        while not last:
            last = ended.wait(_SECONDS_BETWEEN_SAVES)
            try:
                save_counts()
                save_vectors()
            except (DatabaseError, InterfaceError) as error:
                logger.warning("Serve counts or vectors could not be saved: %s", error)
            finally:
                connection.close()

    saver = threading.Thread(target=keep_saving, name="serve counts", daemon=True)
    saver.start()
    try:
        yield
    finally:
        ended.set()
        saver.join()


def save_counts() -> None:
    with _lock:
        counts = _counts.copy()
        _counts.clear()
    if not counts:
        return
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            # In order of id, so that two processes cannot deadlock. Erased ones select nothing.
            cursor.executemany(
                "INSERT INTO contexts_usage (context_id, served, last_served_at)"
                " SELECT id, %s, %s FROM contexts_context WHERE id = %s"
                " ON CONFLICT (context_id) DO UPDATE SET last_served_at = excluded.last_served_at,"
                " served = contexts_usage.served + excluded.served",
                [(served, now, pk) for pk, served in sorted(counts.items())],
            )
    except Exception:
        with _lock:
            _counts.update(counts)
        raise
