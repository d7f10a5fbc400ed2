"""A merge that is not committed yet has put other people's lines into the checkout."""

from ingestion.git.worktree import Worktree


def commits_being_merged(worktree: Worktree, head: str = "MERGE_HEAD") -> list[str]:
    file = worktree.git_dir / head
    return file.read_text().split() if file.is_file() else []
