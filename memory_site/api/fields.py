"""Read a request's fields, and report every one that is wrong."""

from collections.abc import Mapping
from typing import Any

from django.http import QueryDict
from rest_framework.exceptions import ValidationError
from rest_framework.serializers import ListField, Serializer

from contexts.content import parse_content, redaction_notice, shorten
from contexts.errors import Invalid
from contexts.scope import FromRoot
from contexts.values import CONTENT_FIELDS, Content
from memory_site.api.schemas import ContentSerializer, ContextSerializer, ProposalSerializer

_FOR_DRF = {"csrfmiddlewaretoken", "format"}
_OF_A_REPLY = {*ContextSerializer().fields, *ProposalSerializer().fields}
_STAND_INS = {"kind": "decision", "summary": "-"}
_MOST_ERRORS = 20


def read_fields(shape: type[Serializer], given: Mapping[str, Any]) -> dict[str, Any]:
    """The validated fields of a body or a query, other than content.

    A mistyped name is refused, since ignoring it would lose its value.
    """
    known = shape().fields
    # A reply, known by its id, may be sent back as it came.
    ignored = _FOR_DRF | _OF_A_REPLY if "id" in given else _FOR_DRF
    if unknown := [name for name in given if name not in known and name not in ignored]:
        problem = f"is not a field here. Use: {', '.join(known)}"
        raise ValidationError({shorten(name, 40): [problem] for name in unknown[:_MOST_ERRORS]})
    if not isinstance(given, QueryDict):
        # As in content, null is the same as absent and one value will do for a list.
        given = {
            name: [value] if isinstance(field, ListField) and type(value) in (str, int) else value
            for name, field in known.items()
            if name in given and ((value := given[name]) is not None or field.allow_null)
        }
    serializer = shape(data=given)
    for name in CONTENT_FIELDS if issubclass(shape, ContentSerializer) else ():
        del serializer.fields[name]
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def with_notice(reply: dict[str, Any], body: Mapping[str, Any]) -> dict[str, Any]:
    """Tell the caller if text of theirs was redacted."""
    return reply | {"notice": notice} if (notice := redaction_notice(body)) else reply


def read_content(
    body: Mapping[str, Any], base: Content | None = None, from_root: FromRoot | None = None
) -> Content:
    """`parse_content` stops at the first mistake, so each is set aside to find the next."""
    fields, errors = dict(body), {}
    while True:
        try:
            content = parse_content(fields, base, from_root)
        except Invalid as error:
            name = error.field.partition(".")[0]
            if name in errors:
                break
            errors[name] = [error.problem if name == error.field else str(error)]
            fields[name] = _STAND_INS.get(name)
        else:
            if not errors:
                return content
            break
    raise ValidationError(errors)
