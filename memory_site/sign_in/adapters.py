"""Our rules for allauth: there is no open sign-up, and an address alone proves little."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from requests import RequestException

from contexts.errors import Forbidden, UserError
from contexts.members import accept_invitation
from contexts.models import User

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("admin:settings")

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # allauth adds the Host header, so each name or port would get its own allowance.
        return str(credentials.get("email", "")).lower()


class SocialAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        try:
            with transaction.atomic():
                sociallogin.connect(request, _user_for(sociallogin))
        except UserError as error:
            page = render(request, "team/problem.html", {"problem": error}, status=403)
            raise ImmediateHttpResponse(page) from None


def _user_for(login: SocialLogin) -> User:
    """Whose account a provider's identity joins, the first time that it is seen."""
    verified = [address.email.lower() for address in login.email_addresses if address.verified]
    if user := User.objects.filter(email__in=verified, address_unproven=False).first():
        return user
    destination = login.state.get("next") or ""
    secret = destination.rpartition("/")[2]
    if not secret or destination != reverse("invitation", args=[secret]):
        raise Forbidden(
            f"No member signs in with this {login.provider.name} account. Open your invitation "
            "link, or sign in another way and link the account under Settings."
        )
    user = accept_invitation(secret, None).user
    user.address_unproven = user.email not in verified
    login.state["next"] = reverse("admin:index")
    return user


class ProviderOutage(MiddlewareMixin):
    """allauth lets the error through when it cannot read a provider's configuration."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (isinstance(error, RequestException) and request.path.startswith("/accounts/")):
            return None
        logger.error("The sign-in provider did not answer: %s", error)
        problem = "The sign-in provider did not answer. Try again; the server's log has the cause."
        return render(request, "team/problem.html", {"problem": problem}, status=502)
