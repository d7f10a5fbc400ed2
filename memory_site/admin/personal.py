"""What is a member's own: their tokens, sign-in methods and choice of organization."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from contexts import tokens
from contexts.access import Actor
from contexts.accounts import active_memberships
from contexts.models import Repository, Token, TokenScope
from memory_site.actors import actor_of, switch_organization
from memory_site.admin.shown_once import carried_secret, forget_secret, redirect_with_secret
from memory_site.admin.site import redirect_within, site
from memory_site.remote_mcp.grants import live_grants

site.link("Personal", 90, "Settings", "settings", "settings")

_SCOPE_LABELS = {
    TokenScope.READ: "Read",
    TokenScope.PROPOSE: "Read and propose (for agents)",
    TokenScope.REVIEW: "Review: also approve and edit",
    TokenScope.MANAGE: "Manage: also connect and erase",
}


class TokenForm(forms.Form):
    name = forms.CharField(max_length=tokens.MAX_NAME)
    days = forms.IntegerField(
        label="Expires after (days)",
        required=False,
        min_value=1,
        max_value=tokens.MAX_DAYS,
        widget=forms.NumberInput({"placeholder": "Never"}),
    )
    field_order = ["name", "scope", "repository", "days"]

    def __init__(self, actor: Actor, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.fields["scope"] = forms.ChoiceField(
            choices=[(scope.value, _SCOPE_LABELS[scope]) for scope in tokens.scopes_of(actor)],
            initial=TokenScope.PROPOSE,
        )
        self.fields["repository"] = forms.ModelChoiceField(
            Repository.objects.visible_to(actor).order_by("name"),
            required=False,
            empty_label="All that you can see",
        )
        self.order_fields(self.field_order)


@site.page("settings/", "settings")
def settings_page(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    form = TokenForm(actor, request.POST if request.method == "POST" else None)
    if form.is_valid():
        return redirect_with_secret(request, tokens.create_token(actor, **form.cleaned_data)[1])
    listed = list(Token.objects.listed_for(actor).order_by("-pk"))
    page = site.render(
        request,
        "admin/team/settings.html",
        "Settings",
        form=form,
        secret=carried_secret(request),
        own_tokens=[token for token in listed if token.membership.user == actor.user],
        other_tokens=[token for token in listed if token.membership.user != actor.user],
        live_grants=live_grants([token.grant for token in listed if token.grant]),
    )
    return forget_secret(request, page)


@site.page("tokens/<int:token_id>/revoke/", "token_revoke")
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    messages.success(request, f"{tokens.revoke_token(actor_of(request), token_id)} is revoked.")
    return redirect("admin:settings")


@site.page("organizations/", "organizations")
def organizations_page(request: HttpRequest) -> HttpResponse:
    memberships = active_memberships().filter(user=actor_of(request).user)
    return site.render(
        request, "admin/team/organizations.html", "Organizations", memberships=memberships
    )


@site.page("organizations/<int:organization_id>/switch/", "organization_switch")
@require_POST
def switch(request: HttpRequest, organization_id: int) -> HttpResponse:
    memberships = active_memberships().filter(user=actor_of(request).user)
    member = get_object_or_404(memberships, organization__pk=organization_id)
    switch_organization(request, member.organization)
    messages.success(request, f"You are now working in {member.organization}.")
    return redirect_within(request, request.POST.get("next", ""))
