"""The embedding model at the terminal, where a long wait needs a word of explanation."""

import time
from collections.abc import Callable
from contextlib import suppress

from django.db.models import QuerySet

from contexts.models import Context
from contexts.retrieval.vectors import NOT_EMBEDDED, embed_contexts

_SECONDS_BETWEEN_NOTES = 10


def wait_for_model(note: Callable[[str], object]) -> None:
    """Return when the model has loaded or failed to. Whoever then uses it reports a failure."""
    from contexts.embedding.model import (
        COMMAND_PATIENCE,
        ModelUnavailable,
        StillDownloading,
        load_model,
    )

    try:
        load_model()
    except StillDownloading:
        note("Downloading the embedding model. This happens once.")
    except ModelUnavailable:
        return
    with suppress(ModelUnavailable):
        load_model(COMMAND_PATIENCE)


def embed_in_view(
    contexts: QuerySet[Context], note: Callable[[str], object], seconds: float = float("inf")
) -> None:
    """Make contexts searchable by meaning, for at most `seconds`, and say what is left."""
    from contexts.embedding.model import ModelUnavailable

    last_note = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal last_note
        if time.monotonic() > last_note + _SECONDS_BETWEEN_NOTES:
            last_note = time.monotonic()
            note(f"Embedded {done:,} of {total:,} contexts.")

    wait_for_model(note)
    try:
        if left := embed_contexts(contexts, progress, seconds):
            note(NOT_EMBEDDED.format(count=left))
    except ModelUnavailable as error:
        note(str(error))
