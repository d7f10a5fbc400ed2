"""Events that a hook ran out of time for: kept for the next hook, and counted for `doctor`."""

import json
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mcp_bridge.hooks.payloads import Event
from mcp_bridge.hooks.tool_calls import ToolCall

_KEPT_SECONDS = 24 * 3600
# An event that is always too slow must not hold up every hook of its conversation.
MOST_MISSES = 3
# Nor may they pile up while a server does not answer.
MOST_EVENTS = 50
_LOG = "timeouts.log"
_MAX_LOG_BYTES = 100_000


def keep(state: Path, event: Event) -> None:
    """For the next hook of its conversation. What the tool showed is left out."""
    if event.conversation:
        stored = event._replace(tool=event.tool._replace(output=None, lines=(0, 0)))
        draft = state / f"{_prefix(event.conversation)}{time.time_ns()}-{event.id}.draft"
        _append(draft, json.dumps(stored))
        draft.replace(draft.with_suffix(".missed"))


def any_for(state: Path, conversation: str) -> bool:
    return any(state.glob(f"{_prefix(conversation)}*.missed"))


def take(state: Path, conversation: str) -> Iterator[Event]:
    """The conversation's missed events, oldest first. No other hook then gets them."""
    for file in sorted(state.glob("*.missed")):
        # Another hook may take it first, and another release may have written it.
        with suppress(OSError, ValueError, TypeError):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
            elif file.name.startswith(_prefix(conversation)):
                fields = json.loads(file.read_bytes())
                file.unlink()
                event = Event(*fields)
                yield event._replace(tool=ToolCall(*event.tool))


def log_timeout(state: Path, client: str) -> None:
    log = state / _LOG
    if log.is_file() and log.stat().st_size > _MAX_LOG_BYTES:
        log.unlink()
    _append(log, f"{int(time.time())} {client}\n")


def timeouts_since(state: Path, since: float) -> list[tuple[int, str]]:
    """The time of each, and the client whose hook it was."""
    log = state / _LOG
    lines = log.read_text("utf-8", "replace").splitlines() if log.is_file() else []
    rows = (line.partition(" ") for line in lines)
    return [(int(at), client) for at, _, client in rows if at.isdecimal() and int(at) >= since]


def _prefix(conversation: str) -> str:
    return f"{zlib.crc32(ascii(conversation).encode()):x}-"


def _append(file: Path, text: str) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    with file.open("a", encoding="utf-8") as stream:
        stream.write(text)
