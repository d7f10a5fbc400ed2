"""A user's own notebooks: read, edit, restore, and propose a passage to the team."""

import re

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Q
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from contexts.access import Right
from contexts.errors import Invalid, NotFound, UserError
from contexts.models import Notebook, Section, SectionRevision, Writer
from contexts.values import content_json
from memory_site.actors import actor_of
from memory_site.admin.base import numbers
from memory_site.admin.notes import render_notes
from memory_site.admin.propose import proposal_form
from memory_site.admin.site import site
from memory_site.admin.stale import require_shown
from notebooks.files import folder_of
from notebooks.listing import connected_repository
from notebooks.names import SECTIONS
from notebooks.registry import delete_project, project_by_id, projects_of
from notebooks.sections import Contents, Outdated, read_notebook, save_sections, text_at

site.link("Personal", 10, "Notebooks", "menu_book", "notebooks")

_PASSAGE = re.compile(r"(\w+):(\d{1,9}):(\d{1,9}):(\d{1,9})")
_PER_PAGE = 50


def _section(request: HttpRequest, project: str, name: str) -> tuple[Notebook, Section]:
    notebook = project_by_id(actor_of(request), project)
    if section := read_notebook(notebook).sections.get(name):
        return notebook, section
    raise NotFound(f"{notebook.name} has no such section.")


def _seen(request: HttpRequest, name: str) -> dict[str, int]:
    """The section's revision that the form showed."""
    if shown := numbers(request.POST.getlist("revision")):
        return {name: shown[0]}
    raise Invalid("revision", "must be a number")


def _writes(contents: Contents) -> int:
    return sum(section.revision for section in contents.sections.values())


@site.page("notebooks/", "notebooks")
def notebooks(request: HttpRequest) -> HttpResponse:
    rows = projects_of(actor_of(request)).annotate(
        updated=Max("sections__updated_at"), filled=Count("sections", ~Q(sections__text=""))
    )
    page = Paginator(rows, _PER_PAGE).get_page(request.GET.get("page"))
    return site.render(request, "admin/notebooks/list.html", "Notebooks", page=page)


@site.page("notebooks/<str:project>/", "notebook")
def notebook(request: HttpRequest, project: str) -> HttpResponse:
    actor = actor_of(request)
    found = project_by_id(actor, project)
    contents = read_notebook(found)
    sections = [
        {
            "section": section,
            "purpose": SECTIONS.get(name, ""),
            "html": render_notes(section.text, f"{name}:{section.revision}"),
            "problem": contents.unreadable.get(name),
        }
        for name, section in contents.sections.items()
    ]
    return site.render(
        request,
        "admin/notebooks/notebook.html",
        found.name,
        notebook=found,
        sections=sections,
        writes=_writes(contents),
        folder=actor.is_operator and folder_of(found),
    )


@site.page("notebooks/<str:project>/sections/<str:name>/", "notebook_section", Right.PROPOSE)
def edit_section(request: HttpRequest, project: str, name: str) -> HttpResponse:
    found, section = _section(request, project, name)
    draft, problem = request.POST.get("text", section.text), None
    if request.method == "POST":
        seen = _seen(request, name)
        try:
            save_sections(actor_of(request), found, {name: draft}, Writer.PAGE, seen=seen)
        except UserError as error:
            # Shown with the draft still in its box.
            problem = error
        else:
            messages.success(request, f"Saved {name}.")
            return redirect(reverse("admin:notebook", args=[project]) + f"#{name}")
    revisions = SectionRevision.objects.filter(section=section.pk).order_by("-number")
    revisions = revisions.annotate(size=Length("text")).defer("text")
    return site.render(
        request,
        "admin/notebooks/section.html",
        f"{found.name}: {name}",
        problem.http_status if problem else 200,
        notebook=found,
        section=section,
        draft=draft,
        problem=problem,
        outdated=isinstance(problem, Outdated),
        page=Paginator(revisions, _PER_PAGE).get_page(request.GET.get("page")),
    )


@site.page(
    "notebooks/<str:project>/sections/<str:name>/<int:number>/", "notebook_revision", Right.PROPOSE
)
def revision(request: HttpRequest, project: str, name: str, number: int) -> HttpResponse:
    found, section = _section(request, project, name)
    text = text_at(section, number)
    if request.method == "POST":
        seen = _seen(request, name)
        save_sections(actor_of(request), found, {name: text}, Writer.RESTORE, seen=seen)
        messages.success(request, f"Restored revision {number} of {name}.")
        return redirect(reverse("admin:notebook", args=[project]) + f"#{name}")
    return site.render(
        request,
        "admin/notebooks/revision.html",
        f"{found.name}: {name}, revision {number}",
        notebook=found,
        section=section,
        is_current=text == section.text,
        html=render_notes(text),
    )


@site.page("notebooks/<str:project>/propose/", "notebook_propose", Right.PROPOSE)
def propose(request: HttpRequest, project: str) -> HttpResponse:
    """The form that proposes a context, filled in from a passage."""
    from notebooks.promotion import draft_from_passage

    if not (place := _PASSAGE.fullmatch(request.GET.get("passage", ""))):
        raise Invalid("passage", "is required")
    found, section = _section(request, project, place[1])
    repository = connected_repository(actor_of(request), found)
    # From the revision that was on the screen, whatever has been written since.
    text = text_at(section, int(place[2]))
    draft = content_json(draft_from_passage(repository, text, int(place[3]), int(place[4])))
    return proposal_form(request, draft | {"repository": repository and repository.pk})


@site.page("notebooks/<str:project>/delete/", "delete_notebook", Right.PROPOSE)
@require_POST
def delete(request: HttpRequest, project: str) -> HttpResponse:
    actor = actor_of(request)
    found = project_by_id(actor, project)
    require_shown(request, _writes(read_notebook(found)), f"The notebook of {found.name}")
    delete_project(actor, found)
    messages.success(request, f"Deleted the notebook of {found.name}.")
    return redirect("admin:notebooks")
