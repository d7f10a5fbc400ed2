"""Shapes for the OpenAPI schema. `parse_content` validates, and `*_json` functions render."""

from typing import Any

from rest_framework import serializers as s

from contexts import values
from contexts.checks.values import CheckType
from contexts.models import Freshness, Status
from contexts.values import Kind, Source
from proposals.changes import MAX_REASON
from proposals.models import Action, Origin, State

KINDS = [kind.value for kind in Kind]


def optional_text(**options: Any) -> s.CharField:
    return s.CharField(required=False, allow_blank=True, **options)


def optional_id(help_text: str) -> s.IntegerField:
    return s.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=2**63 - 1, help_text=help_text
    )


class EvidenceSerializer(s.Serializer):
    source = s.ChoiceField([source.value for source in Source], required=False)  # type: ignore[assignment]
    path = optional_text(allow_null=True)
    start = s.IntegerField(required=False, allow_null=True, min_value=1)
    end = s.IntegerField(required=False, allow_null=True, min_value=1)
    commit = optional_text(allow_null=True)
    quote = optional_text(allow_null=True, max_length=values.MAX_QUOTE)
    url = optional_text()
    verified = s.BooleanField(
        required=False, allow_null=True, help_text="Whether the quote was found at that place."
    )


class CheckSerializer(s.Serializer):
    type = s.ChoiceField([each.value for each in CheckType])
    pattern = optional_text(help_text="A regular expression, in RE2's syntax.")
    unless = optional_text(help_text="A match does not count on a line that this matches.")
    paths = s.ListField(child=s.CharField(), required=False, help_text="Default: the scope.")

    def get_fields(self) -> dict[str, s.Field]:
        wanted = "For `together`: one of these must change too."
        others = s.ListField(child=s.CharField(), required=False, help_text=wanted)
        return super().get_fields() | {"with": others}


def _content_field(name: str) -> s.Field:
    field = values.CONTENT_FIELDS[name]
    options: dict[str, Any] = {"help_text": field.description, "required": name in _REQUIRED}
    if field.type is str:
        return s.CharField(max_length=field.limit, allow_blank=name not in _REQUIRED, **options)
    if field.type == values.Names:
        entry = s.CharField(max_length=values.MAX_SCOPE_LENGTH)
        return s.ListField(child=entry, max_length=field.limit, **options)
    if field.type is bool:
        return s.BooleanField(**options)
    if name in values.RECORDS:
        return _RECORD_SHAPES[name](many=True, **options)
    return s.ChoiceField([choice.value for choice in field.type], **options)


_REQUIRED = ("kind", "summary")
_RECORD_SHAPES = {"evidence": EvidenceSerializer, "checks": CheckSerializer}


class ContentSerializer(s.Serializer):
    def get_fields(self) -> dict[str, s.Field]:
        return {name: _content_field(name) for name in values.CONTENT_FIELDS} | super().get_fields()


class EditsSerializer(ContentSerializer):
    """Fields that are left out stay as they are."""

    kind = s.ChoiceField(KINDS, required=False)
    summary = s.CharField(max_length=values.MAX_SUMMARY, required=False)


class StatementSerializer(ContentSerializer):
    id = s.IntegerField()
    repo = s.CharField(allow_null=True, help_text="Null for the whole organization.")
    notice = s.CharField(required=False, help_text="Only if text that you sent was redacted.")


class ContextSerializer(StatementSerializer):
    status = s.ChoiceField(Status.values)
    freshness = s.ChoiceField(Freshness.values)
    end_condition_met = s.BooleanField()
    superseded_by = s.IntegerField(allow_null=True)
    revision = s.IntegerField()


class ProposalSerializer(StatementSerializer):
    status = s.ChoiceField(State.values)
    action = s.ChoiceField(Action.values)
    target = s.IntegerField(allow_null=True, help_text="The context that it would change.")
    target_revision = s.IntegerField(allow_null=True)
    note = s.CharField(allow_blank=True)
    score = s.FloatField()
    times_said = s.IntegerField()
    people = s.IntegerField(help_text="How many people have said it.")
    said = s.CharField(allow_blank=True, help_text='As in "said 3 times by 2 people".')
    learned_from = s.CharField(allow_blank=True, help_text="Which of `learn`'s sources gave it.")
    origin = s.ChoiceField(Origin.values)
    proposed_by = s.CharField()
    group = s.CharField(allow_blank=True)
    version = s.IntegerField()
    context = s.IntegerField(allow_null=True, help_text="What it made or changed.")  # type: ignore[assignment]
    reviewed_at = s.DateTimeField(allow_null=True)
    reject_reason = s.CharField(allow_blank=True)


class ReasonSerializer(s.Serializer):
    reason = optional_text(max_length=MAX_REASON, allow_null=True)
