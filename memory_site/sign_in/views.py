import time
from typing import Any

from allauth.account import views as allauth_views
from allauth.account.forms import SetPasswordForm
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from contexts.accounts import redeem_sign_in_secret, sign_in_link_user
from contexts.models import User

# Where someone was going when they left the sign-in page to fetch a link.
_DESTINATION = "teamlore_next"
_LINK_FOLLOWED = "link_followed_at"
_FRESH_SECONDS = 15 * 60


def sign_in(request: HttpRequest, user: User) -> None:
    login(request, user, backend=settings.AUTHENTICATION_BACKENDS[0])


class SignInView(allauth_views.LoginView):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().get(request, *args, **kwargs)
        if destination := self.get_next_url():
            response.set_signed_cookie(
                _DESTINATION, destination, max_age=_FRESH_SECONDS, httponly=True, samesite="Lax"
            )
        return response


def _opened_on_this_machine(request: HttpRequest) -> bool:
    """A person opened it in their own browser, on a server that no chat or mail scanner reaches."""
    return (
        not settings.PUBLIC_URL
        and split_domain_port(request.get_host())[0] in ("localhost", "127.0.0.1", "[::1]")
        and request.headers.get("Sec-Fetch-Site") == "none"
        and request.headers.get("Sec-Fetch-User") == "?1"
        and "Sec-Purpose" not in request.headers  # Sent with a prefetch.
    )


@never_cache
def follow_sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    """It takes a click, so that a preview of the link does not use it up."""
    confirmed = request.method == "POST" or _opened_on_this_machine(request)
    if not confirmed and (holder := sign_in_link_user(secret)):
        return render(request, "team/sign_in_link.html", {"holder": holder})
    if user := redeem_sign_in_secret(secret):
        sign_in(request, user)
        request.session[_LINK_FOLLOWED] = time.time()
    elif request.user.is_authenticated:
        messages.info(request, f"That link no longer works. You are signed in as {request.user}.")
    else:
        problem = "That link has expired or was already used. `teamlore login` prints a new one."
        return render(request, "team/problem.html", {"problem": problem}, status=403)
    response = redirect(request.get_signed_cookie(_DESTINATION, None) or "admin:index")
    response.delete_cookie(_DESTINATION)
    return response


class PasswordView(allauth_views.PasswordChangeView):
    """A link from the operator is how a forgotten password is replaced, so it is not asked for."""

    def get_form_class(self) -> Any:
        fresh = time.time() - self.request.session.get(_LINK_FOLLOWED, 0) < _FRESH_SECONDS
        return SetPasswordForm if fresh else super().get_form_class()
