"""Where a member says which CODEOWNERS entries are theirs."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from contexts.access import Right
from contexts.errors import Invalid
from ingestion.owners.routing import owned_by, ownership_of, set_ownership
from memory_site.actors import actor_of
from memory_site.admin.site import site
from memory_site.admin.stale import ShownForm
from proposals.models import Proposal

site.link("Personal", 50, "My code", "assignment_ind", "ownership", Right.REVIEW)


class OwnershipForm(ShownForm):
    handles = forms.CharField(
        label="Your names in CODEOWNERS",
        required=False,
        help_text="Such as @ada @acme/payments. Your e-mail address always counts.",
    )
    wants_digest = forms.BooleanField(required=False, label="E-mail me these once a week")


@site.page("ownership/", "ownership", Right.REVIEW)
def ownership(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    stored = ownership_of(actor)
    initial = {"handles": " ".join(stored.handles), "wants_digest": stored.wants_digest}
    form = OwnershipForm(request.POST if request.method == "POST" else None, initial)
    if not settings.SENDS_EMAIL:
        form.fields["wants_digest"].disabled = True
        form.fields["wants_digest"].label = "E-mail me these once a week (needs TEAMLORE_EMAIL_URL)"
    if form.is_valid():
        try:
            set_ownership(actor, **{name: form.cleaned_data[name] for name in initial})
            messages.success(request, "Saved.")
            return redirect("admin:ownership")
        except Invalid as error:
            form.refuse(error)
    mine = Proposal.objects.visible_to(actor).pending().filter(owned_by(actor)).count()
    return site.render(
        request, "admin/repositories/ownership.html", "My code", form=form, mine=mine
    )
