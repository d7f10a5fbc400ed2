from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from contexts import members
from contexts.access import Right
from contexts.accounts import rename_organization, secret_digest
from contexts.errors import Invalid
from contexts.models import Role
from memory_site.actors import actor_of
from memory_site.admin.shown_once import carried_secret, forget_secret, redirect_with_secret
from memory_site.admin.site import site
from memory_site.admin.stale import require_shown

site.link("Organization", 10, "Members", "group", "members", Right.MANAGE)


@site.page("members/", "members", Right.MANAGE)
def members_page(request: HttpRequest) -> HttpResponse:
    actor, problem = actor_of(request), None
    if request.method == "POST":
        email, role = request.POST.get("email", ""), request.POST.get("role", "")
        try:
            return redirect_with_secret(request, members.invite(actor, email, role))
        except Invalid as error:
            problem = error.problem
    secret = carried_secret(request)
    invitations = actor.organization.invitations.order_by("email")
    page = site.render(
        request,
        "admin/team/members.html",
        "Members",
        members=members.members_of(actor),
        invitations=invitations,
        roles=Role.choices[::-1],
        problem=problem,
        invited=secret and invitations.filter(digest=secret_digest(secret)).first(),
        invitation_link=secret and request.build_absolute_uri(reverse("invitation", args=[secret])),
        days=members.INVITATION_LIFETIME.days,
    )
    return forget_secret(request, page)


@site.page("members/<int:member_id>/role/", "member_role", Right.MANAGE)
@require_POST
@transaction.atomic
def change_role(request: HttpRequest, member_id: int) -> HttpResponse:
    actor = actor_of(request)
    member = members.lock_member(actor, member_id)
    require_shown(request, member.role, f"The role of {member}")
    member = members.change_role(actor, member_id, request.POST.get("role", ""))
    messages.success(request, f"{member} now has the role of {member.role}.")
    return redirect("admin:index" if member.user == request.user else "admin:members")


@site.page("members/<int:member_id>/remove/", "member_remove", Right.MANAGE)
@require_POST
def remove_member(request: HttpRequest, member_id: int) -> HttpResponse:
    member = members.remove_member(actor_of(request), member_id)
    messages.success(request, f"{member} is removed, and their tokens no longer work.")
    return redirect("admin:index" if member.user == request.user else "admin:members")


@site.page("invitations/<int:invitation_id>/withdraw/", "invitation_withdraw", Right.MANAGE)
@require_POST
def withdraw_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    invitation = members.withdraw_invitation(actor_of(request), invitation_id)
    messages.success(request, f"The link sent to {invitation} no longer works.")
    return redirect("admin:members")


@site.page("organization/rename/", "organization_rename", Right.MANAGE)
@require_POST
def rename(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_shown(request, actor.organization.name, "The organization's name")
    renamed = rename_organization(actor, request.POST.get("name", ""))
    messages.success(request, f"Renamed the organization to {renamed}.")
    return redirect("admin:members")
