"""What every route shares: who is calling, how a body is read, and how a mistake is reported."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.urls import URLPattern, path
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from contexts.access import Actor
from contexts.errors import Invalid, NotFound, UserError
from contexts.models import Repository, User
from contexts.tokens import token_actor
from ingestion.repositories.locate import resolve_repository
from memory_site.actors import bearer_token, session_actor
from memory_site.api.formats import BrowsableRenderer, JSONBody, JSONReply

logger = logging.getLogger(__name__)

DATABASE_DOWN = "The database is down, busy or full. Try again; the server's log has the cause."

View = TypeVar("View", bound=type[APIView])

routes: list[URLPattern] = []


def route(pattern: str, name: str) -> Callable[[View], View]:
    """Serve a view at /api/memory/<pattern>, with or without a final slash, as `api:<name>`."""

    def register(view: View) -> View:
        routes.append(path(pattern, view.as_view(), name=name))
        if pattern:
            routes.append(path(f"{pattern}/", view.as_view(schema=None)))
        return view

    return register


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Actor] | None:
        if (secret := bearer_token(request.headers.get("Authorization", ""))) is None:
            return None
        if actor := token_actor(secret):
            return actor.user, actor
        raise exceptions.AuthenticationFailed("The token is mistyped, expired or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class MemberSession(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Actor] | None:
        actor = super().authenticate(request) and session_actor(request._request)
        return (actor.user, actor) if actor else None


class Endpoint(APIView):
    """Open to any member. Services decide what `self.actor` may see and do."""

    authentication_classes = [BearerToken, MemberSession]
    permission_classes = [IsAuthenticated]
    parser_classes = [JSONBody, FormParser, MultiPartParser]
    renderer_classes = [JSONReply, BrowsableRenderer]

    @property
    def actor(self) -> Actor:
        assert isinstance(self.request.auth, Actor)
        return self.request.auth

    @property
    def body(self) -> Mapping[str, Any]:
        """The request's fields; empty when it has no body."""
        data = self.request.data
        if hasattr(data, "lists"):
            if any(key.lstrip().startswith("{") for key in data):  # As `curl -d` sends it.
                raise exceptions.ParseError("To send JSON, add Content-Type: application/json")
            data = {key: values if values[1:] else values[0] for key, values in data.lists()}
        return data

    def repository(self, which: int | str) -> Repository:
        """A visible repository by id, name or remote. Given "", the only one that is visible."""
        if isinstance(which, str) and not (which.isascii() and which.isdecimal()):
            return resolve_repository(self.actor, which).repository
        if repository := Repository.objects.visible_to(self.actor).filter(pk=which).first():
            return repository
        raise NotFound(f"There is no repository {which}.")

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Invalid):
            return Response({exc.field: [exc.problem]}, exc.http_status)
        if isinstance(exc, UserError):
            return Response({"detail": str(exc)}, exc.http_status)
        if isinstance(exc, TooManyFieldsSent):
            most = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
            return Response({"detail": f"A form or query has at most {most:,} fields."}, 400)
        if isinstance(exc, OperationalError | InterfaceError):
            logger.error("The database did not answer: %s", exc)
            return Response({"detail": DATABASE_DOWN}, 503)
        return super().handle_exception(exc)
