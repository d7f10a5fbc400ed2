"""One context: write, edit, supersede, retire or erase it, and read its revisions."""

from itertools import pairwise
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from contexts import services
from contexts.access import Right
from contexts.checks.plain_form import checks_text
from contexts.errors import Invalid, UserError
from contexts.models import Context, Status
from contexts.values import content_json, stored_content
from memory_site import erasure
from memory_site.actors import actor_of
from memory_site.admin.base import number
from memory_site.admin.forms import PlacedContentForm, place_key, tell_of_redaction, tell_of_saving
from memory_site.admin.site import site
from memory_site.admin.sources import citations
from memory_site.admin.stale import locked_while_posting, require_rival_shown, require_shown
from memory_site.templatetags.pages import prose
from proposals.changes import request_change
from proposals.mentions import said_again
from proposals.models import Action, Origin, Proposal
from proposals.moving import move_context
from proposals.resemblance import resembling_contexts

SHOWN_REVISIONS = 100


def _to_page(pk: int) -> HttpResponse:
    return redirect("admin:contexts_context_change", pk)


def add_page(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    actor.require(Right.REVIEW)
    # Django's Add button passes on the filters of the list that it stands over.
    named = QueryDict(request.GET.get("_changelist_filters", "")).get("repo")
    draft = {"repository": named} if named else {}
    form = PlacedContentForm(actor, request.POST or None, None, draft)
    if form.is_valid():
        context = services.create_context(actor, form.place, form.content)
        messages.success(request, f"Added context {context.pk}. Agents get it from now on.")
        tell_of_saving(request, form)
        return _to_page(context.pk)
    return site.render(request, "admin/contexts/add.html", "Add context", form=form)


@locked_while_posting
def context_page(request: HttpRequest, pk: int) -> HttpResponse:
    actor = actor_of(request)
    context = services.find_context(actor, pk)
    form = PlacedContentForm(actor, request.POST or None, context.content)
    form.initial["repository"] = place_key(context.repository)
    if request.method == "POST":
        actor.require(Right.REVIEW)
        if form.is_valid() and _save(request, pk, form):
            return _to_page(pk)
    visible = Context.objects.visible_to(actor)
    is_active = context.status == Status.ACTIVE
    return site.render(
        request,
        "admin/contexts/page.html",
        f"Context {pk}",
        stored=context,
        form=form,
        said_again=said_again(context),
        citations=citations(context),
        history=_history(context),
        open_changes=Proposal.objects.visible_to(actor).open().filter(target=context),
        resemblances=resembling_contexts(actor, context) if is_active else [],
        replaced=_named_as_replaced(request, context) if is_active else None,
        successor=visible.filter(pk=context.superseded_by_id or 0).first(),
        superseded=visible.filter(superseded_by=context),
    )


def _named_as_replaced(request: HttpRequest, context: Context) -> Context | None:
    """The context whose number was typed, to be shown before it is superseded."""
    pk = number(request.GET.get("replaces", "").strip().removeprefix("#"))
    if pk in (None, context.pk):
        return None
    named = Context.objects.visible_to(actor_of(request)).filter(pk=pk, status=Status.ACTIVE)
    return (named.filter(repository=context.repository) if context.repository else named).first()


def _save(request: HttpRequest, pk: int, form: PlacedContentForm) -> bool:
    try:
        with transaction.atomic():
            services.edit_context(actor_of(request), pk, form.content)
            move_context(actor_of(request), pk, form.place)
    except Invalid as error:
        form.refuse(error)
        return False
    messages.success(request, "Saved." if form.changed_data else "Nothing had changed.")
    tell_of_saving(request, form)
    return True


def _history(context: Context) -> list[dict[str, Any]]:
    """Revisions, newest first, each with the fields that it changed."""
    revisions = list(context.revisions.order_by("-number")[: SHOWN_REVISIONS + 1])
    texts = [_as_text(revision.snapshot) for revision in revisions]
    # The first revision changes nothing.
    pairs = pairwise([*texts, *texts[-1:]])
    return [
        {"revision": revision, "changes": [(n, old[n], new[n]) for n in new if new[n] != old[n]]}
        for revision, (new, old) in zip(revisions, pairs, strict=True)
    ][:SHOWN_REVISIONS]


def _as_text(snapshot: dict[str, Any]) -> dict[str, str]:
    content = stored_content(snapshot)
    fields = content_json(content) | snapshot | {"checks": checks_text(content.checks)}
    return {
        name.replace("_", " "): ", ".join(value) if isinstance(value, list) else str(value)
        for name, value in fields.items()
        if name != "evidence"
    }


@site.page("contexts/<int:pk>/status/", "context_status", Right.REVIEW)
@require_POST
@locked_while_posting
def change_status(request: HttpRequest, pk: int) -> HttpResponse:
    actor = actor_of(request)
    context = services.find_context(actor, pk)
    require_shown(request, context.revision, f"Context {pk}")
    match request.POST.get("decision"):
        case "retire":
            services.retire_context(actor, pk)
            messages.success(request, f"Retired context {pk}. Agents no longer get it.")
        case "reactivate":
            services.reactivate_context(actor, pk)
            messages.success(request, f"Context {pk} is active again.")
        case "supersede":
            _supersede(request, context)
        case "erase":
            erasure.erase_context(actor, pk)
            messages.success(request, f"Erased context {pk}.")
            return redirect("admin:contexts_context_changelist")
        case _:
            raise UserError("Choose retire, reactivate, supersede or erase.")
    return _to_page(pk)


def _supersede(request: HttpRequest, successor: Context) -> None:
    pk = number(request.POST.get("replaced", "")) or 0
    require_rival_shown(request, pk)
    summary = services.supersede_context(actor_of(request), pk, successor).summary
    messages.success(request, prose(f"Superseded context {pk}. Agents no longer get: {summary}"))


@site.page("contexts/<int:pk>/flag/", "context_flag", Right.PROPOSE)
@require_POST
def flag(request: HttpRequest, pk: int) -> HttpResponse:
    reason = request.POST.get("reason", "")
    request_change(actor_of(request), pk, Action.RECHECK, reason, origin=Origin.PERSON)
    messages.success(request, "Flagged. A reviewer will look at it again.")
    tell_of_redaction(request, reason)
    return _to_page(pk)
