"""Whether any of this pays: what checks catch, what is learned, and how long review takes."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse

from contexts.errors import NotFound
from contexts.models import Repository
from ingestion.checks.statistics import WEEKS, WeeklyFigures
from memory_site.actors import actor_of
from memory_site.admin.site import site

site.link("Knowledge", 80, "Impact", "monitoring", "impact")


@site.page("impact/", "impact")
def impact(request: HttpRequest) -> HttpResponse:
    actor, chosen = actor_of(request), request.GET.get("repo", "").strip()
    repositories = list(Repository.objects.visible_to(actor).order_by("name"))
    repository = next((r for r in repositories if chosen in (str(r.pk), r.name)), None)
    if chosen and repository is None:
        raise NotFound("There is no such repository.")
    figures = WeeklyFigures(actor, repository)
    weeks, violations, queue_age = figures.weeks, figures.violations(), figures.queue_age()
    return site.render(
        request,
        "admin/impact/page.html",
        f"Impact on {repository.name}" if repository else "Impact",
        repositories=repositories,
        repository=repository,
        weeks=WEEKS,
        violations=_chart(weeks, violations),
        said_again=_chart(weeks, {"said again": figures.said_again()}),
        learned=_chart(weeks, figures.learned()),
        queue_age=_chart(weeks, {"days": queue_age}) | {"totals": [("days now", queue_age[-1])]},
        most_catching=figures.most_catching(),
        noisy=figures.noisy(),
    )


def _chart(weeks: Sequence[datetime], series: Mapping[str, Sequence[int]]) -> dict[str, Any]:
    """A stacked column for each week."""
    columns = [
        {"week": week, "parts": parts, "total": sum(value for _, value in parts)}
        for n, week in enumerate(weeks)
        for parts in [[(str(name), values[n]) for name, values in series.items()]]
    ]
    return {
        "names": list(map(str, series)),
        "totals": [(str(name), sum(values)) for name, values in series.items()],
        "columns": columns,
        "highest": max(map(sum, zip(*series.values(), strict=True)), default=0),
    }
