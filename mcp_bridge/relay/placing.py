"""Say which repository a call is about, in terms that a server without our disk understands."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from contexts.errors import Invalid
from contexts.paths import is_absolute, path_in_checkout, plain_path
from ingestion.git.worktree import Worktree, find_worktree
from ingestion.repositories.checkout import (
    checkouts_meant,
    identify,
    names_folder,
    with_superprojects,
)
from mcp_bridge.tools.arguments import decoded, listed
from notebooks.locate import whereabouts

Arguments = dict[str, Any]

# The arguments, of any tool or prompt, that name files or hold others that do.
_PATH_LISTS = ("paths", "files")
_PATHS = ("path", "file", *_PATH_LISTS)
_HOLDERS = ("scope", "evidence")
_PROJECTS = ("projectPath", "projectIdOrPath")


def place(arguments: Arguments, folder: Path, repo: str | None) -> tuple[Arguments, Arguments]:
    """The arguments with paths from the checkout's root, and the query that names the checkout."""
    if project := next((name for name in _PROJECTS if isinstance(arguments.get(name), str)), None):
        return _place_notebook(arguments, project, folder)
    named = arguments.get("repo") or repo
    if isinstance(named, str) and names_folder(named):
        checkouts_meant(folder, named)  # Refuses a folder that is not one.
        folder, repo, arguments = (folder / named).resolve(), None, arguments | {"repo": None}
    typed: list[str] = []
    _map_paths(arguments, typed.append)
    worktree = _checkout_of(typed, folder)
    if worktree is None:
        return arguments, {"repo": repo} if repo else {}

    def from_root(path: str) -> str:
        if (inside := path_in_checkout(path, worktree.root, folder)) is None:
            problem = f"{path[:200]} is outside {worktree.root}"
            raise Invalid("paths", f"{problem}. Give paths from the repository root.")
        return f"{inside}/" if plain_path(path).endswith("/") else inside

    checkout = identify(worktree)
    # A folder's own path is sent only when nothing else identifies it.
    identity = (
        {"remote": list(checkout.remotes)} if checkout.remotes else {"checkout": checkout.path}
    )
    return _map_paths(arguments, from_root), {"repo": repo} if repo else identity


def _place_notebook(arguments: Arguments, name: str, folder: Path) -> tuple[Arguments, Arguments]:
    """A notebook goes by the folder that the call names, wherever the relay was launched."""
    typed = arguments[name].strip()
    if not typed or not (name == "projectPath" or typed == "." or is_absolute(plain_path(typed))):
        return arguments, {}
    where = whereabouts(typed, folder)
    remote = next((remote for remote in where.remotes if not remote.startswith("file:")), None)
    arguments = arguments | {name: where.path}
    if name == "projectPath":
        arguments["gitRemoteUrl"] = arguments.get("gitRemoteUrl") or remote
    return arguments, {"repo": remote} if remote else {}


def _checkout_of(typed: list[str], folder: Path) -> Worktree | None:
    """The one that absolute paths point at, else the launch folder's."""
    here = find_worktree(folder)
    pointed_at = next(iter(checkouts_meant(folder, paths=map(plain_path, typed))), None)
    return here if pointed_at != here and here in [*with_superprojects(pointed_at)] else pointed_at


def _map_paths(value: Any, change: Callable[[str], object], is_path: bool = False) -> Any:
    value = decoded(value, list) if is_path else decoded(value, list | dict)
    if isinstance(value, list):
        return [_map_paths(item, change, is_path) for item in value]
    if isinstance(value, dict):
        found = (key for key in value if key in _PATHS + _HOLDERS)
        lists = {key: listed(value[key]) for key in _PATH_LISTS if key in value}
        value = value | lists
        return value | {key: _map_paths(value[key], change, key in _PATHS) for key in found}
    return change(value) if is_path and isinstance(value, str) and value.strip() else value
