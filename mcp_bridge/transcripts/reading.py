"""Read one transcript as a stream, from any line on."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO, NamedTuple

from mcp_bridge.hooks import MARKER
from mcp_bridge.transcripts.finding import Project, Transcript
from mcp_bridge.transcripts.formats import (
    FORMATS,
    Delegated,
    Event,
    Folder,
    HookEnd,
    Reply,
    Typed,
)

# A longer line is a tool's output or an image, and is passed over without being held.
MAX_LINE = 16_000_000
# Clients wrap what they add to a message in tags such as <system-reminder> and <hook_context>.
# One with only hyphens, inside a sentence, is the person's own markup: <date-picker>.
_ADDED_BLOCK = re.compile(
    r"(?:^[ \t]{0,20}|(?<=>)|(?=<[a-z-]{0,40}(?:_|system|hook)))"
    r"<([a-z]+(?:[-_][a-z]+)+)(?: [^<>]{0,200})?>",
    re.MULTILINE,
)


class Message(NamedTuple):
    text: str
    # The agent's reply before it.
    reply: str
    # None if the transcript does not say.
    at: datetime | None
    # Where its line ends in the file.
    end: int


class Reader:
    def __init__(self, transcript: Transcript, project: Project, start: int = 0) -> None:
        self.transcript, self.project = transcript, project
        self.format = FORMATS[transcript.client]
        self.is_document = transcript.file.suffix == ".json"
        self.start = 0 if self.is_document else start
        # Reading from here gives every message not yet yielded, with the reply before it.
        self.resume_at = self.start
        # False until a line has made sense.
        self.is_readable = False

    def messages(self) -> Iterator[Message]:
        """Nothing, if the conversation began in another project."""
        with suppress(OSError), self.transcript.file.open("rb") as stream:
            if self._began_here(stream):
                yield from self._messages(stream)

    def _began_here(self, stream: IO[bytes]) -> bool:
        for event, _, _ in self._events(stream, 0):
            self.is_readable = True
            if isinstance(event, Delegated):
                return False
            if isinstance(event, Folder) or not self.format.names_folder:
                return not isinstance(event, Folder) or self._is_here(event)
        return False

    def _is_here(self, folder: Folder) -> bool:
        if self.project.holds(folder.path):
            return True
        # A worktree that is gone, or a second clone.
        if folder.remote and self.project.has_remote(folder.remote):
            self.project.add_folder(folder.path)
            return True
        return False

    def _messages(self, stream: IO[bytes]) -> Iterator[Message]:
        is_here, reply, hook_text, last = True, "", "", ""
        follows_hook, ids = False, set[tuple[str, str]]()
        for event, start, end in self._events(stream, self.start):
            if isinstance(event, Folder):
                is_here = self._is_here(event)
            elif not is_here:
                reply = ""
            elif isinstance(event, Reply) and event.text.strip():
                reply, self.resume_at = event.text, start
            elif isinstance(event, HookEnd):
                hook_text = event.text.strip() or hook_text
            elif isinstance(event, Typed) and not (event.is_queued and follows_hook):
                text = "\n".join(map(_without_added_blocks, event.parts)).strip()
                is_old = (event.id, text) in ids or (event.stands_in and text == last)
                if text and not is_old and text != hook_text and MARKER not in text[:100]:
                    ids.update([(event.id, text)] if event.id else ())
                    yield Message(text, reply, _time(event.at), end)
                    reply, last, self.resume_at = "", text, end
            follows_hook = isinstance(event, HookEnd) and event.ends_turn

    def _events(self, stream: IO[bytes], position: int) -> Iterator[tuple[Event, int, int]]:
        """Each with the start and end of its line. A line that makes no sense is skipped."""
        stream.seek(position)
        read = stream.read if self.is_document else stream.readline
        while line := read(MAX_LINE):
            start, position = position, position + len(line)
            events: list[Event] = []
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                record = json.loads(line)
                self.is_readable |= self.format.opening in (record.get("type"), *record)
                events.extend(self.format.events(record))
            yield from ((event, start, position) for event in events if _is_sound(event))


def _is_sound(event: Event) -> bool:
    return isinstance(event, Typed) or all(isinstance(field, str) for field in event)


def _without_added_blocks(text: str) -> str:
    kept, position, unclosed = [], 0, set()
    for opening in _ADDED_BLOCK.finditer(text):
        closing = f"</{opening[1]}>"
        if opening.start() < position or closing in unclosed:
            continue
        if (end := text.find(closing, opening.end())) < 0:
            unclosed.add(closing)
        else:
            kept.append(text[position : opening.start()])
            position = end + len(closing)
    return "".join([*kept, text[position:]])


def _time(stamp: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(stamp)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
