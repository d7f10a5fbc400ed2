"""The source `conversations`: what the person typed, and Claude Code's notes of it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, islice
from typing import NamedTuple

from contexts.content import clean_text
from contexts.errors import UserError
from contexts.quotes import is_quotable
from contexts.values import Evidence, Source, fingerprint
from ingestion.git import Worktree
from ingestion.learning import prompts
from ingestion.learning.material import Ledger, Material, Piece, Task, inert, sections, tagged
from ingestion.learning.sources.documents import read_document
from mcp_bridge.learning.state import read_state, state_file, write_state
from mcp_bridge.transcripts.finding import Project, Transcript, find_transcripts, memory_notes
from mcp_bridge.transcripts.reading import Message, Reader
from proposals.lessons import Said

TASK = Task("conversations", prompts.CONVERSATIONS, {3: 0.55, 4: 0.88, 5: 0.96}, max_pieces=200)
REPLY_END = 300
# The middle of a longer message is something pasted, such as a log.
_FIRST_SECTIONS = 3
_PERSONAL_NOTE = re.compile(r"\A---\n(?:(?!---).*\n)*?\s*type: *[\"']?user\b", re.IGNORECASE)


class Bookmark(NamedTuple):
    """Every message of a transcript before `offset` has been answered."""

    offset: int = 0
    # The size of the file, if it was read to its end.
    size: int = 0
    # The last of those messages. A database that lacks it, such as a new one, voids the bookmark.
    key: str = ""


@dataclass
class _Progress:
    start: Bookmark
    # For each piece made, its key and where reading must resume if it goes unanswered.
    pieces: list[tuple[str, int]] = field(default_factory=list)
    end: Bookmark | None = None


class Conversations:
    def __init__(self, worktree: Worktree, ledger: Ledger, notice: Callable[[str], None]) -> None:
        self.project, self.ledger, self.notice = Project(worktree), ledger, notice
        self._file = state_file("transcripts", str(worktree.common_dir))
        self._stored = read_state(self._file)
        self._transcripts = find_transcripts(self.project)
        self._progress: dict[str, _Progress] = {}
        self._made: set[str] = set()

    def materials(self) -> list[Material]:
        """One for each client."""
        clients = dict.fromkeys([*(t.client for t in self._transcripts), "claude-code"])
        return [Material(TASK, self._groups(client), client) for client in clients]

    def save_bookmarks(self) -> None:
        marks = {str(t.file): self._stored.get(str(t.file)) for t in self._transcripts}
        marks |= {file: self._reached(progress) for file, progress in self._progress.items()}
        write_state(self._file, {file: mark for file, mark in marks.items() if mark})

    def _reached(self, progress: _Progress) -> Bookmark:
        reached = progress.start
        for key, offset in progress.pieces:
            if not self.ledger.is_answered(key):
                return Bookmark(offset, 0, reached.key)
            reached = Bookmark(offset, 0, key)
        return progress.end._replace(key=reached.key) if progress.end else reached

    def _groups(self, client: str) -> Iterator[list[Piece]]:
        theirs = (t for t in self._transcripts if t.client == client)
        pieces = chain(self._notes() if client == "claude-code" else (), *map(self._read, theirs))
        for piece in pieces:
            # A resumed or forked conversation repeats the messages of the first.
            if piece.key not in self._made and not self.ledger.is_answered(piece.key):
                self._made.add(piece.key)
                yield [piece]

    def _read(self, transcript: Transcript) -> Iterator[Piece]:
        start = Bookmark(*self._stored.get(str(transcript.file), ()))
        if transcript.size < max(start.offset, start.size) or (
            start.key and not self.ledger.is_answered(start.key)
        ):
            start = Bookmark()
        if start.size == transcript.size:
            return
        progress = self._progress[str(transcript.file)] = _Progress(start)
        reader = Reader(transcript, self.project, start.offset)
        for message in reader.messages():
            for piece in _pieces(transcript, message):
                progress.pieces.append((piece.key, reader.resume_at))
                yield piece
        if reader.is_readable:
            progress.end = Bookmark(reader.resume_at, transcript.size)
        else:
            self.notice(f"Skipped: nothing in {transcript.file} could be read.")

    def _notes(self) -> Iterator[Piece]:
        for file in memory_notes(self.project):
            try:
                text = read_document(file)
            except (UserError, OSError) as error:
                self.notice(f"Skipped: {error}")
                continue
            # The front matter's date changes though the note does not.
            words = re.sub(r"\A---\n(?:.*\n)*?---\n", "", text)
            for _, note in () if _PERSONAL_NOTE.match(text) else sections(words):
                evidence = Evidence(Source.AGENT)
                yield Piece(f"note {note}", str(file), "note", inert(note), note, evidence)


def _pieces(transcript: Transcript, message: Message) -> Iterator[Piece]:
    if not is_quotable(message.text):
        return
    parts = sections(message.text)
    texts = [text for _, text in (*islice(parts, _FIRST_SECTIONS), *list(parts)[-1:])]
    reply = " ".join(clean_text(message.reply).split())[-REPLY_END:]
    when = message.at.isoformat() if message.at else f"{transcript.file.name} {message.end}"
    occasion = fingerprint(f"{when} {texts[0]}")
    said = Said(occasion, message.at or datetime.fromtimestamp(transcript.modified, UTC))
    for number, text in enumerate(texts):
        before = f"{tagged('agent', inert(reply))}\n" if reply and not number else ""
        yield Piece(
            f"message {occasion} {number}",
            str(transcript.file),
            "message",
            before + inert(text),
            text,
            Evidence(Source.CONVERSATION),
            {"date": f"{said.at:%Y-%m-%d}"},
            said,
        )
