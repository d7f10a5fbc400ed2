"""What a checkout holds beyond its commits: its HEAD, its index and its working tree."""

import os
from pathlib import Path

from ingestion.git.blobs import MAX_FILE_BYTES
from ingestion.git.changes import Change, read_change
from ingestion.git.runner import Git, decode_path
from ingestion.git.worktree import Worktree


def head_commit(worktree: Worktree) -> str | None:
    """Every tool call and hook asks, so this reads git's files where it can."""
    head = (worktree.git_dir / "HEAD").read_bytes().strip()
    if not head.startswith(b"ref: "):
        return head.decode()
    name = head.removeprefix(b"ref: ")
    try:
        loose = worktree.common_dir / os.fsdecode(name)
        if loose.is_file():
            return loose.read_text().strip()
        packed = (worktree.common_dir / "packed-refs").read_bytes()
        end = packed.index(b" " + name + b"\n")
        return packed[packed.rfind(b"\n", 0, end) + 1 : end].decode()
    except (OSError, ValueError):  # No commits yet, or references are kept in a reftable.
        return worktree.git.resolve("HEAD")


def read_working_file(root: Path, path: str) -> bytes | None:
    """None for what a snapshot would not read either: a link, a way out, or a large file."""
    file = root / path
    try:
        if file.resolve() == file and file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            return file.read_bytes()
    except (OSError, ValueError, RuntimeError):
        pass
    return None


def staged_changes(worktree: Worktree, commit: str, renames: str) -> list[Change]:
    # Under `git commit --all`, hooks are shown a temporary index.
    index = Path(os.environ.get("GIT_INDEX_FILE") or worktree.git_dir / "index").resolve()
    env = {"GIT_INDEX_FILE": str(index)} if index.parent == worktree.git_dir.resolve() else {}
    return _diff_index(Git(worktree.root, env=env), commit, renames, "--cached")


def working_changes(worktree: Worktree, commit: str, renames: str) -> list[Change]:
    """With new files that are not ignored. A blob of zeros says: read it from the disk.

    `renames` is git's option for finding them.
    """
    # To compare a file, git would run the program that the repository's config filters it with.
    keys = worktree.git.text("config", "--name-only", "--get-regexp", r"^filter\.", ok=(0, 1))
    filters = {key.rpartition(".")[0] for key in keys.splitlines()}
    off = {"clean": "", "process": "", "required": "false"}
    git = Git(worktree.root, config={f"{f}.{k}": v for f in filters for k, v in off.items()})
    changes = _diff_index(git, commit, renames)
    unknown = "0" * len(commit)
    untracked = map(decode_path, git.records("ls-files", "-z", "--others", "--exclude-standard"))
    return changes + [Change("A", p, blob=unknown) for p in untracked if not p.endswith("/")]


def _diff_index(git: Git, commit: str, *options: str) -> list[Change]:
    arguments = ["-z", "--ignore-submodules", *options, commit, "--"]
    records = git.records("diff-index", *arguments)
    return [read_change(header, records) for header in records]
