from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from contexts.access import Right
from contexts.filters import containing
from contexts.models import Context
from contexts.serialization import context_json
from contexts.values import MAX_QUOTE, content_json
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
from memory_site.review_details import details_json
from memory_site.scopes import absolute_paths
from proposals import review
from proposals.lookups import unconfirmed
from proposals.models import Action, Origin, Proposal, State
from proposals.queue import show_more
from proposals.serialization import RELATED, proposal_json
from proposals.submission import submit_proposal, withdraw_own_proposal

_VERSION = "The version that you read. If the proposal has changed since, 409."


class ProposalFilters(StatementFilters):
    status = AnyCaseChoice([*State.values, EVERY], default=State.PENDING.value)
    repo = optional_text(max_length=500, help_text="A repository's id or name.")
    q = optional_text(max_length=200, help_text="Words that must all be in its text or scope.")
    action = AnyCaseChoice(Action.values, required=False)
    origin = AnyCaseChoice(Origin.values, required=False)


class SubmissionSerializer(ContentSerializer):
    repo = optional_text(
        max_length=500,
        allow_null=True,
        help_text="An id or name; null for the whole organization. Default: the only one visible.",
    )
    new = s.BooleanField(required=False, help_text="It is no rewording of a known rule.")
    typed = optional_text(max_length=MAX_QUOTE, help_text="The sentence, if the caller typed it.")


class ResemblanceSerializer(s.Serializer):
    context = ContextSerializer()  # type: ignore[assignment]
    contradicts = s.BooleanField()


class DetailsSerializer(s.Serializer):
    proposal = ProposalSerializer()
    target = ContextSerializer(allow_null=True)
    excerpt = s.JSONField(allow_null=True, help_text="Its code: `path`, `start` and `text`.")
    diff = s.CharField(allow_blank=True)
    trial = s.ListField(child=s.CharField(), help_text="What its checks find today.")
    resembles = ResemblanceSerializer(many=True)
    scopes = s.ListField(child=s.DictField(), help_text="Narrower and wider scopes, in order.")


class RefillSerializer(s.Serializer):
    moved = s.IntegerField()


class DuplicateSerializer(s.Serializer):
    detail = s.CharField()
    context = ContextSerializer()  # type: ignore[assignment]


class ApprovalSerializer(EditsSerializer):
    version = optional_id(_VERSION)
    supersedes = s.ListField(
        child=s.IntegerField(min_value=1),
        max_length=50,
        required=False,
        help_text="The ids of contexts that this one replaces.",
    )
    retire = s.BooleanField(required=False, help_text="Answer a re-check by retiring its context.")


class RejectionSerializer(ReasonSerializer):
    version = optional_id(_VERSION)


class UndoSerializer(s.Serializer):
    reviewed_at = s.DateTimeField(
        required=False,
        allow_null=True,
        help_text="The decision that you mean. After a later one, 409.",
    )


