"""A form that is sent twice, as by a double click, acts once and gets the same redirect twice.

Django masks the CSRF token anew for each page, so equal bodies come from one copy of one form.
"""

import hashlib
import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable

from cryptography.fernet import Fernet
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone

from contexts.models.credentials import CacheEntry

View = Callable[[HttpRequest], HttpResponse]

_REMEMBERED_SECONDS = 60
_RUNNING = "running"


def answer_repeats(get_response: View) -> View:
    """Stands outside the session and CSRF middleware, whose cookies the repeat needs too."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not _is_page_form(request):
            return get_response(request)
        # With the origin in it, another site cannot hand a visitor its own sign-in.
        sent = f"{request.headers.get('Origin')} {request.get_full_path()} ".encode() + request.body
        digest = hashlib.sha512(sent).digest()
        # Cookies may hold a new secret, so only the same request can decrypt them.
        key, cipher = f"form:{digest[:32].hex()}", Fernet(urlsafe_b64encode(digest[32:]))
        if not cache.add(key, _RUNNING, _REMEMBERED_SECONDS) and (first := _first_answer(key)):
            return _redirect_from(cipher.decrypt(first))
        response = get_response(request)
        if response.status_code == 302:
            cookies = [cookie.OutputString() for cookie in response.cookies.values()]
            answer = json.dumps([response["Location"], cookies]).encode()
            cache.set(key, cipher.encrypt(answer), _REMEMBERED_SECONDS)
            CacheEntry.objects.filter(expires__lt=timezone.now()).delete()
        else:
            cache.delete(key)
        return response

    return middleware


def _is_page_form(request: HttpRequest) -> bool:
    return (
        request.method == "POST"
        and request.content_type == "application/x-www-form-urlencoded"
        and bool(request.COOKIES)
        and len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH
    )


def _first_answer(key: str) -> bytes | None:
    """Wait for the first request to end. None if it did not redirect, so changed nothing."""
    while (answer := cache.get(key)) == _RUNNING:
        time.sleep(0.05)
    return answer


def _redirect_from(answer: bytes) -> HttpResponse:
    location, cookies = json.loads(answer)
    response = HttpResponse(status=302, headers={"Location": location})
    for cookie in cookies:
        response.cookies.load(cookie)
    return response
