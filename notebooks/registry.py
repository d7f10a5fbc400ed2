"""Which of a user's notebooks a path or remote means."""

import posixpath
import re
import shutil
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import Max, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.content import clean_text, one_line, shorten, storable
from contexts.errors import Forbidden, NotFound, UserError
from contexts.models import Notebook, NotebookAlias, User
from contexts.paths import plain_path
from contexts.raw import built_once
from notebooks.files import folder_of

MAX_PROJECTS = 2_000
_ALIASES_KEPT = 100
_FIELDS = ("id", "organization_id", "user_id", "project_id", "name", "path", "remote")


@dataclass(frozen=True)
class Whereabouts:
    """What is known of where a project is."""

    path: str
    # Identities of its remotes, its own first and then any that it was forked from.
    remotes: tuple[str, ...] = ()
    # Other paths that lead to it: a subfolder, a link, the checkout that it was cloned from.
    other_paths: tuple[str, ...] = ()
    # The checkout's own remote, where the caller named another. Later calls will detect this one.
    detected_remote: str = ""


class ProjectMatch(NamedTuple):
    notebook: Notebook | None
    # The remote that matched, if the path did not.
    remote: str = ""
    # A project with another remote, last seen at this path.
    displaced: Notebook | None = None
    # Whether the notebook already records these whereabouts as its latest.
    settled: bool = False


@lru_cache(maxsize=256)
def path_key(path: str) -> str:
    """The same for every spelling of a path: slashes, Unicode form, and case on Windows."""
    text = posixpath.normpath(unicodedata.normalize("NFC", plain_path(storable(path))))
    text = re.sub(r"^/mnt/([a-z])/", r"\1:/", text)
    return text.casefold() if re.match(r"[A-Za-z]:|//", text) else text


@built_once
def _aliases(actor: Actor, keys: tuple[str, ...]) -> QuerySet[Any, Any]:
    """With their notebooks, latest first."""
    aliases = NotebookAlias.objects.filter(
        notebook__in=Notebook.objects.visible_to(actor), key__in=keys
    )
    of_notebook = (f"notebook__{name}" for name in _FIELDS)
    return aliases.order_by("-seen_at").values_list("key", "is_remote", *of_notebook)


def match_project(actor: Actor, where: Whereabouts) -> ProjectMatch:
    """By path and then by remote, except that a different remote overrides a path."""
    paths = [path_key(path) for path in (where.path, *where.other_paths)]
    at_path: dict[str, list[Notebook]] = {}
    at_remote: dict[str, list[Notebook]] = {}
    for key, is_remote, *values in _aliases(actor, (*paths, *where.remotes)):
        notebook = Notebook.from_db(DEFAULT_DB_ALIAS, _FIELDS, values)
        (at_remote if is_remote else at_path).setdefault(key, []).append(notebook)
    by_path = [notebook for path in paths for notebook in at_path.get(path, [])]
    by_remote = {n: remote for remote in where.remotes for n in at_remote.get(remote, [])[::-1]}
    for notebook in by_path:
        if not (where.remotes and notebook.remote) or notebook in by_remote:
            latest = at_path.get(paths[0], [None])[0] == notebook
            settled = latest and path_key(notebook.path) == paths[0] and not where.detected_remote
            return ProjectMatch(
                notebook, settled=settled and bool(notebook.remote or not where.remotes)
            )
    if by_remote:
        return ProjectMatch(*next(iter(by_remote.items())))
    return ProjectMatch(None, displaced=next(iter(by_path), None))


def find_project(actor: Actor, where: Whereabouts) -> ProjectMatch:
    """As `match_project`, and a project that has moved is remembered at its new place."""
    match = match_project(actor, where)
    if match.notebook and not match.settled and actor.can(Right.PROPOSE):
        relocate(match.notebook, where)
    return match


