"""Place an event in the checkout that it concerns, on the agent's own machine."""

import glob
import os
import posixpath
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from contexts.errors import UserError
from contexts.paths import path_in_checkout, plain_path
from ingestion.git.worktree import Worktree, find_worktree
from ingestion.repositories.checkout import checkouts_holding, identify, with_superprojects
from mcp_bridge.clients import Client
from mcp_bridge.hooks.payloads import FILES, MAX_PATHS, Event
from mcp_bridge.hooks.shell_programs import ROOT, within
from mcp_bridge.hooks.working_files import changed_since, committed_names, files_matching

# Checkouts that one tool call can plausibly touch.
_MOST_CHECKOUTS = 3

Placement = tuple[Worktree, Event]


def placements(event: Event) -> Iterator[Iterator[Placement]]:
    """For each checkout that the event concerns: it, and then each that has it as a submodule.

    The first of those that is connected answers. Each comes with the paths from its own root.
    """
    folder, guessed = plain_path(event.folder), set(event.tool.guessed)
    # A word that names no file may be anything, content included, so it goes no further.
    files = {
        path: _files_meant(event, path, must_exist=event.kind != FILES or path in guessed)
        for path in event.paths
    }
    places = chain(*files.values()) if event.kind == FILES else [folder]
    for innermost in checkouts_holding(places)[:_MOST_CHECKOUTS]:
        yield ((each, _placed(event, files, each)) for each in with_superprojects(innermost))


def _placed(event: Event, files: dict[str, list[str]], worktree: Worktree) -> Event:
    def in_checkout(paths: Iterable[str]) -> list[str]:
        named = (file for path in paths for file in files.get(path, ()))
        # Scopes and checks may know a link, or the file that it leads to.
        meant = dict.fromkeys(each for file in named for each in (file, os.path.realpath(file)))
        return list(
            dict.fromkeys(filter(None, (path_in_checkout(f, worktree.root) for f in meant)))
        )

    inside = in_checkout(files)
    inside += committed_names(worktree, inside).values()
    identity = identify(worktree)
    return event._replace(
        paths=tuple(dict.fromkeys(inside))[:MAX_PATHS],
        tool=event.tool._replace(edited=tuple(in_checkout(event.tool.edited))[:MAX_PATHS]),
        checkout=identity.path,
        remotes=identity.remotes,
    )


def _files_meant(event: Event, path: str, *, must_exist: bool) -> list[str]:
    """Searching a folder is not reading it. A file may be missing: deleted, or to be made."""
    folder, moved_to = plain_path(event.folder), event.tool.moved_to
    readings = [_file_at(folder, path)]
    if moved_to:
        # After `cd pay`, a client whose folder follows its shell reports `pay` already.
        followed = [_file_at(before_moving(folder, moved_to), path)]
        followed.append(_file_at(folder, path.removeprefix(f"{moved_to}/")))
        may_have_stayed = os.path.isdir(within(folder, moved_to))  # noqa: PTH112
        readings = readings + followed if may_have_stayed else followed
    readings += (_file_at(plain_path(other), path) for other in event.other_folders)
    for file in readings:
        if os.path.exists(file):  # noqa: PTH110
            return [file] if os.path.isfile(file) else []  # noqa: PTH113
        if {"*", "?"} & {*path} and (matches := _expand_pattern(event, file, path)):
            return matches[:MAX_PATHS]
    return [] if must_exist or "*" in path else list(filter(None, readings[:1]))


def _expand_pattern(event: Event, file: str, word: str) -> list[str]:
    """Brackets stay as they are, since frameworks name folders `[id]`."""
    matches = () if "**" in word else glob.iglob(file.replace("[", "[[]"))  # noqa: PTH207
    if found := sorted(filter(os.path.isfile, islice(matches, MAX_PATHS))):
        return found
    worktree = find_worktree(file) if file else None
    if worktree and (pattern := path_in_checkout(file, worktree.root)):
        if word in event.tool.edited:
            found = changed_since(worktree, pattern, event.tool.began)
        elif "**" in word:
            found = files_matching(worktree, pattern)
    return [f"{worktree.root}/{path}" for path in found] if worktree else []


def before_moving(folder: str, moved_to: str) -> str:
    """The folder from which `cd moved_to` leads to `folder`, if there is one."""
    return folder.removesuffix("/" + posixpath.normpath(moved_to.replace("\\", "/")))


def _file_at(folder: str, path: str) -> str:
    """Empty for a word that is no path, which must not keep the others from being answered."""
    if path.startswith(ROOT) and (worktree := find_worktree(folder)):
        folder, path = str(worktree.root), path.removeprefix(ROOT).lstrip("/")
    try:
        return os.path.expanduser(plain_path(within(folder, path)))  # noqa: PTH111
    except UserError:
        return ""


def after_compactions(event: Event, transcript: str, mark: bytes) -> Event:
    """Treat what follows each compaction in a transcript as a conversation of its own."""
    count = Path(transcript).read_bytes().count(mark) if os.path.isfile(transcript) else 0  # noqa: PTH113
    if not count or not event.conversation:
        return event
    return event._replace(conversation=f"{event.conversation}#{count}", briefs=True)


def has_own_hook(client: Client, folder: str) -> bool:
    """If so, another client's hook that it also runs would only double the wait."""
    from mcp_bridge.setup.places import files_of

    assert client.hooks
    worktree = find_worktree(plain_path(folder))
    roots = [worktree.root, None] if worktree else [None]
    files = (file for root in roots for file in files_of(client.hooks.place, root))
    return any(
        file.is_file() and f" hook {client.name}".encode() in file.read_bytes() for file in files
    )
