from allauth.account.forms import SetPasswordForm
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from contexts.errors import NotFound, UserError
from contexts.members import accept_invitation, find_invitation
from contexts.models import User
from memory_site.actors import session_actor, switch_organization
from memory_site.sign_in.views import sign_in


@never_cache
@sensitive_post_parameters()
def invitation_page(request: HttpRequest, secret: str) -> HttpResponse:
    """A GET changes nothing, so a chat program's preview does not use the link up."""
    try:
        return _answer(request, secret)
    except UserError as error:
        if isinstance(error, NotFound) and session_actor(request):  # As by Back after joining.
            messages.info(request, f"{error} You are signed in as {request.user}.")
            return redirect("admin:index")
        return render(request, "team/problem.html", {"problem": error}, status=error.http_status)


def _answer(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    visitor = request.user if isinstance(request.user, User) else None
    posted, form = request.method == "POST", None
    if visitor is None and not User.objects.filter(email=invitation.email).exists():
        form = SetPasswordForm(
            data=request.POST if posted else None, user=User(email=invitation.email)
        )
    if not posted or (form and not form.is_valid()):
        return render(request, "team/invitation.html", {"invitation": invitation, "form": form})
    if form:
        form.user.set_password(form.cleaned_data["password1"])  # Slow, so before the lock.
    with transaction.atomic():
        member = accept_invitation(secret, visitor)
        if form:
            member.user.password = form.user.password
            member.user.save()
    if form:
        sign_in(request, member.user)
    switch_organization(request, member.organization)
    messages.success(request, f"You have joined {member.organization}.")
    return redirect("admin:index")
