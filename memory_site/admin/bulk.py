"""Decide several proposals at once, such as a rule file's, and take such decisions back."""

from collections import Counter

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from contexts.access import Right
from contexts.errors import Conflict, UserError
from contexts.models import Context
from memory_site.actors import actor_of
from memory_site.admin.base import numbers, ticked_versions
from memory_site.admin.forms import tell_of_redaction
from memory_site.admin.review import posted_time
from memory_site.admin.site import site
from proposals import review
from proposals.models import Proposal, State
from proposals.resemblance import contradictions
from proposals.serialization import RELATED
from proposals.spread import QUEUE_FLOOR

# Django refuses a form with more than 1,000 fields.
MAX_ROWS = 400
# The session key of the rules that this person left unticked, which stay unticked.
_LEFT_OUT = "rules_left_out"
_MAX_LEFT_OUT = 2_000
_MOST_LINKED = 10


def reopen_url(ids: list[int]) -> str:
    return reverse("admin:review_reopen", query={"ids": " ".join(map(str, ids))})


def decide_each(
    request: HttpRequest, versions: dict[int, int | None], *, approve: bool, reason: str = ""
) -> None:
    """Approve or reject several. One that someone else has changed is left, and named."""
    actor, done = actor_of(request), []
    rivals = contradictions(actor, Proposal.objects.filter(pk__in=versions)) if approve else {}
    with transaction.atomic():
        for pk, version in versions.items():
            try:
                if approve:
                    review.approve_proposal(actor, pk, version=version)
                else:
                    review.reject_proposal(actor, pk, reason, version)
                done.append(pk)
            except Conflict as conflict:
                messages.warning(request, str(conflict))
    if outcomes := Counter(map(review.outcome, Proposal.objects.filter(pk__in=done))):
        said = ", ".join(f"{word} {n} proposal{pluralize(n)}" for word, n in outcomes.items())
        undo = format_html('<a href="{}"><u>Undo</u></a>', reopen_url(done))
        messages.success(request, format_html("{}. {}", said.capitalize(), undo))
        tell_of_redaction(request, reason)
    elif not versions:
        messages.warning(request, "Nothing was ticked.")
    if opposed := Context.objects.filter(approvals__in=rivals.keys() & done).order_by("pk"):
        links = (
            (reverse("admin:contexts_context_change", args=[each.pk]), each.pk)
            for each in opposed[:_MOST_LINKED]
        )
        named = format_html_join(", ", '<a href="{}"><u>context {}</u></a>', links)
        rest = f" and {len(opposed) - _MOST_LINKED} more" if opposed[_MOST_LINKED:] else ""
        warning = "May contradict an older context, which is still served: {}{}."
        messages.warning(request, format_html(warning, named, rest))


@site.page("review/group/<int:pk>/", "review_group", Right.REVIEW)
def group(request: HttpRequest, pk: int) -> HttpResponse:
    """All that came from the same rule file or ADR folder as this proposal."""
    first = review.find_proposal(actor_of(request), pk)
    if not first.group:
        raise Http404
    members = Proposal.objects.visible_to(actor_of(request))
    members = members.filter(repository=first.repository, group=first.group)
    waiting, left_out = members.pending(), request.session.get(_LEFT_OUT, [])
    if request.method == "POST":
        if (decision := request.POST.get("decision")) not in ("approve", "reject"):
            raise UserError("Choose approve or reject.")
        versions = ticked_versions(request, "proposal", members)
        decide_each(request, versions, approve=decision == "approve")
        shown = numbers(name.removeprefix("version-") for name in request.POST)
        request.session[_LEFT_OUT] = [*left_out, *set(shown) - set(versions)][-_MAX_LEFT_OUT:]
        return redirect(request.path if waiting.exists() else "admin:review")
    proposals = waiting.select_related(*RELATED).order_by("pk")[:MAX_ROWS]
    rivals = contradictions(actor_of(request), proposals)
    return site.render(
        request,
        "admin/review/group.html",
        f"Review {first.group}",
        first=first,
        total=waiting.count(),
        rows=[(each, rivals.get(each.pk)) for each in proposals],
        left_out=set(left_out),
        floor=QUEUE_FLOOR,
    )


@site.page("review/reopen/", "review_reopen", Right.REVIEW)
def reopen(request: HttpRequest) -> HttpResponse:
    """Lists the decisions named by `ids` with what undoing each does, and undoes the ticked."""
    actor = actor_of(request)
    visible = Proposal.objects.visible_to(actor).order_by("pk")
    if request.method != "POST":
        named = visible.filter(pk__in=numbers(request.GET.get("ids", "").split())[:MAX_ROWS])
        decided = named.filter(status__in=(State.APPROVED, State.REJECTED))
        rows = [(each, review.outcome(each)) for each in decided.select_related("reviewer")]
        return site.render(request, "admin/review/reopen.html", "Undo decisions", rows=rows)
    ticked, count = visible.filter(pk__in=numbers(request.POST.getlist("proposal"))), 0
    with transaction.atomic():
        # The latest first, since it may have superseded an earlier one's context.
        for pk in list(ticked.order_by("-reviewed_at").values_list("pk", flat=True)):
            try:
                review.undo_decision(actor, pk, posted_time(request, f"decided_at-{pk}"))
                count += 1
            except Conflict as conflict:
                messages.warning(request, str(conflict))
    messages.success(request, f"Put {count} proposal{pluralize(count)} back in the queue.")
    return redirect("admin:proposals_proposal_changelist")
