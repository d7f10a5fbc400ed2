from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from contexts.access import Right
from contexts.errors import Invalid
from contexts.models import Context
from contexts.serialization import context_json
from memory_site.api.base import Endpoint, route
from memory_site.api.fields import read_fields
from memory_site.api.schemas import ContextSerializer, ProposalSerializer
from proposals.lessons import MAX_LESSONS, Outcome, Revision, parse_lesson, submit_lessons
from proposals.models import Proposal
from proposals.serialization import proposal_json


class LessonRevisionSerializer(s.Serializer):
    proposal = s.IntegerField(min_value=1, max_value=2**63 - 1)
    score = s.FloatField(min_value=0, max_value=1)
    keep_checks = s.BooleanField()


class LessonsSerializer(s.Serializer):
    lessons = s.ListField(
        child=s.DictField(),
        max_length=MAX_LESSONS,
        help_text="Each has a proposal's content, a `score` from 0 to 1, and its `source`.",
    )
    earlier = s.ListField(
        child=s.IntegerField(min_value=1, max_value=2**63 - 1),
        max_length=10_000,
        required=False,
        help_text="The ids of the proposals that this run has made so far.",
    )
    revisions = s.ListField(
        child=LessonRevisionSerializer(),
        max_length=MAX_LESSONS,
        required=False,
        help_text="What a second look made of some of those.",
    )


class OutcomeSerializer(s.Serializer):
    created = s.BooleanField()
    proposal = ProposalSerializer(allow_null=True)
    context = ContextSerializer(allow_null=True)  # type: ignore[assignment]


class OutcomesSerializer(s.Serializer):
    results = OutcomeSerializer(many=True)


@route("repos/<int:repo_id>/lessons", "repo-lessons")
class Lessons(Endpoint):
    @extend_schema(request=LessonsSerializer, responses=OutcomesSerializer)
    def post(self, request: Request, repo_id: int) -> Response:
        """Submit what `teamlore learn` found. A run's best 25 are pending; the rest wait."""
        repository = self.repository(repo_id)
        self.actor.require(Right.PROPOSE)
        options, lessons = read_fields(LessonsSerializer, self.body), []
        for number, row in enumerate(options["lessons"], 1):
            try:
                lessons.append(parse_lesson(row))
            except Invalid as error:
                raise Invalid("lessons", f"number {number}: {error}") from None
        earlier = options.get("earlier", ())
        revisions = [Revision(**row) for row in options.get("revisions", ())]
        outcomes = submit_lessons(self.actor, repository, lessons, earlier, revisions)
        return Response({"results": list(map(_outcome_json, outcomes))})


def _outcome_json(outcome: Outcome) -> dict[str, Any]:
    item = outcome.item
    return {
        "created": outcome.created,
        "proposal": proposal_json(item) if isinstance(item, Proposal) else None,
        "context": context_json(item) if isinstance(item, Context) else None,
    }
