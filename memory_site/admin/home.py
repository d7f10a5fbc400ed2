"""The first page: each repository's state, and what to do next."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse

from contexts.embedding.model import model_problem
from contexts.models import Context, Repository
from ingestion.scan_runs.schedule import scheduler_health
from memory_site.actors import actor_of
from memory_site.admin.site import site
from proposals.models import Action, Proposal, State

site.link("Knowledge", 0, "Home", "home", "index")


def _approval_rate(counts: Counter[str]) -> int | None:
    decided = counts[State.APPROVED] + counts[State.REJECTED]
    return round(100 * counts[State.APPROVED] / decided) if decided else None


@site.page("", "index")
def home(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    repositories = Repository.objects.visible_to(actor)
    proposals = Proposal.objects.visible_to(actor)
    counts: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
    for rows in (
        proposals.filter(action=Action.ADD),
        # Replaces the pending count above with one that has re-checks too.
        proposals.pending(),
        Context.objects.visible_to(actor),
    ):
        grouped = rows.values_list("repository", "status").annotate(count=Count("*"))
        for repository, status, count in grouped:
            counts[repository][status] = count
    cards: list[dict[str, Any]] = [
        {"repository": each, "counts": counts[each.pk], "rate": _approval_rate(counts[each.pk])}
        for each in repositories.select_related("scan").order_by("name")
    ]
    return site.render(
        request,
        "admin/home.html",
        "Home",
        cards=cards,
        problems=filter(None, [scheduler_health(repositories).problem, model_problem()]),
        total=sum(counts.values(), Counter[str]()),
    )
