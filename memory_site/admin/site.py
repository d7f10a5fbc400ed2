"""The admin site: who may enter, its sidebar, and how a user's mistake is shown."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    JsonResponse,
)
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from unfold.sites import UnfoldAdminSite

from contexts.access import Right
from contexts.accounts import active_memberships
from contexts.errors import Forbidden, NotFound, UserError
from memory_site.actors import (
    CURRENT_ORGANIZATION,
    act_as,
    actor_of,
    session_actor,
    switch_organization,
)

View = TypeVar("View", bound=Callable[..., HttpResponseBase])

SECTIONS = ("Knowledge", "Code", "Personal", "Organization")
# Stock routes that bypass the access rule or duplicate a page of ours.
_UNUSED_ROUTES = {
    *("search", "index", "view_on_site", "autocomplete"),
    *("password_change", "password_change_done"),
}


@dataclass(frozen=True)
class Link:
    section: str
    order: int
    title: str
    icon: str
    url_name: str
    right: Right


class Site(UnfoldAdminSite):
    def __init__(self) -> None:
        super().__init__()
        self.disable_action("delete_selected")
        self._pages: list[URLPattern] = []
        self._links: list[Link] = []

    def page(self, route: str, name: str, right: Right = Right.READ) -> Callable[[View], View]:
        """Serve a view at /admin/<route>, as `admin:<name>`, to members who have the right."""

        def register(view: View) -> View:
            @wraps(view)
            def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
                actor_of(request).require(right)
                return view(request, **kwargs)

            self._pages.append(path(route, self.admin_view(guarded), name=name))
            return view

        return register

    def link(
        self,
        section: str,
        order: int,
        title: str,
        icon: str,
        url_name: str,
        right: Right = Right.READ,
    ) -> None:
        """Add a sidebar entry to one of `SECTIONS`. The icon is a Material Symbols name."""
        self._links.append(Link(section, order, title, icon, url_name, right))

    def render(
        self, request: HttpRequest, template: str, title: str, status: int = 200, /, **context: Any
    ) -> TemplateResponse:
        request.current_app = self.name
        context = self.each_context(request) | {"title": title} | context
        return TemplateResponse(request, template, context, status=status)

    def has_permission(self, request: HttpRequest) -> bool:
        return session_actor(request) is not None

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        actor = session_actor(request)
        subheader = {"site_subheader": actor and actor.organization.name}
        return super().each_context(request) | subheader | viewer(request)

    def get_urls(self) -> list[URLPattern]:
        stock = [u for u in super().get_urls() if getattr(u, "name", "") not in _UNUSED_ROUTES]
        return self._pages + stock

    def app_index(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("admin:index")

    def login(self, request: HttpRequest, extra_context: object = None) -> HttpResponse:
        from memory_site.sign_in import sign_in_page

        return sign_in_page(request)

    def _links_for(self, request: HttpRequest) -> dict[Link, str]:
        return {
            link: reverse(f"admin:{link.url_name}")
            for link in sorted(self._links, key=lambda link: link.order)
            if actor_of(request).can(link.right)
        }

    def _link_above(self, request: HttpRequest) -> str:
        urls = self._links_for(request).values()
        return max((url for url in urls if request.path.startswith(url)), key=len)

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        links, here = self._links_for(request), self._link_above(request)
        sections = [
            {
                "title": section,
                "items": [
                    {
                        "title": link.title,
                        "icon": link.icon,
                        "link": url,
                        "active": url == here,
                        "has_permission": True,
                    }
                    for link, url in links.items()
                    if link.section == section
                ],
            }
            for section in SECTIONS
        ]
        return [section for section in sections if section["items"]]

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @wraps(view)
        def explained(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            try:
                _notice_removal(request)
                response = view(request, *args, **kwargs)
            except (Http404, UserError) as error:
                if kwargs and (offer := self._offer_switch(request, error, view, kwargs)):
                    return offer
                return _explain(request, error)
            if response.status_code == 405 and request.method == "GET":
                # A button's address, reached by Back, or by signing in again after pressing it.
                messages.warning(request, "Nothing was changed.")
                return redirect(self._link_above(request))
            return response

        return super().admin_view(explained, cacheable)

    def _offer_switch(
        self, request: HttpRequest, error: Exception, view: Callable[..., Any], kwargs: Any
    ) -> HttpResponse | None:
        """A link may lead into another of the visitor's organizations."""
        missing = isinstance(error, Http404 | NotFound | Forbidden)
        if not missing or request.method != "GET" or wants_json(request):
            return None
        actor = actor_of(request)
        others = active_memberships().filter(user=actor.user)
        for member in others.exclude(organization=actor.organization):
            act_as(trial := copy(request), member)
            with suppress(Http404, PermissionDenied, UserError):
                view(trial, **kwargs)
                title = f"In {member.organization}"
                return self.render(request, "admin/team/elsewhere.html", title, 404, member=member)
        return None


def viewer(request: HttpRequest) -> dict[str, Any]:
    """What every template may ask about the person who sees it."""
    actor = session_actor(request)
    return {
        "actor": actor,
        "may_review": actor and actor.can(Right.REVIEW),
        "may_manage": actor and actor.can(Right.MANAGE),
    }


def _notice_removal(request: HttpRequest) -> None:
    """Someone removed from one organization falls to their next, but their open forms must not."""
    organization = actor_of(request).organization
    if request.session.setdefault(CURRENT_ORGANIZATION, organization.pk) == organization.pk:
        return
    if request.method == "POST":
        raise Forbidden("Nothing was changed: you are no longer a member of that organization.")
    switch_organization(request, organization)
    messages.warning(request, f"Your other membership has ended. This is {organization}.")


def wants_json(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json"


def _explain(request: HttpRequest, error: Http404 | UserError) -> HttpResponseBase:
    if isinstance(error, Http404):
        raise error
    if wants_json(request):
        return JsonResponse({"error": str(error)}, status=error.http_status)
    if isinstance(error, NotFound):
        raise Http404(str(error))
    if isinstance(error, Forbidden):
        raise PermissionDenied(str(error))
    messages.error(request, str(error))
    return go_back(request) if request.method == "POST" else redirect("admin:index")


def go_back(request: HttpRequest) -> HttpResponse:
    """After a POST, return to the page that it came from."""
    return redirect_within(request, request.headers.get("Referer", ""))


def redirect_within(request: HttpRequest, url: str) -> HttpResponse:
    """To an address that the request gave, if it is this site's."""
    ours = url_has_allowed_host_and_scheme(url, {request.get_host()})
    return HttpResponseRedirect(url if ours else reverse("admin:index"))


site = Site()
