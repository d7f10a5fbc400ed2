"""Contexts as they hold in the caller's own checkout, which may be on any branch."""

from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING

from contexts.models import Context, Freshness, Repository
from contexts.scope import symbol_parts
from contexts.values import Content
from ingestion.git import find_worktree
from ingestion.git.runner import decode_file
from ingestion.git.uncommitted import head_commit, read_working_file

if TYPE_CHECKING:
    from ingestion.freshness.branch import Branch


def checkout_view(root: Path, repository: Repository) -> "CheckoutView | None":
    """None where there is nothing to compare, as before the first scan."""
    worktree = find_worktree(root)
    if worktree is None or worktree.root == worktree.git_dir or not repository.scanned_commit:
        return None
    head = head_commit(worktree)
    if head is None or head == repository.scanned_commit:
        return CheckoutView(worktree.root, None) if head else None
    from ingestion.freshness.branch import branch_at

    return CheckoutView(worktree.root, branch_at(worktree.root, head, repository))


class CheckoutView:
    """For one request. Without `branch` it is at the scanned commit, and git is never asked."""

    def __init__(self, root: Path, branch: "Branch | None") -> None:
        self._root, self._branch = root, branch

    def other_names(self, path: str) -> list[str]:
        return self._branch.other_names(path) if self._branch else []

    def adjust(self, context: Context) -> Context | None:
        content, freshness = None, context.freshness
        if self._branch and freshness != Freshness.UNMERGED:
            content, freshness = self._branch.place(context)
        if freshness == Freshness.UNMERGED and not self._may_be_here(context):
            return None
        if freshness == Freshness.GONE:
            # Its file may be back, and not committed yet.
            if context.scope_symbols or not any(map(self._has_file, context.scope_paths)):
                return None
            content, freshness = None, Freshness.FRESH
        return _as(context, content, freshness)

    def _may_be_here(self, context: Context) -> bool:
        """Whoever names a file that does not exist is about to write it, and should know."""
        names = [parts[-1] for name in context.scope_symbols if (parts := symbol_parts(name))]
        files = (read_working_file(self._root, path) for path in context.scope_paths if names)
        texts = [decode_file(content) or "" for content in files if content is not None]
        return not texts or any(name in text for name in names for text in texts)

    def _has_file(self, path: str) -> bool:
        return read_working_file(self._root, path) is not None


def _as(context: Context, content: Content | None, freshness: str) -> Context:
    if content is None and freshness == context.freshness:
        return context
    adjusted = copy(context)
    adjusted.content, adjusted.freshness = content or context.content, freshness
    return adjusted
