"""The only package that runs git. Nothing here touches Django or writes to a user's repository."""

from importlib import import_module
from typing import TYPE_CHECKING

from ingestion.git.runner import Git, GitError
from ingestion.git.worktree import Worktree, find_worktree

if TYPE_CHECKING:
    from ingestion.git.changes import Change
    from ingestion.git.history import Commit
    from ingestion.git.snapshot import MAX_FILE_BYTES, File, Snapshot

__all__ = [
    "MAX_FILE_BYTES",
    "Change",
    "Commit",
    "File",
    "Git",
    "GitError",
    "Snapshot",
    "Worktree",
    "find_worktree",
]


def __getattr__(name: str) -> object:
    """A hook needs only the worktree, and has milliseconds, so the rest loads on first use."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("ingestion.git.snapshot"), name)
