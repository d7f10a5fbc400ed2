"""Say which repository a call is about, in terms that a server without our disk understands."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from contexts.paths import is_absolute, plain_path
from ingestion.git.worktree import Worktree, find_worktree
from ingestion.repositories.checkout import (
    checkouts_meant,
    identify,
    names_folder,
    with_superprojects,
)
from mcp_bridge.paths import CheckoutPaths
from mcp_bridge.tools.arguments import decoded, listed
from notebooks.locate import is_subfolder, on_disk, whereabouts

Arguments = dict[str, Any]

# The arguments, of any tool or prompt, that name files or hold others that do.
_PATH_LISTS = ("paths", "files", "with")
_PATHS = {"path", "file", *_PATH_LISTS}
_HOLDERS = ("scope", "evidence", "checks")
_PROJECTS = ("projectPath", "projectIdOrPath")


class Placed(NamedTuple):
    # With paths from the checkout's root.
    arguments: Arguments
    # The URL's query, which names the checkout.
    where: Arguments
    # For the agent: what became of paths that were not taken as typed.
    notes: Sequence[str] = ()
    root: Path | None = None


def place(arguments: Arguments, folder: Path, repo: str | None) -> Placed:
    if project := next((name for name in _PROJECTS if isinstance(arguments.get(name), str)), None):
        return Placed(*_place_notebook(arguments, project, folder))
    named = arguments.get("repo") or repo
    if isinstance(named, str) and names_folder(named):
        checkouts_meant(folder, named)  # Refuses a folder that is not one.
        folder, repo, arguments = (folder / named).resolve(), None, arguments | {"repo": None}
    typed: list[str] = []

    def collect(paths: list[str], field: str) -> list[str]:
        typed.extend(paths)
        return paths

    _map_paths(arguments, collect)
    worktree = _checkout_of(typed, folder)
    if worktree is None:
        return Placed(arguments, {"repo": repo} if repo else {})
    reader, notes = CheckoutPaths(worktree.root, folder), []

    def from_root(paths: list[str], field: str) -> list[str]:
        if field.startswith(_HOLDERS):
            return reader.to_store(paths, field)
        only_paths = not (arguments.get("intent") or arguments.get("symbols"))
        found, said = reader.to_ask(paths, field, required=only_paths)
        notes.extend(said)
        return found

    checkout = identify(worktree)
    # A folder's own path is sent only when nothing else identifies it.
    identity = (
        {"remote": list(checkout.remotes)} if checkout.remotes else {"checkout": checkout.path}
    )
    where: Arguments = {"repo": repo} if repo else dict(identity)
    arguments = _map_paths(arguments, from_root)
    if "evidence" in arguments:
        from mcp_bridge.citations import look_up_for_server

        if evidence := look_up_for_server(arguments["evidence"], worktree.root):
            arguments, where = arguments | {"evidence": evidence}, {**where, "looked_up": "1"}
    return Placed(arguments, where, notes, worktree.root)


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
        if is_subfolder(on_disk(typed, folder)):  # The server sees only the root.
            arguments.pop("projectName", None)
    return arguments, {"repo": remote} if remote else {}


def _checkout_of(typed: list[str], folder: Path) -> Worktree | None:
    """The one that absolute paths point at, else the launch folder's."""
    here = find_worktree(folder)
    pointed_at = next(iter(checkouts_meant(folder, paths=map(plain_path, typed))), None)
    return here if pointed_at != here and here in [*with_superprojects(pointed_at)] else pointed_at


def _map_paths(value: Any, change: Callable[[list[str], str], list[str]], prefix: str = "") -> Any:
    """`change` gets the paths of each argument that has some, and its name, as `scope.paths`."""
    value = decoded(value, list | dict)
    if isinstance(value, list):
        return [_map_paths(item, change, prefix) for item in value]
    if not isinstance(value, dict):
        return value
    changed = {key: _map_paths(value[key], change, f"{key}.") for key in _HOLDERS if key in value}
    for key in _PATHS & value.keys():
        given = listed(value[key])
        paths = [p for p in given if isinstance(p, str)] if isinstance(given, list) else []
        if paths and key in _PATH_LISTS:
            changed[key] = change(paths, prefix + key)
        elif paths:
            found = change(paths if isinstance(value[key], list) else [value[key]], prefix + key)
            changed[key] = found[0] if len(found) == 1 else found
    return value | changed
