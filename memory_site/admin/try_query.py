"""A page on which a person sees exactly what an agent would be told, and why."""

from django.http import HttpRequest, HttpResponse

from contexts.errors import Invalid
from contexts.models import Repository
from contexts.retrieval import Query, retrieve
from ingestion.repositories.locate import Located
from mcp_bridge.answers import answer_query
from memory_site.actors import actor_of
from memory_site.admin.base import find_repository, number
from memory_site.admin.site import site

site.link("Knowledge", 40, "Try a query", "manage_search", "try_query")


@site.page("try/", "try_query")
def try_query(request: HttpRequest) -> HttpResponse:
    actor, typed = actor_of(request), request.GET
    repositories = list(Repository.objects.visible_to(actor).order_by("name"))
    repository = next(iter(repositories), None)
    if typed.get("repo"):
        repository = find_repository(request, number(typed["repo"]))
    answer, error = None, ""
    try:
        query = Query(
            paths=typed.get("paths", "").splitlines(),
            symbols=typed.get("symbols", "").replace(",", " ").split(),
            intent=typed.get("intent", ""),
        )
        if repository:
            answer = answer_query(actor, Located(repository), query, None)
        else:
            answer = retrieve(actor, None, query)
    except Invalid as invalid:
        error = str(invalid)
    return site.render(
        request,
        "admin/try_query.html",
        "Try a query",
        repositories=repositories,
        repository=repository,
        typed=typed,
        answer=answer,
        error=error,
    )
