"""Whether a repository's knowledge is true, used, and where the work is."""

from django.http import HttpRequest, HttpResponse

from contexts.access import Right
from contexts.errors import NotFound
from ingestion.freshness import health
from memory_site.actors import actor_of
from memory_site.admin.base import find_repository
from memory_site.admin.site import site
from memory_site.templatetags.pages import served_as
from proposals.models import Action

_LISTED = 20
_FOLDERS_SHOWN = 100


@site.page("repositories/<int:pk>/health/", "repository_health")
def repository_health(request: HttpRequest, pk: int) -> HttpResponse:
    repository, parent = find_repository(request, pk), request.GET.get("folder", "").strip("/")
    folders = health.folder_map(repository, parent)
    if folders is None:
        raise NotFound("There is no such folder.")
    active = health.active_contexts(repository).only("summary", "end_condition", "created_at")
    ended, unserved = active.filter(end_condition_met=True), active.filter(usage=None)
    rechecks = repository.proposals.open().filter(action=Action.RECHECK)
    names = parent.split("/") if parent else []
    return site.render(
        request,
        "admin/health.html",
        f"Health of {repository.name}",
        repository=repository,
        counts=[(f, n, served_as(f)) for f, n in health.freshness_counts(repository).items()],
        rechecks=rechecks.count() if actor_of(request).can(Right.REVIEW) else 0,
        ended=ended.order_by("pk")[:_LISTED],
        ended_count=ended.count(),
        unserved=unserved.order_by("pk")[:_LISTED],
        unserved_count=unserved.count(),
        trail=[(name, "/".join(names[: n + 1])) for n, name in enumerate(names)],
        folders=folders[:_FOLDERS_SHOWN],
        folders_omitted=max(0, len(folders) - _FOLDERS_SHOWN),
        most_commits=max((folder.commits for folder in folders), default=0),
        most_contexts=max((folder.contexts for folder in folders), default=0),
        recent_commits=health.RECENT_COMMITS,
    )
