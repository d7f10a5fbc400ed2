"""The review page: one proposal at a time, beside its source. It works without JavaScript too."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from contexts.access import Right
from contexts.content import redaction_notice
from contexts.errors import Conflict, Invalid, NotFound, UserError
from ingestion.file_tree.store import scope_choices_for
from ingestion.owners.routing import owned_by
from memory_site import erasure
from memory_site.actors import actor_of
from memory_site.admin.base import find_repository, number, numbers
from memory_site.admin.forms import ContentForm
from memory_site.admin.site import go_back, site, viewer, wants_json
from memory_site.admin.sources import citations, diff_lines, uncited_code
from memory_site.admin.stale import require_rival_shown, require_shown
from memory_site.templatetags.pages import prose
from proposals import review
from proposals.models import OPEN, Action, Proposal, State
from proposals.models.proposal import ProposalQuerySet
from proposals.queue import show_more
from proposals.resemblance import resembling_contexts
from proposals.serialization import RELATED
from proposals.submission import withdraw_own_proposal

site.link("Knowledge", 10, "Review", "rate_review", "review", Right.REVIEW)

_GROUPS_SHOWN = 100


def _filters(request: HttpRequest) -> dict[str, list[Any]]:
    """Those in the address that narrow the queue."""
    filters: dict[str, list[Any]] = {n: numbers(request.GET.getlist(n)) for n in ("repo", "mine")}
    filters["action"] = [each for each in request.GET.getlist("action") if each in Action.values]
    return filters


def _in_view(request: HttpRequest) -> ProposalQuerySet:
    proposals, filters = Proposal.objects.visible_to(actor_of(request)), _filters(request)
    if filters["repo"]:
        proposals = proposals.filter(repository__in=filters["repo"])
    if filters["action"]:
        proposals = proposals.filter(action__in=filters["action"])
    return proposals.filter(owned_by(actor_of(request))) if filters["mine"] else proposals


def _form(request: HttpRequest, proposal: Proposal, data: Any = None) -> ContentForm:
    edits = review.reviewers_draft(proposal).get("edits")
    base = review.proposed_content(proposal)
    return ContentForm(actor_of(request), data, base, edits, proposal.repository)


def _card(request: HttpRequest, proposal: Proposal | None, form: ContentForm | None) -> dict:
    """What the page shows: the given proposal, or else the best that has not been skipped."""
    waiting = _in_view(request)
    queue = waiting.pending().filter(group="")
    skipped = numbers(request.GET.get("skip", "").split(","))
    proposal = (
        proposal or queue.exclude(pk__in=skipped).select_related(*RELATED).best_first().first()
    )
    grouped = waiting.pending().exclude(group="").values("repository", "repository__name", "group")
    groups = list(grouped.annotate(count=Count("pk"), first=Min("pk")).order_by("first"))
    card: dict[str, Any] = viewer(request) | {
        "proposal": proposal,
        "remaining": queue.count(),
        "groups": groups[:_GROUPS_SHOWN],
        "groups_omitted": len(groups[_GROUPS_SHOWN:]),
        "in_groups": sum(group["count"] for group in groups),
        "filters": urlencode(_filters(request), doseq=True),
    }
    if proposal is None:
        backlog = waiting.filter(status=State.BACKLOG).values("repository", "repository__name")
        return card | {"backlogs": backlog.annotate(count=Count("pk")).order_by("repository__name")}
    is_open, draft = proposal.status in OPEN, review.reviewers_draft(proposal)
    if form:
        draft = {"supersedes": _supersedes(request), "reason": request.POST.get("reason", "")}
    return card | {
        "is_open": is_open,
        "outcome": review.outcome(proposal),
        "form": form or _form(request, proposal),
        "draft": draft,
        "scopes_url": proposal.repository and reverse("admin:review_scopes", args=[proposal.pk]),
        "skip": ",".join(map(str, [*skipped, proposal.pk])),
        "citations": citations(proposal),
        "code": uncited_code(proposal),
        "diff": diff_lines(proposal.diff),
        "resemblances": resembling_contexts(actor_of(request), proposal) if is_open else [],
    }


def _supersedes(request: HttpRequest) -> list[int]:
    return numbers(request.POST.getlist("supersedes"))


def posted_time(request: HttpRequest, name: str) -> datetime | None:
    try:
        return datetime.fromisoformat(request.POST.get(name, "")) if name in request.POST else None
    except ValueError:
        raise Invalid(name, "is not a time") from None


def _show(
    request: HttpRequest,
    proposal: Proposal | None = None,
    refused: ContentForm | None = None,
    **news: str,
) -> HttpResponse:
    """`news` tells the page's script what was just done."""
    card = _card(request, proposal, refused)
    status = 400 if refused else 200
    if wants_json(request):
        html = render_to_string("admin/review/card.html", card, request)
        return JsonResponse({"html": html} | news, status=status)
    title = "Review" if card["may_review"] or not proposal else f"Proposal {proposal.pk}"
    return site.render(request, "admin/review/page.html", title, status, **card)


