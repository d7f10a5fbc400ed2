"""Look up what an agent cites, on the machine that has its checkout and its conversation."""

import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from contexts.content import parse_citation
from contexts.errors import Invalid, UserError
from contexts.quotes import find_quote
from contexts.values import MAX_EVIDENCE, Evidence, Source
from ingestion.git import Snapshot
from ingestion.git.runner import decode_file
from ingestion.quotes import look_up
from proposals.statements import NOT, gist

_MAX_FILE_BYTES = 5 * 2**20
_THIS_CONVERSATION = timedelta(hours=12)
_SENTENCE_START = re.compile(r".*(?:[.!?;:,]\s|\n)", re.DOTALL)


def source_of(cited: Mapping[str, Any]) -> Source:
    """An agent's evidence never passes for what a scan found."""
    named = str(cited.get("source") or "").strip().lower()
    if named == Source.DOCUMENT:
        return Source.DOCUMENT
    is_placed = cited.get("path") or cited.get("commit")
    return Source.AGENT if is_placed or named == Source.AGENT else Source.CONVERSATION


def looked_up(cited: Mapping[str, Any], root: Path | None) -> dict[str, Any]:
    """One entry of `propose_context`'s evidence, with our own finding as `verified`."""
    unchecked = {**cited, "verified": None}
    try:
        evidence = parse_citation(unchecked | {"source": source_of(cited)})
    except Invalid:
        return unchecked  # The tool names the mistake.
    if root is None or not evidence.quote:
        return unchecked
    if evidence.source == Source.CONVERSATION:
        found = _as_typed(evidence, root)
    else:
        with ExitStack() as stack:
            snapshot = None
            with suppress(UserError):  # The checkout may have no commit yet.
                snapshot = stack.enter_context(Snapshot.open(root)) if evidence.commit else None
            found = look_up(evidence, snapshot, lambda path: _read(root, path))
    return unchecked | {key: getattr(found, key) for key in ("start", "end", "quote", "verified")}


def _read(root: Path, path: str) -> str | None:
    with suppress(OSError, ValueError):
        file = (root / path).resolve()
        if file.is_relative_to(root.resolve()) and file.is_file():
            with file.open("rb") as content:
                return decode_file(content.read(_MAX_FILE_BYTES))
    return None


def _as_typed(evidence: Evidence, root: Path) -> Evidence:
    """Not finding it proves nothing: the client may keep no transcript that we can read."""
    from mcp_bridge.transcripts import recently_typed

    for message in recently_typed(root, datetime.now(UTC) - _THIS_CONVERSATION):
        if len(spans := find_quote(evidence.quote, message)) == 1:
            [(start, end)] = spans
            # Cut from "never use globals", "use globals" is not what they said.
            if NOT not in gist(_SENTENCE_START.sub("", message[:start], count=1)):
                return replace(evidence, quote=message[start:end], verified=True)
    return evidence


def look_up_for_server(evidence: object, root: Path) -> list[dict[str, Any]] | None:
    """For the relay: the same for the whole argument. None if it is not a list of citations."""
    entries = [evidence] if isinstance(evidence, dict) else evidence
    if not isinstance(entries, list) or len(entries) > MAX_EVIDENCE:
        return None
    if not all(isinstance(entry, dict) for entry in entries):
        return None
    return [looked_up(entry, root) for entry in entries]
