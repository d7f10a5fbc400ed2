"""Carry a new secret across the redirect to the page that shows it once. The server keeps none."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

_COOKIE = "teamlore_shown_once"
_SECONDS = 60


def redirect_with_secret(request: HttpRequest, secret: str) -> HttpResponse:
    """Back to the page that was posted to."""
    response = redirect(request.path)
    options = {"httponly": True, "samesite": "Strict", "secure": request.is_secure()}
    response.set_signed_cookie(
        _COOKIE, secret, str(request.user.pk), max_age=_SECONDS, path=request.path, **options
    )
    return response


def carried_secret(request: HttpRequest) -> str | None:
    return request.get_signed_cookie(_COOKIE, None, str(request.user.pk), _SECONDS)


def forget_secret(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if _COOKIE in request.COOKIES:
        response.delete_cookie(_COOKIE, request.path)
    return response
