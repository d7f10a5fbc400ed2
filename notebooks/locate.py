"""From what an agent calls a project to its notebook.

`folder` is where a caller on this machine runs. Without it a path is only a label, and the disk
is never touched.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from contexts.access import Actor
from contexts.content import clean_text, parse_text, shorten
from contexts.errors import Invalid, NotFound
from contexts.models import Notebook, Repository
from contexts.models.notebooks import repository_alias
from contexts.paths import is_absolute, plain_path
from ingestion.git import Worktree, find_worktree
from ingestion.repositories.checkout import identify
from ingestion.repositories.identity import remote_identity
from ingestion.repositories.locate import find_repository
from notebooks.registry import (
    Whereabouts,
    find_by_id,
    find_project,
    match_project,
    path_key,
    projects_of,
)
from notebooks.sections import read_notebook

MAX_PATH = 2_000
PROJECT_ID = re.compile(r"[0-9a-f]{12}")
_FOLDER_REMOTE = "file:"


def on_disk(typed: str, folder: Path | None) -> Path | None:
    """None over HTTP, and for a path of another system, such as `C:\\work` on Linux."""
    if folder is None:
        return None
    text = plain_path(typed)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (must not raise)
    if is_absolute(text) and (not path.is_absolute() or (text[:2] == "//" and os.name != "nt")):
        return None
    return Path(os.path.realpath(folder / path))


def checkout_around(path: Path) -> Worktree | None:
    worktree = find_worktree(path)
    # A home folder kept in git does not make one project of everything in it.
    return None if worktree and worktree.root == Path.home() != path else worktree


def is_subfolder(path: Path | None) -> bool:
    """Whether it is only part of a checkout, as a package of a monorepo is."""
    worktree = path and checkout_around(path)
    return bool(worktree and worktree.root != path)


def whereabouts(typed: str, folder: Path | None, remote_url: str = "") -> Whereabouts:
    typed = parse_text("projectPath", typed, MAX_PATH)
    if "://" in plain_path(typed):
        raise Invalid("projectPath", "must be a folder. Give a remote as gitRemoteUrl")
    given = (identify_remote(remote_url),) if remote_url.strip() else ()
    if (path := on_disk(typed, folder)) is None:
        return Whereabouts(typed, given)
    others = [typed] if is_absolute(plain_path(typed)) else []
    if (worktree := checkout_around(path)) is None:
        return Whereabouts(str(path), given, tuple(others))
    identity = identify(worktree)
    remotes = list(identity.remotes)
    if source := identity.cloned_from:
        remotes, others = [*remotes, _folder_remote(str(source))], [*others, str(source)]
    overruled = remotes[0] if given and remotes and given[0] not in remotes else ""
    known = given if overruled else tuple(dict.fromkeys([*given, *remotes]))
    return Whereabouts(str(worktree.main_root), known, (str(path), *others), overruled)


def identify_remote(url: str) -> str:
    url = parse_text("gitRemoteUrl", url, MAX_PATH)
    if is_absolute(plain_path(url)):
        return _folder_remote(url)
    if identity := remote_identity(url) or ("://" not in url and remote_identity(f"https://{url}")):
        return identity
    raise Invalid("gitRemoteUrl", "is not the address of a git remote")


def _folder_remote(path: str) -> str:
    return _FOLDER_REMOTE + path_key(path).removesuffix(".git").rstrip("/")


def with_repository(actor: Actor, where: Whereabouts, repo: str | None) -> Whereabouts:
    """A remote caller's path says little, but their token or URL may name the repository."""
    if where.remotes or not (repo or actor.repository_id):
        return where
    if not actor.repository_id and match_project(actor, where).notebook:
        return where
    try:
        repository = (
            find_repository(actor, repo) if repo else Repository.objects.visible_to(actor).first()
        )
    except NotFound:
        repository = None
    if repository is None:
        return where
    remotes = tuple(repository.remotes.order_by("pk").values_list("identity", flat=True))
    return Whereabouts(where.path, remotes or (repository_alias(repository.pk),))


def resolve_project(
    actor: Actor, typed: str, folder: Path | None, repo: str | None = None
) -> Notebook:
    """By id, path, remote or name."""
    typed = parse_text("projectIdOrPath", typed, MAX_PATH)
    if PROJECT_ID.fullmatch(typed) and (found := find_by_id(actor, typed)):
        return found
    if not is_absolute(plain_path(typed)) and (found := _by_remote_or_name(actor, typed)):
        return found
    # A mistyped id or name must not pass for a folder of the current project.
    is_path = typed == "." or is_absolute(plain_path(typed))
    if "://" not in plain_path(typed) and (is_path or _may_be_folder(typed, folder)):
        where = whereabouts(typed, folder)
        if folder is None and is_path:
            where = with_repository(actor, where, repo)
        match = find_project(actor, where)
        if match.notebook:
            return match.notebook
        advice = relinking_advice(actor, match.displaced, on_disk(typed, folder))
    else:
        advice = ""
    raise NotFound(
        f"No notebook matches {shorten(clean_text(typed), 200)!r}. {advice}"
        "Call init_project with the project's path, or list_projects to see yours."
    )


def _may_be_folder(typed: str, folder: Path | None) -> bool:
    return (path := on_disk(typed, folder)) is None or os.path.lexists(path)


def _by_remote_or_name(actor: Actor, typed: str) -> Notebook | None:
    if identity := remote_identity(typed):
        return projects_of(actor).filter(aliases__key=identity, aliases__is_remote=True).first()
    named = list(projects_of(actor).filter(name=clean_text(typed)))
    if len(named) > 1:
        choices = ", ".join(f"{notebook.project_id} ({notebook.path})" for notebook in named[:10])
        raise NotFound(f"Several projects are named {named[0].name}. Give an id: {choices}")
    return next(iter(named), None)


def relinking_advice(actor: Actor, displaced: Notebook | None, path: Path | None) -> str:
    """For a place that has no notebook of its own: which other one may be meant."""
    worktree = path and checkout_around(path)
    outer = worktree.superproject if worktree else None
    if outer and (parent := match_project(actor, whereabouts(".", outer.root)).notebook):
        return f"This is a submodule of {parent.name}, whose id is {parent.project_id}. "
    earlier = displaced
    if earlier is None and path is not None:
        namesakes = projects_of(actor).filter(path__endswith=os.sep + path.name)
        earlier = next((n for n in namesakes if not os.path.lexists(n.path)), None)
    if earlier is None:
        return ""
    return (
        f"If this is {earlier.name} ({earlier.remote or earlier.path}) after a move or a change of "
        f'remote, call init_project with projectId "{earlier.project_id}" to relink its notes. '
    )


def active_context(
    actor: Actor, *, path: str | None, remotes: Sequence[str] = (), local: bool = False
) -> str:
    """What the user was last working on there, or "". It registers and moves nothing."""
    where = whereabouts(path, Path(path) if local else None) if path else Whereabouts("")
    where = Whereabouts(where.path, tuple(remotes) or where.remotes, where.other_paths)
    notebook = match_project(actor, where).notebook
    return read_notebook(notebook).sections["active_context"].text.strip() if notebook else ""
