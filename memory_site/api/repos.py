from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from contexts.access import Right
from contexts.errors import Invalid
from contexts.models import Repository
from ingestion.models import Scan
from ingestion.repositories.connect import connect_from_page
from ingestion.repositories.registry import disconnect_repository
from ingestion.scan_runs.schedule import request_scan
from memory_site.api.base import Endpoint, route
from memory_site.api.fields import read_fields
from memory_site.api.lists import ListEndpoint
from memory_site.api.schemas import optional_text


class ScanSerializer(s.Serializer):
    status = s.ChoiceField(["waiting", "running", "done", "failed"])
    stage = s.CharField(allow_blank=True)
    finished_at = s.DateTimeField(allow_null=True)
    error = s.CharField(allow_blank=True)


class RepositorySerializer(s.Serializer):
    id = s.IntegerField()
    name = s.CharField()
    branch = s.CharField(allow_blank=True, help_text="Empty for the default branch.")
    web_url = s.CharField(allow_blank=True)
    connected = s.BooleanField(help_text="Whether it is still scanned.")
    restricted = s.BooleanField()
    scanned_commit = s.CharField(allow_blank=True)
    scanned_at = s.DateTimeField(allow_null=True)
    scan = ScanSerializer()


class RepositoryFilters(s.Serializer):
    name = optional_text(max_length=500, help_text="A name or remote. If none has it, 404.")


class ConnectionSerializer(s.Serializer):
    url = s.CharField(max_length=4000, help_text="HTTPS or SSH, on an allowed host.")
    name = optional_text(help_text="Default: owner/name from the URL.")
    branch = optional_text(help_text="Default: its default branch.")
    credential = optional_text(help_text="A read-only token, `user:token`, or an SSH private key.")


class RescanSerializer(s.Serializer):
    full = s.BooleanField(default=False, help_text="Read everything again, not only the changes.")


def repository_json(repository: Repository) -> dict[str, Any]:
    scan = getattr(repository, "scan", None) or Scan()
    return {
        "id": repository.pk,
        "name": repository.name,
        "branch": repository.branch,
        "web_url": repository.web_url,
        "connected": bool(repository.source),
        "restricted": repository.restricted,
        "scanned_commit": repository.scanned_commit,
        "scanned_at": repository.scanned_at,
        "scan": {
            "status": scan.status,
            "stage": scan.stage,
            "finished_at": scan.finished_at,
            "error": scan.error,
        },
    }


@route("repos", "repos")
class RepositoryList(ListEndpoint):
    @extend_schema(
        operation_id="repos_list",
        parameters=[RepositoryFilters],
        responses=RepositorySerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """List the repositories that you can see."""
        rows = Repository.objects.visible_to(self.actor).select_related("scan").order_by("name")
        if name := self.filters(RepositoryFilters).get("name"):
            rows = rows.filter(pk=self.repository(name).pk)
        return self.page_of(rows, repository_json)

    @extend_schema(request=ConnectionSerializer, responses={201: RepositorySerializer})
    def post(self, request: Request) -> Response:
        """Connect a repository. Its first scan follows; `scan` says how that goes."""
        self.actor.require_on(None, Right.MANAGE)
        fields = read_fields(ConnectionSerializer, self.body)
        try:
            repository = connect_from_page(self.actor, fields.pop("url"), **fields)
        except Invalid as error:
            raise Invalid(error.field.replace("source", "url"), error.problem) from None
        return Response(repository_json(self.repository(repository.pk)), 201)


@route("repos/<int:repo_id>", "repo")
class RepositoryDetail(Endpoint):
    @extend_schema(responses=RepositorySerializer)
    def get(self, request: Request, repo_id: int) -> Response:
        """Read a repository, with the state of its scan."""
        return Response(repository_json(self.repository(repo_id)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, repo_id: int) -> Response:
        """Disconnect: stop scanning, and forget the credential and clone. Its contexts stay."""
        disconnect_repository(self.actor, self.repository(repo_id))
        return Response(status=204)


@route("repos/<int:repo_id>/scan", "repo-scan")
class Rescan(Endpoint):
    @extend_schema(request=RescanSerializer, responses={202: RepositorySerializer})
    def post(self, request: Request, repo_id: int) -> Response:
        """Ask for a scan. It runs in the background."""
        repository = self.repository(repo_id)
        self.actor.require(Right.REVIEW)
        request_scan(repository, **read_fields(RescanSerializer, self.body))
        return Response(repository_json(repository), 202)