@transaction.atomic
def register_project(
    actor: Actor, where: Whereabouts, name: str = "", project_id: str = ""
) -> Notebook:
    """Find the project or make it. A new one takes `project_id` if that is free."""
    actor.require(Right.PROPOSE)
    # Two clients that start together must not make two notebooks.
    User.objects.select_for_update(no_key=True).values("pk").get(pk=actor.user.pk)
    if existing := match_project(actor, where).notebook:
        return existing
    if Notebook.objects.filter(user=actor.user).count() >= MAX_PROJECTS:
        raise UserError(f"You have {MAX_PROJECTS:,} notebooks, which is the limit.")
    folder_name = posixpath.basename(plain_path(where.path).rstrip("/"))
    notebook = Notebook(
        organization=actor.organization, user=actor.user, name=_name(name or folder_name)
    )
    if project_id and not Notebook.objects.filter(project_id=project_id).exists():
        notebook.project_id = project_id
    notebook.save()
    relocate(notebook, where)
    _require_visible(actor, notebook)
    return notebook


@transaction.atomic
def relocate(notebook: Notebook, where: Whereabouts, *, new_remote: bool = False) -> None:
    """Remember where the project is now. A fork's remote is taken on only with `new_remote`."""
    Notebook.objects.select_for_update().values("pk").get(pk=notebook.pk)
    notebook.path = storable(where.path)
    _remember(notebook, path_key(where.path), is_remote=False)
    if where.remotes and (new_remote or not notebook.remote):
        notebook.remote = where.remotes[0]
        _remember(notebook, notebook.remote, is_remote=True)
    if where.detected_remote:
        _remember(notebook, where.detected_remote, is_remote=True)
    notebook.save(update_fields=["path", "remote"])
    paths = notebook.aliases.filter(is_remote=False).order_by("-seen_at")
    notebook.aliases.filter(
        pk__in=list(paths.values_list("pk", flat=True)[_ALIASES_KEPT:])
    ).delete()


@transaction.atomic
def relink_project(actor: Actor, notebook: Notebook, where: Whereabouts) -> None:
    """The user says that this is the same project, moved or with a renamed remote."""
    actor.require(Right.PROPOSE)
    others = Notebook.objects.visible_to(actor).exclude(pk=notebook.pk)
    keys = [path_key(where.path), *where.remotes[:1]]
    NotebookAlias.objects.filter(notebook__in=others, key__in=keys).delete()
    relocate(notebook, where, new_remote=True)


def rename_project(actor: Actor, notebook: Notebook, name: str) -> None:
    actor.require(Right.PROPOSE)
    notebook.name = _name(name)
    notebook.save(update_fields=["name"])


def delete_project(actor: Actor, notebook: Notebook) -> None:
    """With every revision, and its files."""
    actor.require(Right.PROPOSE)
    folder = folder_of(notebook)
    notebook.delete()
    if folder and folder.exists():
        shutil.rmtree(folder)


def project_by_id(actor: Actor, project_id: str) -> Notebook:
    if notebook := find_by_id(actor, clean_text(project_id)):
        return notebook
    raise NotFound(f"You have no notebook with the id {shorten(project_id, 40)!r}.")


def projects_of(actor: Actor) -> QuerySet[Notebook]:
    return Notebook.objects.visible_to(actor).order_by("name", "pk")


@built_once
def latest_projects(actor: Actor) -> QuerySet[Any, Any]:
    dated = projects_of(actor).annotate(updated=Coalesce(Max("sections__updated_at"), "created_at"))
    return dated.order_by("-updated", "name", "pk").values_list(
        "name", "project_id", "path", "remote", "updated"
    )


def find_by_id(actor: Actor, project_id: str) -> Notebook | None:
    rows = _with_id(actor, project_id)
    return Notebook.from_db(DEFAULT_DB_ALIAS, _FIELDS, rows[0]) if rows else None


@built_once
def _with_id(actor: Actor, project_id: str) -> QuerySet[Any, Any]:
    return projects_of(actor).filter(project_id=project_id).values_list(*_FIELDS)


def _require_visible(actor: Actor, notebook: Notebook) -> None:
    if not Notebook.objects.visible_to(actor).filter(pk=notebook.pk).exists():
        raise Forbidden("This token is bound to another repository.")


def _remember(notebook: Notebook, key: str, *, is_remote: bool) -> None:
    if not notebook.aliases.filter(key=key, is_remote=is_remote).update(seen_at=timezone.now()):
        notebook.aliases.create(key=key, is_remote=is_remote)


def _name(typed: str) -> str:
    return one_line(clean_text(typed), 200) or "project"
