from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from contexts.checks.values import RULE_FIELDS
from ingestion.checks.counts import record_counts
from ingestion.checks.rules import checked_contexts
from ingestion.checks.trial_reports import trial_lines
from memory_site.api.base import Endpoint, route
from proposals.review import find_proposal


class RuleSerializer(s.Serializer):
    id = s.IntegerField()
    checks = s.ListField(child=s.DictField())
    scope_paths = s.ListField(child=s.CharField())
    summary = s.CharField()
    why = s.CharField(allow_blank=True)


class CheckCountsSerializer(s.Serializer):
    caught = s.DictField(child=s.IntegerField(), required=False, help_text="By context id.")
    mended = s.DictField(child=s.IntegerField(), required=False, help_text="By context id.")


@route("repos/<int:repo_id>/checks", "repo-checks")
class Checks(Endpoint):
    @extend_schema(responses=inline_serializer("Rules", {"results": RuleSerializer(many=True)}))
    def get(self, request: Request, repo_id: int) -> Response:
        """The contexts whose checks are in force in a repository, its organization's included.

        Hooks run them on the member's machine, so no code is sent.
        """
        rules = checked_contexts(self.repository(repo_id)).values(*RULE_FIELDS)
        return Response({"results": list(rules)})


@route("repos/<int:repo_id>/check-counts", "repo-check-counts")
class CheckCounts(Endpoint):
    @extend_schema(request=CheckCountsSerializer, responses={204: None})
    def post(self, request: Request, repo_id: int) -> Response:
        """Add to the violations that hooks caught and agents mended. Any token may."""
        record_counts(self.repository(repo_id), self.body)
        return Response(status=204)


@route("proposals/<int:proposal_id>/trial", "proposal-trial")
class ProposalTrial(Endpoint):
    @extend_schema(
        responses=inline_serializer("Trial", {"lines": s.ListField(child=s.CharField())})
    )
    def get(self, request: Request, proposal_id: int) -> Response:
        """Where its checks match today, and how many recent commits they would have stopped."""
        return Response({"lines": trial_lines(self.actor, find_proposal(self.actor, proposal_id))})
