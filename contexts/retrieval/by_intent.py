"""How much each context of an index bears on an intent, by its words and its meaning."""

import re
import time
from dataclasses import dataclass

import numpy as np

from contexts.embedding.model import Model, ModelUnavailable, StillDownloading, load_model
from contexts.retrieval.indexes import RepositoryIndex
from contexts.retrieval.vectors import NOT_EMBEDDED
from contexts.words import search_terms

# How long one request may spend embedding contexts that have no vector yet.
_EMBEDDING_SECONDS = 3
# A hook has little time: it waits this long for the model, and again for vectors.
_HURRIED_SECONDS = 0.5
# Nor does it wait for more contexts than these to be read into the index, with vectors and without.
_MOST_READ_IN_A_HURRY, _MOST_READ_FOR_WORDS = 3_000, 25_000
_MOST_WORDS = 64
# A line that may be a request by itself. Pasted code and logs are mostly indented.
_REQUEST = re.compile(r"^(?:[-*] |\d+[.)] )?(\w\S*(?: \S+){3,})", re.MULTILINE)
# The model would take these openings of a task for part of its topic.
_TASK_VERB = re.compile(r"^(?:add|implement)\s+(?=\S)", re.IGNORECASE)

# A score is the cosine similarity, plus these shares of the word score.
_WORDS_BESIDE_MEANING, _WORDS_ALONE = 0.25, 0.8
# One shared word is usually chance.
_LONE_WORD = 0.5
# A context with this share of the query's words matches whatever the model thinks.
_LITERAL_SHARE = 0.6
# Puts one that has them all above those that do not.
_COMPLETE_BONUS = 0.25


@dataclass(frozen=True)
class Relevance:
    """Parallel arrays. `slots` has the fields id, alive, active and gone."""

    slots: np.ndarray
    score: np.ndarray
    meaning: np.ndarray | None
    words_matched: np.ndarray
    # Has most of the query's words, and has them all.
    literal: np.ndarray
    complete: np.ndarray


class Intent:
    """A text that is searched for, analysed once for any number of indexes."""

    def __init__(self, text: str, *, by_meaning: bool = True, hurried: bool = False) -> None:
        """Only a process that is about to end, or to ask again, asks without `by_meaning`."""
        self._text, self._hurried, self._may_build = text, hurried, by_meaning
        # Whether the model or an index was not ready yet, so that asking again may find more.
        self.is_partial = False
        self.words = search_terms(text)[:_MOST_WORDS]
        self.warnings: list[str] = []
        self._model: Model | None = None
        try:
            if by_meaning and self.words:
                model = load_model(_HURRIED_SECONDS) if hurried else load_model()
                self._model = model if model.understands(text) else None
        except ModelUnavailable as error:
            self.warnings.append(str(error))
            self.is_partial = isinstance(error, StillDownloading)
        self._vector = self._model.embed(_TASK_VERB.sub("", text)) if self._model else None
        self._deadline = time.monotonic() + (_HURRIED_SECONDS if hurried else _EMBEDDING_SECONDS)

    def parts(self) -> list["Intent"]:
        """The first and last requests of a prompt that has several, which blur as one vector."""
        lines = _REQUEST.findall(self._text) if self._model and "\n" in self._text else []
        ends = dict.fromkeys([*lines[:2], *lines[-2:]])
        return [Intent(line, hurried=self._hurried) for line in ends]

    def can_search(self, index: RepositoryIndex) -> bool:
        """False if the answer is hurried and a large index has yet to be built."""
        if not self._hurried or (texts := index.text_index()).is_built:
            return True
        most = _MOST_READ_IN_A_HURRY if self._model else _MOST_READ_FOR_WORDS
        if not index.derived(f"has over {most}", index.rows[most:].exists):
            return True
        if self._may_build:
            self.is_partial = True
            texts.build_in_background(self._model)
        return False

    def has_meaning_for(self, index: RepositoryIndex) -> bool:
        return self._model is not None and index.text_index().is_mostly_embedded

    def relevance(self, index: RepositoryIndex) -> Relevance:
        texts = index.text_index()
        if waiting := texts.update(self._model, self._deadline):
            self.warnings.append(NOT_EMBEDDED.format(count=waiting))
            self.is_partial = True
        found = texts.signals(self.words, self._vector)
        share = found.words_matched / max(1, len(self.words))
        literal = share >= _LITERAL_SHARE
        words = np.minimum(found.words, 1)
        words[(found.words_matched == 1) & ~literal] *= _LONE_WORD
        score = _WORDS_ALONE * words
        if found.meaning is not None:
            both = found.meaning + _WORDS_BESIDE_MEANING * words
            score = np.where(found.slots["embedded"], both, score)
        score += _COMPLETE_BONUS * (share == 1)
        return Relevance(
            found.slots, score, found.meaning, found.words_matched, literal, share == 1
        )


def best_first(candidates: np.ndarray, score: np.ndarray, ids: np.ndarray, most: int) -> np.ndarray:
    """The best of some positions. Equal scores go by id, so that every process agrees."""
    if len(candidates) > most:
        scores = score[candidates]
        candidates = candidates[scores >= np.partition(scores, -most)[-most]]
    return candidates[np.lexsort((ids[candidates], -score[candidates]))][:most]
