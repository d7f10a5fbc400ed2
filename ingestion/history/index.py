"""The word index of a history: a cache on this machine's disk, made when first searched.

The index is right exactly when it holds the same commits as the database, in the same categories.
That stays true through force-pushes, restores and crashes.
"""

import json
import re
import shutil
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import tantivy
from filelock import FileLock

from contexts.words import terms
from ingestion.history.prose import without_trailers
from ingestion.history.tables import in_batches
from ingestion.models import History
from ingestion.models.history import index_root, remove_unused_indexes
from proposals.models import ErasedText

# Raise this when the fields or the terms change.
_FORMAT = 3
_WRITER_BYTES = 64_000_000
# As in "Jinja2" or "utf8", which people also search for without the number.
_NUMBERED = re.compile(r"\b([^\W\d]{2,})\d{1,3}\b")
# Words would cut "2.0.1" into numbers that most commits have.
VERSION = re.compile(r"(?:\b[vV])?(?<!\d)(\d+(?:\.\d+){1,5})")


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("hash", stored=True, tokenizer_name="raw", index_option="basic")
    for field in ("subject", "body"):
        builder.add_text_field(field, tokenizer_name="whitespace")
    builder.add_text_field("categories", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("worth", tokenizer_name="raw", index_option="basic")
    return builder.build()


SCHEMA = _schema()


def searcher_of(history: History) -> tantivy.Searcher:
    return _searcher(index_root(), history.pk, history.version)


@lru_cache(maxsize=16)
def _searcher(root: Path, history_id: int, version: str) -> tantivy.Searcher:
    root.mkdir(mode=0o700, exist_ok=True)
    remove_unused_indexes()
    # Only an erasure changes a stored message, and it may have been made on another machine.
    organization = History.objects.filter(pk=history_id).values("organization")
    erased = ErasedText.objects.filter(organization__in=organization).count()
    folder = root / f"{history_id}-{_FORMAT}.{erased}"
    with FileLock(root / f"{history_id}.lock"):
        try:
            index = _updated(folder, history_id, version)
        except (ValueError, FileNotFoundError):
            # New, damaged, half written or of an older format.
            for old in root.glob(f"{history_id}-*"):
                shutil.rmtree(old, ignore_errors=True)
            folder.mkdir()
            tantivy.Index(SCHEMA, str(folder))
            (folder / "hashes").write_text("\n")
            index = _updated(folder, history_id, version)
        return index.searcher()


def _updated(folder: Path, history_id: int, version: str) -> tantivy.Index:
    """The file `hashes` has the version on its first line, and is absent during a write."""
    listing = folder / "hashes"
    with listing.open(encoding="ascii") as lines:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        if lines.readline().strip() == version:
            return index
        indexed = set(lines.read().splitlines())
    listing.unlink()
    commits = History(pk=history_id).commits
    stored = set(map(" ".join, commits.values_list("hash", "categories")))
    writer = index.writer(_WRITER_BYTES, 1)
    try:
        for dropped in indexed - stored:
            writer.delete_documents_by_term("hash", dropped.split()[0])
        indexed &= stored
        rows = commits.order_by("-position").values_list(
            "hash", "categories", "subject", "body", "worth"
        )
        batches = in_batches([entry.split()[0] for entry in stored - indexed])
        for query in (rows.filter(hash__in=batch) for batch in batches) if indexed else [rows]:
            for row in query.iterator():
                writer.add_json(_document(*row))
                indexed.add(" ".join(row[:2]))
        writer.commit()
    finally:
        writer.wait_merging_threads()
    draft = listing.with_suffix(".new")
    draft.write_text("\n".join([version, *indexed]), encoding="ascii")
    draft.replace(listing)
    index.reload()
    return index


def _document(commit: str, categories: str, subject: str, body: str, worth: int) -> str:
    words = {"subject": _words(subject), "body": _words(without_trailers(body))}
    return json.dumps(words | {"hash": commit, "categories": categories, "worth": str(worth)})


def _words(text: str) -> str:
    words = " ".join(terms(text))
    unnumbered = terms(" ".join(_NUMBERED.findall(words)))
    versions = (accumulate(found.split("."), "{}.{}".format) for found in VERSION.findall(text))
    # At the end, where they break no phrase.
    return " ".join([words, *unnumbered, *(v for starts in versions for v in starts if "." in v)])
