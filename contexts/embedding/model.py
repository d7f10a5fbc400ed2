"""One model for the whole process, loaded on first use."""

import atexit
import logging
import threading
import time
from concurrent.futures import Future
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from django.conf import settings

from contexts.content import shorten
from contexts.embedding.files import DEFAULT_MODEL, TOKENIZER, find_graph, runnable_folder
from contexts.errors import UserError
from contexts.redaction import redact

logger = logging.getLogger(__name__)

# What the default model was trained on.
_MAX_TOKENS = 128
_LARGEST_ENGLISH_VOCABULARY = 60_000
# A download gets this long to hold up answers. After that it goes on behind them.
_PATIENCE_SECONDS = 3
# For a command, which would take the download with it if it ended first.
COMMAND_PATIENCE = 1_800
_RETRY_SECONDS = 600


class ModelUnavailable(UserError):
    def __init__(self, why: str) -> None:
        super().__init__(f"Search by meaning is off, so only scope and words match: {why}")


class StillDownloading(ModelUnavailable):
    pass


class Model:
    def __init__(self, name: str, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.name = name
        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._multilingual = self._tokenizer.get_vocab_size() > _LARGEST_ENGLISH_VOCABULARY
        options = onnxruntime.SessionOptions()
        # A sentence is too little work to share; callers run several at once instead.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            str(find_graph(folder)), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.dimensions = len(self.embed("size"))

    def understands(self, text: str) -> bool:
        """To an English model, all texts in another script are much alike."""
        letters = [character for character in text if character.isalpha()]
        return self._multilingual or 2 * sum(map(str.isascii, letters)) >= len(letters)

    def embed(self, text: str) -> np.ndarray:
        """A vector of length 1: the mean over the text's tokens."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        vector = tokens.sum(axis=0)
        return vector / np.linalg.norm(vector)


class _Loading:
    def __init__(self, name: str) -> None:
        self.name, self.started = name, time.monotonic()
        self.downloaded = threading.Event()
        self.result: Future[Model | str] = Future()
        store = settings.DATA_DIR / "models"
        threading.Thread(target=self._load, args=(store,), name="model", daemon=True).start()

    def _load(self, store: Path) -> None:
        try:
            folder = runnable_folder(self.name, store, on_local=self.downloaded.set)
            self.result.set_result(Model(self.name, folder))
        except Exception as error:  # The hub, the disk and the runtime each have their own.
            logger.info("The embedding model could not be loaded", exc_info=True)
            cause = shorten(redact(" ".join(str(error).split())), 160).rstrip(".")
            step = "loaded" if self.downloaded.is_set() else "fetched"
            self.result.set_result(
                f"the model {self.name} cannot be {step} ({cause}). "
                "TEAMLORE_EMBEDDING_MODEL can name a folder that holds it."
            )
            self.downloaded.set()

    @property
    def failure(self) -> str:
        outcome = self.result.result() if self.result.done() else ""
        return outcome if isinstance(outcome, str) else ""


_loadings: dict[str, _Loading] = {}
_lock = threading.Lock()


@atexit.register
def _finish_loading() -> None:
    """A download can be abandoned, but a thread inside the runtime would abort the exit."""
    for loading in _loadings.values():
        if loading.downloaded.is_set():
            loading.result.result()


def _loading() -> _Loading:
    name = settings.EMBEDDING_MODEL or DEFAULT_MODEL
    if name.lower() == "off":
        raise ModelUnavailable("TEAMLORE_EMBEDDING_MODEL is off.")
    if find_spec("onnxruntime") is None:
        raise ModelUnavailable(
            "onnxruntime has no build for this platform and Python. Python 3.13 has one."
        )
    with _lock:
        last = _loadings.get(name)
        if last is None or (last.failure and time.monotonic() > last.started + _RETRY_SECONDS):
            _loadings[name] = _Loading(name)
        return _loadings[name]


def load_model(patience: float = _PATIENCE_SECONDS) -> Model:
    """Raises `ModelUnavailable`, also when a download has taken over `patience` seconds."""
    loading = _loading()
    if not loading.downloaded.wait(max(0, loading.started + patience - time.monotonic())):
        raise StillDownloading(f"the model {loading.name} is still downloading.")
    if isinstance(model := loading.result.result(), str):
        raise ModelUnavailable(model)
    return model


def model_problem() -> str:
    """Why meaning cannot be searched, if that is known yet. Starts the load, and does not wait."""
    try:
        failure = _loading().failure
    except ModelUnavailable as error:
        return str(error)
    return failure and str(ModelUnavailable(failure))
