"""Serve counts. Requests count in memory, and no answer waits for a write."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.utils import timezone

from contexts.retrieval.vectors import save_vectors

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_SAVES = 5
_BATCH = 400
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
    rows = sorted(counts.items())
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            # In order of id, so that two processes cannot deadlock. Erased ones select nothing.
            for start in range(0, len(rows), _BATCH):
                batch = rows[start : start + _BATCH]
                cursor.execute(
                    "INSERT INTO contexts_usage (context_id, served, last_served_at)"
                    f" SELECT id, column2, %s FROM (VALUES {', '.join(['(%s, %s)'] * len(batch))})"
                    " AS counted, contexts_context WHERE id = column1 ORDER BY id"
                    " ON CONFLICT (context_id) DO UPDATE"
                    " SET last_served_at = excluded.last_served_at,"
                    " served = contexts_usage.served + excluded.served",
                    [now, *chain.from_iterable(batch)],
                )
    except Exception:
        with _lock:
            _counts.update(counts)
        raise
