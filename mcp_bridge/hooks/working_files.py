"""What only git can say of an event's files: which a pattern meant, and what each was called."""

import mmap
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import lru_cache

from ingestion.git.blobs import MAX_FILE_BYTES, BlobReader
from ingestion.git.runner import GitError, decode_path
from ingestion.git.uncommitted import head_commit, read_working_file, working_changes
from ingestion.git.worktree import Worktree

# How many new files of one event are compared with how many deleted ones.
_MOST_UNTRACKED, _MOST_COMPARED = 10, 50


def unignored_files(worktree: Worktree, *among: str) -> list[str]:
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return _paths(worktree.git.run("ls-files", *options, "--", *among))


def files_matching(worktree: Worktree, pattern: str) -> list[str]:
    return _covered(pattern, unignored_files(worktree))


def changed_since(worktree: Worktree, pattern: str, moment: float) -> list[str]:
    """The uncommitted files that were written or deleted after that time."""
    commit = head_commit(worktree)
    changes = working_changes(worktree, commit, "--no-renames") if commit else []

    def is_recent(path: str) -> bool:
        file = worktree.root / path
        nearest = next(filter(os.path.lexists, (file, *file.parents)))
        # A file that is moved keeps its time of modification.
        return max((status := nearest.lstat()).st_mtime, status.st_ctime) >= moment

    return list(filter(is_recent, _covered(pattern, [change.path for change in changes])))


def _covered(pattern: str, paths: list[str]) -> list[str]:
    from contexts.scope import covers  # Slow to import, and few hooks need it.

    return sorted({path for path in paths if covers(pattern, path)})


def committed_names(worktree: Worktree, paths: Sequence[str]) -> dict[str, str]:
    """The earlier name of each of these files that has been moved since the last commit."""
    names = {path: path for path in paths}
    # There may be no commit yet, or a partial clone may lack a file to compare.
    with suppress(OSError, ValueError, GitError), (worktree.git_dir / "index").open("rb") as file:
        status = os.fstat(file.fileno())
        version = status.st_ino, status.st_mtime_ns
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as index:
            untracked = [path for path in paths if index.find(_index_entry(path)) < 0]
        for path in untracked[:_MOST_UNTRACKED]:
            if (moved := worktree.root / path).is_file():
                names[path] = _moved_from(worktree, version, path, moved.stat().st_ino) or path
        staged = _staged_renames(worktree, version) if paths else {}
        names = {path: staged.get(name, name) for path, name in names.items()}
    return {path: name for path, name in names.items() if name != path}


def _index_entry(path: str) -> bytes:
    """How the index usually spells a tracked file. Finding it spares starting git."""
    name = os.fsencode(path)
    return bytes([len(name) % 256]) + name + b"\0"


@lru_cache(maxsize=16)
def _staged_renames(worktree: Worktree, index_version: object) -> dict[str, str]:
    options = ("--cached", "-z", "-M", "--name-status", "--diff-filter=R")
    fields = _paths(worktree.git.run("diff-index", *options, "HEAD", "--"))
    return dict(zip(fields[2::3], fields[1::3], strict=True))


@lru_cache(maxsize=1_000)
def _moved_from(worktree: Worktree, index_version: object, path: str, inode: int) -> str | None:
    """After a plain `mv`: the deleted file with which it shares most lines, if that is half."""
    deleted = filter(str.isprintable, _paths(worktree.git.run("ls-files", "-z", "--deleted")))
    name = path.rpartition("/")[2]
    lines, shares = _lines(read_working_file(worktree.root, path)), {}
    with closing(BlobReader(worktree.git)) as blobs:
        for old in sorted(deleted, key=lambda old: old.rpartition("/")[2] != name)[:_MOST_COMPARED]:
            theirs = _lines(blobs.read([f":0:{old}"], MAX_FILE_BYTES)[0])
            shares[old] = len(lines & theirs) / max(len(lines), len(theirs), 1)
    best = max((old for old in shares if shares[old] >= 0.5), key=shares.__getitem__, default=None)
    # A compressed or split index does not spell out every file that it tracks.
    return best if best and not worktree.git.run("ls-files", "--", path) else None


def _lines(content: bytes | None) -> set[bytes]:
    return set(map(bytes.strip, (content or b"").splitlines())) - {b""}


def _paths(listed: bytes) -> list[str]:
    return list(map(decode_path, listed.split(b"\0")[:-1]))
