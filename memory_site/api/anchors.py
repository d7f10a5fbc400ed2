from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.checks.rules import contexts_for
from ingestion.checks.transfer import anchored_json
from memory_site.api.base import route
from memory_site.api.lists import ListEndpoint
from memory_site.api.schemas import ContextSerializer


class AnchoredContextSerializer(ContextSerializer):
    anchor = s.DictField(help_text="The file versions that it was approved against. Opaque.")
    anchor_commit = s.CharField(allow_blank=True)


@route("repos/<int:repo_id>/anchors", "repo-anchors")
class Anchors(ListEndpoint):
    @extend_schema(responses=AnchoredContextSerializer(many=True))
    def get(self, request: Request, repo_id: int) -> Response:
        """The active contexts of a repository and its organization, with their anchors.

        `teamlore check_diff` compares them with a change on its own machine, so no code is sent.
        """
        rows = contexts_for(self.repository(repo_id))
        return self.page_of(rows.select_related("repository").order_by("pk"), anchored_json)