@route("proposals", "proposals")
class ProposalList(ListEndpoint):
    @extend_schema(
        operation_id="proposals_list",
        parameters=[ProposalFilters],
        responses=ProposalSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """List proposals across every repository that you can see, best first."""
        filters = self.filters(ProposalFilters)
        rows = Proposal.objects.visible_to(self.actor)
        if name := filters.get("repo"):
            rows = rows.filter(repository=self.repository(name))
        if (status := filters["status"]) != EVERY:
            rows = rows.with_status(status)
        rows = rows.filter(**{key: filters[key] for key in ("action", "origin") if key in filters})
        rows = filter_statements(rows, filters).filter(containing(filters.get("q", "")))
        return self.page_of(rows.best_first().prefetch_related(*RELATED, "reasons"), proposal_json)

    @extend_schema(
        request=SubmissionSerializer,
        responses={201: ProposalSerializer, 200: ProposalSerializer, 409: DuplicateSerializer},
    )
    def post(self, request: Request) -> Response:
        """Submit a proposal. If one says the same, 200 with it; if a context does, 409."""
        self.actor.require(Right.PROPOSE)
        options = read_fields(SubmissionSerializer, self.body)
        name = options.get("repo", "")
        repository = None if name is None else self.repository(name)
        content = read_content(self.body, None, absolute_paths(self.actor, repository))
        submission = submit_proposal(
            self.actor,
            repository,
            unconfirmed(content),
            Origin.PERSON,
            typed=options.get("typed", ""),
            as_new=options.get("new", False),
        )
        if isinstance(item := submission.item, Context):
            detail = f"Context {item.pk} already says this."
            return Response({"detail": detail, "context": context_json(item)}, 409)
        return Response(
            with_notice(proposal_json(item), self.body), 201 if submission.created else 200
        )


@route("proposals/<int:proposal_id>", "proposal")
class ProposalDetail(Endpoint):
    @extend_schema(responses=ProposalSerializer)
    def get(self, request: Request, proposal_id: int) -> Response:
        """Read a proposal."""
        return Response(proposal_json(review.find_proposal(self.actor, proposal_id)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, proposal_id: int) -> Response:
        """Erase a proposal for good. No scan brings it back."""
        erasure.erase_proposal(self.actor, proposal_id)
        return Response(status=204)


@route("proposals/<int:proposal_id>/approve", "proposal-approve")
class Approve(Endpoint):
    @extend_schema(request=ApprovalSerializer, responses=ContextSerializer)
    def put(self, request: Request, proposal_id: int) -> Response:
        """Approve a proposal, with any edits, and get the context that results."""
        proposal = review.find_proposal(self.actor, proposal_id)
        self.actor.require_on(proposal.repository, Right.REVIEW)
        options = read_fields(ApprovalSerializer, self.body)
        from_root = absolute_paths(self.actor, proposal.repository)
        edited = content_json(read_content(self.body, proposal.content, from_root))
        edits = {name: edited[name] for name in edited if self.body.get(name) is not None}
        context = review.approve_proposal(self.actor, proposal_id, edits=edits, **options)
        return Response(with_notice(context_json(context), self.body))


@route("proposals/<int:proposal_id>/reject", "proposal-reject")
class Reject(Endpoint):
    @extend_schema(request=RejectionSerializer, responses=ProposalSerializer)
    def put(self, request: Request, proposal_id: int) -> Response:
        """Reject a proposal. It is not proposed again."""
        options = read_fields(RejectionSerializer, self.body)
        reason, version = options.get("reason") or "", options.get("version")
        proposal = review.reject_proposal(self.actor, proposal_id, reason, version)
        return Response(with_notice(proposal_json(proposal), self.body))


@route("proposals/<int:proposal_id>/undo", "proposal-undo")
class Undo(Endpoint):
    @extend_schema(request=UndoSerializer, responses=ProposalSerializer)
    def put(self, request: Request, proposal_id: int) -> Response:
        """Take an approval or rejection back, and return the proposal to the queue."""
        decided_at = read_fields(UndoSerializer, self.body).get("reviewed_at")
        return Response(proposal_json(review.undo_decision(self.actor, proposal_id, decided_at)))


@route("proposals/<int:proposal_id>/details", "proposal-details")
class Details(Endpoint):
    @extend_schema(responses=DetailsSerializer)
    def get(self, request: Request, proposal_id: int) -> Response:
        """Read a proposal with its code, and the contexts that it resembles or would change."""
        return Response(details_json(self.actor, proposal_id))


@route("proposals/<int:proposal_id>/withdraw", "proposal-withdraw")
class Withdraw(Endpoint):
    @extend_schema(request=None, responses=ProposalSerializer)
    def put(self, request: Request, proposal_id: int) -> Response:
        """Take a proposal of your own out of the queue."""
        return Response(proposal_json(withdraw_own_proposal(self.actor, proposal_id)))


@route("repos/<int:repo_id>/refill", "repo-refill")
class Refill(Endpoint):
    @extend_schema(request=None, responses=RefillSerializer)
    def post(self, request: Request, repo_id: int) -> Response:
        """Fill the queue's free places from the backlog."""
        return Response({"moved": show_more(self.actor, self.repository(repo_id))})
