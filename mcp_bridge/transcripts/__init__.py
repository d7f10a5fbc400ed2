"""What people typed to their coding agents, from the files that each client keeps."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ingestion.git import find_worktree
from mcp_bridge.transcripts.finding import Project, find_transcripts
from mcp_bridge.transcripts.reading import Reader

_TAIL = 4_000_000


def recently_typed(root: Path, since: datetime) -> Iterator[str]:
    """The person's own messages near the end of this checkout's transcripts changed since then."""
    if worktree := find_worktree(root):
        project = Project(worktree)
        for transcript in find_transcripts(project, since.timestamp()):
            reader = Reader(transcript, project, max(transcript.size - _TAIL, 0))
            yield from (message.text for message in reader.messages())
