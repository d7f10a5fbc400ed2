"""The words and vectors of one index's contexts, of any status, kept current row by row."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from contexts.embedding.model import Model
from contexts.models import Context, Freshness, Status
from contexts.retrieval.vectors import TEXT_FIELDS, make_row, save_later, text_to_embed
from contexts.retrieval.word_index import WordIndex
from contexts.scope_keys import digest
from contexts.words import terms

_SLOT = np.dtype(
    [("id", "i8"), ("alive", "?"), ("active", "?"), ("gone", "?"), ("embedded", "?")], align=True
)
_FIELDS = ("pk", "status", "freshness", "scope_tags", *TEXT_FIELDS)
_VECTOR_FIELDS = ("vector__model", "vector__digest", "vector__data")
# Past this many changes, reading everything again is no slower.
_MOST_CHANGES = 900
# More than these could not be embedded before any deadline, so no answer waits for them.
_MOST_AWAITED = 600


@dataclass(frozen=True)
class Signals:
    """Parallel arrays with an entry for each slot. A changed context's old slot is not `alive`."""

    slots: np.ndarray
    words: np.ndarray
    words_matched: np.ndarray
    # Cosine similarity; None without a model.
    meaning: np.ndarray | None


class TextIndex:
    def __init__(self, rows: QuerySet[Context], take_changes: Callable[[], set[int]]) -> None:
        self._rows, self._take_changes = rows, take_changes
        self._lock = threading.Lock()
        self._first_build = threading.Lock()
        self._backlog_worker: threading.Thread | None = None
        self._loaded = False
        # Whether it has been read once, after which an update reads only changes.
        self.is_built = False
        self._reset(None)

    def _reset(self, model: Model | None) -> None:
        self._model = model
        self._words = WordIndex()
        self._count = 0
        self._slots = np.zeros(0, _SLOT)
        self._vectors = np.zeros((0, model.dimensions if model else 0), np.float32)
        self._slot_of: dict[int, int] = {}
        # The text of each context that has no vector yet, newest last.
        self._waiting: dict[int, str] = {}

    def update(self, model: Model | None, deadline: float) -> int:
        """Take in changes, and embed until `deadline`. Returns how many are left for later."""
        with self._lock:
            self._read_changes(model or self._model)
        if not model or not self._waiting:
            return 0
        behind = self._working_behind or len(self._waiting) > _MOST_AWAITED
        # The newest comes first, so even behind a backlog an approval is found at once.
        while self._embed_newest() and not behind and time.monotonic() < deadline:
            pass
        with self._lock:
            if self._waiting and not self._working_behind:
                # No daemon: one that is inside the model when Python exits aborts the process.
                self._backlog_worker = threading.Thread(target=self._embed_backlog, daemon=False)
                self._backlog_worker.start()
            return len(self._waiting)

    def build_in_background(self, model: Model | None) -> None:
        def build() -> None:
            with closing(connection):
                self.update(model, deadline=0)

        if self._first_build.acquire(blocking=False):
            threading.Thread(target=build, daemon=False).start()

    @property
    def is_mostly_embedded(self) -> bool:
        return self.is_built and 10 * len(self._waiting) <= self._count

    @property
    def _working_behind(self) -> bool:
        return self._backlog_worker is not None and self._backlog_worker.is_alive()

    def signals(self, words: list[str], vector: np.ndarray | None) -> Signals:
        with self._lock:
            slots, vectors = self._slots[: self._count].copy(), self._vectors[: self._count]
            scores, matched = self._words.score(words, slots["alive"])
        # Unlike `@`, this stays on one core, and wakes no threads that then spin.
        meaning = None if vector is None else np.vecdot(vectors, vector)
        return Signals(slots, scores, matched, meaning)

    def _read_changes(self, model: Model | None) -> None:
        changed = self._take_changes()
        dead = self._count - len(self._slot_of)
        too_many = len(changed) > _MOST_CHANGES or dead > _MOST_CHANGES + len(self._slot_of)
        afresh = not self._loaded or model is not self._model or too_many
        if not afresh and not changed:
            return
        # Should the read fail, the changes just taken must not be lost with it.
        self._loaded = False
        if afresh:
            self._reset(model)
        for pk in changed & self._slot_of.keys():
            self._slots[self._slot_of.pop(pk)] = 0
            self._waiting.pop(pk, None)
        rows = self._rows if afresh else Context.objects.filter(pk__in=changed)
        self._add(rows.values_list(*_FIELDS, *(_VECTOR_FIELDS if model else ())))
        self._loaded = self.is_built = True

    def _add(self, rows: Iterable[tuple[Any, ...]]) -> None:
        for pk, status, freshness, tags, summary, why, paths, symbols, *stored in rows:
            if self._count == len(self._slots):
                self._grow()
            slot = self._slot_of[pk] = self._count
            self._count += 1
            self._slots[slot] = (pk, True, status == Status.ACTIVE, freshness == Freshness.GONE, 0)
            self._words.add(terms(" ".join([summary, why, *paths, *symbols, *tags])))
            if self._model:
                text = text_to_embed(summary, why, paths, symbols)
                if stored[:2] == [self._model.name, digest(text)]:
                    self._set_vector(slot, stored[2])
                else:
                    self._waiting[pk] = text

    def _grow(self) -> None:
        more = max(64, self._count // 4)
        self._slots = np.concatenate([self._slots, np.zeros(more, _SLOT)])
        self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))

    def _set_vector(self, slot: int, data: bytes) -> None:
        self._vectors[slot] = np.frombuffer(data, "<f2")
        self._slots["embedded"][slot] = True

    def _embed_newest(self) -> bool:
        with self._lock:
            if not (model := self._model) or not self._waiting:
                return False
            pk, text = next(reversed(self._waiting.items()))
        row = make_row(model, pk, text)
        with self._lock:
            if model is self._model and self._waiting.get(pk) == text:
                del self._waiting[pk]
                self._set_vector(self._slot_of[pk], row[2])
                save_later(row)
        return True

    def _embed_backlog(self) -> None:
        while threading.main_thread().is_alive() and self._embed_newest():
            pass
