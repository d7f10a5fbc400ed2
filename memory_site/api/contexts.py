from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from contexts import services
from contexts.access import Right
from contexts.content import clean_text
from contexts.errors import Invalid
from contexts.models import Context, Repository, Revision, Status
from contexts.retrieval.search import search_contexts
from contexts.serialization import context_json
from contexts.values import content_json, stored_content
from memory_site import erasure
from memory_site.api.base import Endpoint, route
from memory_site.api.fields import read_content, read_fields, with_notice
from memory_site.api.lists import (
    EVERY,
    AnyCaseChoice,
    ListEndpoint,
    StatementFilters,
    filter_statements,
)
from memory_site.api.schemas import (
    ContentSerializer,
    ContextSerializer,
    EditsSerializer,
    ProposalSerializer,
    ReasonSerializer,
    optional_id,
    optional_text,
)
from memory_site.scopes import absolute_paths
from proposals.changes import request_change
from proposals.models import Action, Origin
from proposals.moving import move_context
from proposals.serialization import proposal_json


class ContextFilters(StatementFilters):
    status = AnyCaseChoice([*Status.values, EVERY], default=EVERY)
    q = optional_text(max_length=200, help_text="Search by words and meaning.")


class NewContextSerializer(ContentSerializer):
    status = AnyCaseChoice([Status.ACTIVE.value], required=False)


class ContextEditSerializer(EditsSerializer):
    status = AnyCaseChoice(Status.values, required=False, help_text="Retire or reactivate it.")
    revision = optional_id("The revision that you read. If there is a later one, 409.")
    repo = optional_text(
        max_length=500, allow_null=True, help_text="Move it there; null is the whole organization."
    )


class RevisionSerializer(s.Serializer):
    revision = s.IntegerField()
    by = s.CharField()
    at = s.DateTimeField()
    note = s.CharField(allow_blank=True)
    content = ContentSerializer()


class ContextList(ListEndpoint):
    def repository_or_none(self, repo_id: int | None) -> Repository | None:
        return None if repo_id is None else self.repository(repo_id)

    @extend_schema(parameters=[ContextFilters], responses=ContextSerializer(many=True))
    def get(self, request: Request, repo_id: int | None = None) -> Response:
        """List contexts, newest first; with `q`, the best matches first."""
        if repository := self.repository_or_none(repo_id):
            rows = repository.contexts.all()
        else:
            rows = Context.objects.filter(organization=self.actor.organization, repository=None)
        filters = self.filters(ContextFilters)
        if (status := filters["status"]) != EVERY:
            rows = rows.filter(status=status)
        rows, text = filter_statements(rows, filters), filters.get("q")
        ordered = search_contexts(rows, text) if text else rows.order_by("-pk")
        return self.page_of(ordered, context_json)

    @extend_schema(request=NewContextSerializer, responses={201: ContextSerializer})
    def post(self, request: Request, repo_id: int | None = None) -> Response:
        """Create an active context. This takes the right to review; others submit a proposal."""
        repository = self.repository_or_none(repo_id)
        self.actor.require_on(repository, Right.REVIEW)
        read_fields(NewContextSerializer, self.body)
        content = read_content(self.body, None, absolute_paths(self.actor, repository))
        context = services.create_context(self.actor, repository, content)
        return Response(with_notice(context_json(context), self.body), 201)


route("repos/<int:repo_id>/contexts", "repo-contexts")(ContextList)
route("org/contexts", "org-contexts")(ContextList)


@route("contexts/<int:context_id>", "context")
class ContextDetail(Endpoint):
    @extend_schema(responses=ContextSerializer)
    def get(self, request: Request, context_id: int) -> Response:
        """Read a context."""
        return Response(context_json(services.find_context(self.actor, context_id)))

    @extend_schema(request=ContextEditSerializer, responses=ContextSerializer)
    @transaction.atomic
    def patch(self, request: Request, context_id: int) -> Response:
        """Edit a context. Fields that are left out stay as they are."""
        context = services.lock_context(self.actor, context_id)
        options = read_fields(ContextEditSerializer, self.body)
        content = read_content(
            self.body, context.content, absolute_paths(self.actor, context.repository)
        )
        context = services.edit_context(self.actor, context_id, content, options.get("revision"))
        here = context.repository and context.repository.name
        # Another context's reply may be sent as a pattern, and says nothing of this one's place.
        is_own = self.body.get("id", context_id) == context_id
        if is_own and (name := options.get("repo", "")) not in ("", here):
            context = move_context(self.actor, context_id, name and self.repository(name))
        status = options.get("status") or context.status
        if status == Status.RETIRED:
            context = services.retire_context(self.actor, context_id)
        elif status == Status.ACTIVE:
            context = services.reactivate_context(self.actor, context_id)
        elif status != context.status:
            raise Invalid("status", "to supersede it, approve a proposal with `supersedes`")
        return Response(with_notice(context_json(context), self.body))

    put = patch

    @extend_schema(responses={204: None})
    def delete(self, request: Request, context_id: int) -> Response:
        """Erase a context for good, with its revisions. To take it out of service, retire it."""
        erasure.erase_context(self.actor, context_id)
        return Response(status=204)


@route("contexts/<int:context_id>/retire", "context-retire")
class Retire(Endpoint):
    @extend_schema(request=ReasonSerializer, responses=ContextSerializer)
    def put(self, request: Request, context_id: int) -> Response:
        """Stop serving a context. It stays in the history."""
        reason = clean_text(read_fields(ReasonSerializer, self.body).get("reason") or "")
        context = services.retire_context(self.actor, context_id, reason)
        return Response(with_notice(context_json(context), self.body))


@route("contexts/<int:context_id>/flag", "context-flag")
class Flag(Endpoint):
    @extend_schema(request=ReasonSerializer, responses={201: ProposalSerializer})
    def post(self, request: Request, context_id: int) -> Response:
        """Ask the reviewers to check a context again, giving the reason."""
        reason = read_fields(ReasonSerializer, self.body).get("reason") or ""
        proposal = request_change(
            self.actor, context_id, Action.RECHECK, reason, origin=Origin.PERSON
        )
        return Response(with_notice(proposal_json(proposal), self.body), 201)


@route("contexts/<int:context_id>/revisions", "context-revisions")
class Revisions(ListEndpoint):
    @extend_schema(responses=RevisionSerializer(many=True))
    def get(self, request: Request, context_id: int) -> Response:
        """List what a context said after each change, newest first."""
        revisions = services.find_context(self.actor, context_id).revisions.order_by("-number")
        return self.page_of(revisions, _revision_json)


def _revision_json(revision: Revision) -> dict[str, Any]:
    return {
        "revision": revision.number,
        "by": revision.actor_name,
        "at": revision.created_at,
        "note": revision.note,
        "content": revision.snapshot | content_json(stored_content(revision.snapshot)),
    }
