"""Which transcripts and memory notes belong to one repository. Every format here is unstable."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ingestion.git import Worktree, find_worktree
from ingestion.repositories.identity import parse_address
from mcp_bridge.clients.catalog import CLAUDE_HOME, CODEX_HOME, COPILOT_HOME, GEMINI_HOME
from mcp_bridge.setup.places import expand_path

# Claude Code cuts a long name and adds a hash, so only its start is compared.
_SLUG_START = 100


class Transcript(NamedTuple):
    client: str
    file: Path
    size: int
    modified: float


class Project:
    """A checkout, with its linked worktrees."""

    def __init__(self, worktree: Worktree) -> None:
        self.worktree = worktree
        self._holds: dict[str, bool] = {}

    @cached_property
    def roots(self) -> list[Path]:
        """Also of worktrees that were deleted, for as long as git lists them."""
        pointers = (self.worktree.common_dir / "worktrees").glob("*/gitdir")
        linked = ((p.parent / os.fsdecode(p.read_bytes()).strip()).resolve() for p in pointers)
        roots = [self.worktree.main_root, self.worktree.root, *(git.parent for git in linked)]
        return list(dict.fromkeys(roots))

    def holds(self, folder: str) -> bool:
        """False for another repository nested inside this one."""
        if folder not in self._holds:
            self._holds[folder] = Path(folder).is_absolute() and self._is_inside(Path(folder))
        return self._holds[folder]

    def add_folder(self, folder: str) -> None:
        self._holds[folder] = True

    def _is_inside(self, folder: Path) -> bool:
        found = find_worktree(folder)
        if found and found.common_dir == self.worktree.common_dir:
            return True
        return any(
            folder.is_relative_to(root) and not (found and found.root.is_relative_to(root))
            for root in self.roots
        )

    def has_remote(self, url: str) -> bool:
        address = parse_address(url)
        return address is not None and address.identity == self._identity

    @cached_property
    def _identity(self) -> str | None:
        address = parse_address(next(iter(self.worktree.remotes().values()), ""))
        return address.identity if address else None

    def folders_named_for_it(self, parent: Path) -> Iterator[Path]:
        """Those in `parent` whose name could be the slug of one of its folders."""
        slugs = tuple(_slug(str(root))[:_SLUG_START] for root in self.roots)
        return (folder for folder in parent.glob("*") if _slug(folder.name).startswith(slugs))

    def alone_has_slug(self, name: str) -> bool:
        """`a/b-c` and `a/b/c` have one slug, so every folder that has it must be ours."""
        slug, top = _slug(name), Path(self.worktree.root.anchor)
        found = [*_folders_with_slug(top, slug), *(r for r in self.roots if _slug(str(r)) == slug)]
        return bool(found) and all(self.holds(str(folder)) for folder in found)


def _slug(path: str) -> str:
    """Clients differ in how many hyphens they write, and in a drive letter's case."""
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _folders_with_slug(folder: Path, slug: str) -> Iterator[Path]:
    own = _slug(str(folder))
    if own == slug:
        yield folder
    with suppress(OSError):
        for entry in os.scandir(folder):
            inner = _slug(entry.path)
            if f"{slug}-".startswith(f"{inner}-") and entry.is_dir(follow_symlinks=False):
                yield from _folders_with_slug(Path(entry.path), slug)


def find_transcripts(project: Project, since: float = 0) -> list[Transcript]:
    """Newest first. Some are another project's, which shows only once they are read."""
    found = []
    for client, file in _candidates(project):
        with suppress(OSError):
            status = file.stat()
            if status.st_mtime >= since and status.st_size and file.is_file():
                found.append(Transcript(client, file, status.st_size, status.st_mtime))
    return sorted(found, key=lambda transcript: (-transcript.modified, transcript.file))


def _candidates(project: Project) -> Iterator[tuple[str, Path]]:
    for folder in project.folders_named_for_it(_home(CLAUDE_HOME) / "projects"):
        yield from (("claude-code", file) for file in folder.glob("*.jsonl"))
    for name in ("sessions", "archived_sessions"):
        yield from (("codex", file) for file in (_home(CODEX_HOME) / name).rglob("rollout-*.jsonl"))
    for file in _home(COPILOT_HOME).glob("session-state/*/events.jsonl"):
        yield "copilot", file
    for folder, root in _gemini_projects():
        if project.holds(root):
            yield from (("gemini", file) for file in folder.glob("chats/session-*.json*"))
    for folder in project.folders_named_for_it(_home("~/.cursor") / "projects"):
        if project.alone_has_slug(folder.name):
            for pattern in ("*/*.jsonl", "*.jsonl", "*.txt"):
                yield from (
                    ("cursor", file) for file in folder.glob(f"agent-transcripts/{pattern}")
                )


def _gemini_projects() -> Iterator[tuple[Path, str]]:
    """Gemini's own folder for each project, with the project's root."""
    home = _home(GEMINI_HOME)
    roots = {}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        listed = json.loads((home / "projects.json").read_bytes())["projects"]
        roots = {name: root for root, name in listed.items()}
    for folder in home.glob("tmp/*"):
        with suppress(OSError):
            roots[folder.name] = os.fsdecode((folder / ".project_root").read_bytes()).strip()
        if folder.name in roots:
            yield folder, roots[folder.name]


def memory_notes(project: Project) -> list[Path]:
    """Claude Code's. The index repeats the notes, so it counts only where it is all there is."""
    named = project.folders_named_for_it(_home(CLAUDE_HOME) / "projects")
    folders = [folder / "memory" for folder in named if project.alone_has_slug(folder.name)]
    # Moved by the user's settings instead, the folder would hold every project's notes.
    with suppress(OSError, ValueError, LookupError, TypeError, RuntimeError):
        settings = json.loads((project.roots[0] / ".claude/settings.local.json").read_bytes())
        folders.append(Path(settings["autoMemoryDirectory"]).expanduser())
    files = [file for folder in folders for file in sorted(folder.glob("*.md"))]
    return [file for file in files if file.name != "MEMORY.md"] or files


def _home(template: str) -> Path:
    return expand_path(template)[0]
