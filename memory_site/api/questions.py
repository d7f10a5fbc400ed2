"""What the `get_context` and `git_memory` tools answer, for programs without MCP."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from contexts.retrieval import Query, answer_json, count_served
from ingestion.history import answers
from ingestion.history.checkouts import repository_history
from ingestion.repositories.locate import Located
from mcp_bridge.answers import answer_query, matcher_version, matching_rules
from mcp_bridge.tools.history import MAX_LIMIT
from memory_site.api.base import Endpoint, route
from memory_site.api.fields import read_fields
from memory_site.api.lists import AnyCaseChoice
from memory_site.api.schemas import ContextSerializer, optional_text


def _texts(help_text: str) -> s.ListField:
    return s.ListField(child=s.CharField(allow_blank=True), default=list, help_text=help_text)


class QuestionSerializer(s.Serializer):
    repo = optional_text(max_length=500, help_text="An id or name. Default: the only one visible.")
    intent = optional_text(help_text="The task, in a sentence.")
    offset = s.IntegerField(min_value=0, max_value=10**6, default=0)
    paths = _texts("Files or folders, from the repository's root.")
    symbols = _texts("`name` or `Type.member`.")


class QuestionParameters(QuestionSerializer):
    path = _texts("The same as `paths`.")
    symbol = _texts("The same as `symbols`.")


class AnswerSerializer(s.Serializer):
    repo = s.CharField()
    contexts = ContextSerializer(many=True)
    omitted = s.IntegerField(help_text="How many more there are; `offset` reaches them.")
    text = s.CharField(help_text="The Markdown that an agent would get.")
    warnings = s.ListField(child=s.CharField())


class HistoryParameters(s.Serializer):
    action = AnyCaseChoice(
        [action.value for action in answers.Action],
        required=False,
        help_text="Default: `search` with a query, `files` with files, else `summary`.",
    )
    query = optional_text()
    files = _texts("Files or folders.")
    limit = s.IntegerField(min_value=1, max_value=MAX_LIMIT, default=answers.DEFAULT_LIMIT)


@route("context", "get-context")
class GetContext(Endpoint):
    @extend_schema(parameters=[QuestionParameters], responses=AnswerSerializer)
    def get(self, request: Request) -> Response:
        """Get the approved contexts that apply to some code or task, best first."""
        return self._answer(read_fields(QuestionParameters, request.query_params))

    @extend_schema(request=QuestionSerializer, responses=AnswerSerializer)
    def post(self, request: Request) -> Response:
        """The same, for more paths than a URL can hold. It changes nothing."""
        return self._answer(read_fields(QuestionSerializer, self.body))

    def _answer(self, asked: Mapping[str, Any]) -> Response:
        query = Query(
            paths=asked["paths"] + asked.get("path", []),
            symbols=asked["symbols"] + asked.get("symbol", []),
            intent=asked.get("intent", ""),
            offset=asked["offset"],
            as_of=self.actor.organization.sequence,
        )
        located = Located(self.repository(asked.get("repo", "")))
        answer = answer_query(self.actor, located, query, folder=None)
        count_served(answer.ids)
        return Response(answer_json(answer) | {"text": answer.text, "warnings": answer.warnings})


class MatchingParameters(s.Serializer):
    repo = optional_text(max_length=500, help_text="An id or name. Default: the only one visible.")
    have = optional_text(max_length=100, help_text="The `version` that the caller has already.")


@route("matching", "matching-rules")
class MatchingRules(Endpoint):
    @extend_schema(parameters=[MatchingParameters], responses=dict)
    def get(self, request: Request) -> Response:
        """The rules that `teamlore` matches against files on a member's own machine.

        Its form is private to `teamlore`. Only `version` is sent if the caller has it already.
        """
        asked = read_fields(MatchingParameters, request.query_params)
        repository = self.repository(asked.get("repo", ""))
        version = matcher_version(self.actor, repository)
        is_current = asked.get("have", "") == version
        rules = {} if is_current else matching_rules(self.actor, repository)
        return Response({"version": version} | rules)


@route("repos/<int:repo_id>/history", "repo-history")
class History(Endpoint):
    @extend_schema(parameters=[HistoryParameters], responses=dict)
    def get(self, request: Request, repo_id: int) -> Response:
        """Summarise or search the commit history. Its text has not been reviewed."""
        repository = self.repository(repo_id)
        asked = read_fields(HistoryParameters, request.query_params)
        query, files = asked.get("query", ""), asked["files"]
        action = asked.get("action") or ("search" if query else "files" if files else "summary")
        history = repository_history(repository)
        return Response(
            answers.answer(history, answers.Action(action), query, files, asked["limit"])
        )
