"""Commit history: search, and a chart of categories over time. It reads rows, never git."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from contexts.content import clean_verbatim, shorten
from contexts.errors import Invalid, NotFound
from ingestion.history import answers
from ingestion.history.categories import CATEGORIES
from ingestion.history.files import commits_changing
from ingestion.history.statistics import timeline, totals
from ingestion.models import History
from memory_site.actors import actor_of
from memory_site.admin.base import numbers
from memory_site.admin.site import site

site.link("Code", 20, "History", "history", "history")

_PAGE = 50
_LABELS = 8


@site.page("history/", "history")
def history(request: HttpRequest) -> HttpResponse:
    visible = History.objects.visible_to(actor_of(request)).exclude(version="")
    histories = list(visible.select_related("repository").order_by("checkout", "repository__name"))
    wanted = numbers([request.GET.get("of", "")])
    chosen = next((each for each in histories if not wanted or each.pk in wanted), None)
    if chosen is None and wanted:
        raise NotFound("There is no such history.")
    found = _findings(request, chosen) if chosen else {}
    return site.render(
        request, "admin/history/page.html", "History", histories=histories, chosen=chosen, **found
    )


def _findings(request: HttpRequest, chosen: History) -> dict[str, object]:
    query = shorten(clean_verbatim(request.GET.get("q", "")).strip(), answers.MAX_QUERY)
    category = request.GET.get("category", "")
    category = category if category in CATEGORIES else ""
    find = answers.by_path if request.GET.get("in") == "paths" else answers.by_words
    counted, problem = totals(chosen), None

    def listing(number: int) -> answers.Listing:
        window = slice((number - 1) * _PAGE, number * _PAGE)
        if query:
            return find(chosen, query, window, category)
        return answers.latest(chosen, window, category)

    asked = max([1, *numbers([request.GET.get("page", "")])])
    asked = min(asked, counted.commits // _PAGE + 1)
    try:
        commits, total = listing(asked)
    except Invalid as error:
        commits, total, problem = [], 0, error.problem
    page = Paginator(range(total), _PAGE).get_page(asked)
    if total and page.number != asked:
        commits = listing(page.number).commits
    for commit in commits:
        commit["labels"] = [(name, CATEGORIES[name].label) for name in commit["categories"]]
    return {
        "query": query,
        "category": category,
        "category_label": category and CATEGORIES[category].label,
        "problem": problem,
        "names_a_path": find is answers.by_words and _is_path(chosen, query),
        "commits": commits,
        "page": page,
        "totals": counted,
        "legend": [(name, c.label, counted.categories[name]) for name, c in CATEGORIES.items()],
        "chart": None if query else _chart(chosen),
    }


def _is_path(chosen: History, query: str) -> bool:
    return bool((path := query.strip("/")) and commits_changing(chosen, path, 1))


def _chart(chosen: History) -> dict[str, object]:
    unit, periods = timeline(chosen)
    peak = max((counts.total() for _, counts in periods), default=0)
    step = max(1, -(-len(periods) // _LABELS))
    bars = [
        {
            "period": period,
            "labelled": number % step == 0,
            "parts": [
                (name, CATEGORIES[name].label, counts[name], f"{100 * counts[name] / peak:.2f}")
                for name in CATEGORIES
                if counts[name]
            ],
        }
        for number, (period, counts) in enumerate(periods)
    ]
    return {"unit": unit, "peak": peak, "bars": bars}
