"""Place an event in the checkout that it concerns, on the agent's own machine."""

import posixpath
from collections.abc import Iterator
from os.path import expanduser, isdir, isfile
from pathlib import Path

from contexts.paths import path_in_checkout, plain_path
from ingestion.git.worktree import Worktree, find_worktree
from ingestion.repositories.checkout import checkouts_holding, identify, with_superprojects
from mcp_bridge.clients import Client
from mcp_bridge.hooks.payloads import FILES, Event, within

# Checkouts that one tool call can plausibly touch.
_MOST_CHECKOUTS = 3


def placements(event: Event, folder: str) -> Iterator[tuple[Worktree, Event]]:
    """Checkouts to try until one is connected, each with the event's paths from its root."""
    files = [_file_at(folder, path) for path in event.paths]
    if event.kind == FILES:
        # Searching a folder is not reading it. A file may be missing: about to be made, or deleted.
        files = [file for file in files if not isdir(file)]  # noqa: PTH112
        places = files
    else:
        files = list(filter(isfile, files))
        places = [plain_path(folder)]
    for innermost in checkouts_holding(places)[:_MOST_CHECKOUTS]:
        for worktree in with_superprojects(innermost):
            paths = (path_in_checkout(file, worktree.root) for file in files)
            inside = tuple(filter(None, paths))
            if inside or event.kind != FILES:
                it = identify(worktree)
                yield worktree, event._replace(paths=inside, checkout=it.path, remotes=it.remotes)


def _file_at(folder: str, path: str) -> str:
    """After `cd pay && cat a.py`, a client whose folder follows its shell is in `pay` already."""
    file = expanduser(plain_path(within(folder, path)))  # noqa: PTH111
    if isfile(file):  # noqa: PTH113
        return file
    names, here = posixpath.normpath(plain_path(path)).split("/"), plain_path(folder)
    moved = (
        "/".join([here, *names[count:]])
        for count in range(1, len(names))
        if here.endswith("/".join(["", *names[:count]]))
    )
    return next(filter(isfile, moved), file)


def after_compactions(event: Event, transcript: str, mark: bytes) -> Event:
    """Treat what follows each compaction in a transcript as a conversation of its own."""
    count = Path(transcript).read_bytes().count(mark) if isfile(transcript) else 0  # noqa: PTH113
    if not count or not event.conversation:
        return event
    return event._replace(conversation=f"{event.conversation}#{count}", briefs=True)


def has_own_hook(client: Client, folder: str) -> bool:
    """If so, another client's hook that it also runs would only double the wait."""
    from mcp_bridge.setup.places import files_of

    assert client.hooks
    worktree = find_worktree(folder)
    roots = [worktree.root, None] if worktree else [None]
    files = (file for root in roots for file in files_of(client.hooks.place, root))
    return any(
        file.is_file() and f" hook {client.name}".encode() in file.read_bytes() for file in files
    )
