"""Where any member proposes a context."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from contexts.access import Right
from contexts.errors import UserError
from contexts.models import Context
from memory_site.actors import actor_of
from memory_site.admin.forms import PlacedContentForm, tell_of_saving
from memory_site.admin.site import site
from proposals.models import Origin
from proposals.submission import submit_proposal

site.link("Knowledge", 25, "Propose", "add_comment", "propose", Right.PROPOSE)


def proposal_form(request: HttpRequest, draft: Mapping[str, Any]) -> HttpResponse:
    return _page(request, PlacedContentForm(actor_of(request), None, None, draft))


def _page(request: HttpRequest, form: PlacedContentForm) -> HttpResponse:
    return site.render(request, "admin/contexts/propose.html", "Propose", form=form)


@site.page("propose/", "propose", Right.PROPOSE)
def propose(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        named = request.GET.get("repo")
        return proposal_form(request, {"repository": named} if named else {})
    actor = actor_of(request)
    form = PlacedContentForm(actor, request.POST, None)
    if not form.is_valid():
        return _page(request, form)
    try:
        submission = submit_proposal(actor, form.place, form.content, Origin.PERSON)
    except UserError as error:
        form.refuse(error)
        return _page(request, form)
    tell_of_saving(request, form)
    item = submission.item
    if isinstance(item, Context):
        messages.info(request, "Already known: this context says so, and agents get it.")
        return redirect("admin:contexts_context_change", item.pk)
    if not submission.created:
        messages.info(request, f"Already known: this was proposed before, and is {item.status}.")
        return redirect("admin:review_proposal", item.pk)
    messages.success(request, "Proposed. Agents get it once a reviewer has approved it.")
    return redirect(reverse("admin:proposals_proposal_changelist", query={"proposer": "me"}))