@site.page("review/", "review", Right.REVIEW)
def next_proposal(request: HttpRequest) -> HttpResponse:
    return _show(request)


@site.page("review/<int:pk>/", "review_proposal")
def one_proposal(request: HttpRequest, pk: int) -> HttpResponse:
    actor = actor_of(request)
    proposal = review.find_proposal(actor, pk)
    if request.method != "POST":
        return _show(request, proposal)
    actor.require(Right.REVIEW)
    version, decision = number(request.POST.get("version", "")), request.POST.get("decision")
    if decision == "undo":
        return _undo(request, pk)
    if decision == "erase":
        require_shown(request, proposal.version, f"Proposal {pk}", "version")
        erasure.erase_proposal(actor, pk)
        messages.success(request, f"Erased proposal {pk}.")
        return redirect("admin:proposals_proposal_changelist")
    typed: object = None
    if decision == "reject":
        typed = reason = request.POST.get("reason", "")
        review.reject_proposal(actor, pk, reason, version)
    elif decision == "retire" or (decision == "approve" and proposal.action == Action.RETIRE):
        review.approve_proposal(actor, pk, version=version, retire=True)
    elif decision == "approve":
        form = _form(request, proposal, request.POST)
        if not _approve(request, pk, version, form):
            return _show(request, proposal, form)
        typed = form.edits
    else:
        raise UserError("Choose approve, reject, retire or undo.")
    return _show_next(request, review.find_proposal(actor, pk), redaction_notice(typed))


def _approve(request: HttpRequest, pk: int, version: int | None, form: ContentForm) -> bool:
    """If it is refused, the form has the reason and what was typed."""
    rivals = _supersedes(request)
    if form.is_valid():
        try:
            with transaction.atomic():
                for rival in rivals:
                    require_rival_shown(request, rival)
                review.approve_proposal(
                    form.actor, pk, edits=form.parsed_edits, version=version, supersedes=rivals
                )
        except (Conflict, Invalid, NotFound) as error:
            form.refuse(error)
    return form.is_valid()


def _show_next(request: HttpRequest, decided: Proposal, notice: str) -> HttpResponse:
    done = prose(f"{review.outcome(decided).capitalize()}: {(decided.context or decided).summary}")
    if notice:
        done = format_html('{} <div class="tl-text">{}</div>', done, notice)
    if wants_json(request):
        return _show(request, done=done, decided_at=str(decided.reviewed_at))
    messages.success(request, done)
    return redirect(f"{reverse('admin:review')}?{request.GET.urlencode()}")


def _undo(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = review.undo_decision(actor_of(request), pk, posted_time(request, "decided_at"))
    done = "It is back in the queue, and waits for a decision."
    if wants_json(request):
        return _show(request, proposal, done=done)
    messages.success(request, done)
    return redirect("admin:review_proposal", pk)


@site.page("review/<int:pk>/withdraw/", "review_withdraw", Right.PROPOSE)
@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    withdraw_own_proposal(actor_of(request), pk)
    messages.success(request, "Withdrawn. No reviewer is asked about it.")
    return redirect("admin:review_proposal", pk)


@site.page("review/<int:pk>/scopes/", "review_scopes", Right.REVIEW)
def scopes(request: HttpRequest, pk: int) -> HttpResponse:
    """Asked for once the card is shown, since counting a large tree's files takes a while."""
    proposal = review.find_proposal(actor_of(request), pk)
    choices = scope_choices_for(proposal.repository, review.proposed_content(proposal))
    return JsonResponse({"choices": [each._asdict() for each in choices]})


@site.page("review/more/<int:pk>/", "review_more", Right.REVIEW)
@require_POST
def more(request: HttpRequest, pk: int) -> HttpResponse:
    if not show_more(actor_of(request), find_repository(request, pk)):
        messages.info(request, "Nothing moved: the queue is full or the backlog is empty.")
    return go_back(request)
