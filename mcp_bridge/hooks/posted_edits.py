"""The two sides of an edit, from its payload alone. A server has nothing else to go by."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ingestion.git.blobs import MAX_FILE_BYTES
from mcp_bridge.hooks.tool_calls import NEW_TEXT_KEYS, PATH_KEYS, WHOLE_TEXT_KEYS, items_of, text_of

_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.*\S)\s*?\n", re.MULTILINE)


class PostedEdit(NamedTuple):
    path: str
    before: str
    after: str
    # If not, they are only the part that was replaced, at an unknown line.
    is_whole: bool


def posted_edits(payload: Mapping[str, Any]) -> Iterator[PostedEdit]:
    """Those of the client's own tools. Paths are as the agent wrote them."""
    arguments, response = payload.get("tool_input"), payload.get("tool_response")
    arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
    response = response if isinstance(response, dict) else {}
    if not (path := text_of(arguments, *PATH_KEYS)):
        yield from _patched(text_of(arguments, "input", "patch").replace("\r\n", "\n"))
        return
    original = _text(response, "originalFile")
    if any(key in arguments for key in WHOLE_TEXT_KEYS):
        # Claude Code says what it overwrote. Copilot's tool only creates.
        if original or response.get("type") != "update":
            yield PostedEdit(path, original, _text(arguments, *WHOLE_TEXT_KEYS), is_whole=True)
        return
    parts = [part for part in items_of(arguments, "edits") or [arguments] if isinstance(part, dict)]
    pairs = [(_text(p, "old_string", "old_str"), _text(p, *NEW_TEXT_KEYS)) for p in parts]
    text = original
    for part, (old, new) in zip(parts, pairs, strict=True):
        times = text.count(old) if part.get("replace_all") else 1
        if not old or old not in text or len(text) + times * len(new) > MAX_FILE_BYTES:
            before, after = map("\n".join, zip(*pairs, strict=True))
            yield PostedEdit(path, before, after, is_whole=False)
            return
        text = text.replace(old, new, times)
    yield PostedEdit(path, original, text, is_whole=True)


def _text(fields: Mapping[str, Any], *keys: str) -> str:
    return text_of(fields, *keys).removeprefix("\ufeff").replace("\r\n", "\n")


def _patched(patch: str) -> Iterator[PostedEdit]:
    _, *parts = _PATCHED_FILE.split(patch)
    for action, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        before, after = (
            "\n".join(line[1:] for line in body.split("\n") if line[:1] in (" ", sign))
            for sign in "-+"
        )
        if action != "Delete":
            yield PostedEdit(path, before, after, is_whole=action == "Add")
