"""Plain JSON schemas from annotations, and a forgiving reader for what agents really send.

Clients choke on `anyOf` and `$ref`, so an optional value has one type and null means absent.
"""

import json
import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from contexts.content import parse_flag
from contexts.errors import Invalid

Schema = dict[str, Any]
_SCALARS = {str: "string", int: "integer", bool: "boolean"}
# Commas and line breaks separate items, except in `*.{c,h}`, `charge(a, b)` or `Map<K, V>`.
_ITEM = re.compile(r"(?:\{[^{}]*+\}|\([^()]*+\)|<[^<>]*+>|[^,\n])++")
_QUOTED_LIST = re.compile(r"""\[\s*+(['"].*)\]""", re.DOTALL)


def object_schema(hints: Mapping[str, Any], required: Sequence[str] = ()) -> Schema:
    properties = {name: _schema(hint) for name, hint in hints.items()}
    return {"type": "object", "properties": properties} | (
        {"required": list(required)} if required else {}
    )


def _schema(hint: Any) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _schema(arguments[0]) | {"description": arguments[1]}
    if origin in (Union, UnionType):
        [present] = (argument for argument in arguments if argument is not NoneType)
        return _schema(present)
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin in (list, Sequence):
        return {"type": "array", "items": _schema(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    if is_typeddict(hint):
        hints = get_type_hints(hint, include_extras=True)
        return object_schema(hints, sorted(hint.__required_keys__))
    if issubclass(hint, StrEnum):
        return {"type": "string", "enum": [member.value for member in hint]}
    return {"type": _SCALARS[hint]}


def read_object(schema: Schema, given: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    properties = schema["properties"]
    values: dict[str, Any] = {}
    for typed, value in given.items():
        name = f"{typed}s" if typed not in properties and f"{typed}s" in properties else typed
        if value is None:
            continue
        if name not in properties:
            # Dropping it would answer another question than the one that was asked.
            raise Invalid(prefix + typed[:60], f"is not one of: {', '.join(properties)}")
        is_text = properties[name]["type"] == "string" and "enum" not in properties[name]
        if is_text or not _is_blank(value):
            value = _read(properties[name], value, prefix + name)
            both_lists = name in values and isinstance(value, list)
            values[name] = values[name] + value if both_lists else value
    for name in schema.get("required", ()):
        if _is_blank(values.get(name, "")):
            raise Invalid(prefix + name, "is required")
    return values


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def decoded(value: object, expected: type | UnionType) -> Any:
    """Some clients send a list or an object as its JSON text."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
    return parsed if isinstance(parsed, expected) else value


def listed(value: object) -> Any:
    """A list of names that came as one text: as JSON, as Python prints it, or joined."""
    if not isinstance(text := decoded(value, list), str):
        return text
    if quoted := _QUOTED_LIST.fullmatch(text.strip()):
        text = quoted[1]
    return [item for found in _ITEM.findall(text) if (item := found.strip().strip("'\"`"))]


def _read(schema: Schema, value: Any, name: str) -> Any:
    match schema["type"]:
        case "array":
            of_objects = schema["items"]["type"] == "object"
            items = decoded(value, list) if of_objects else listed(value)
            items = items if isinstance(items, list) else [items]
            return [_read(schema["items"], item, name) for item in items if item is not None]
        case "object" if each := schema.get("additionalProperties"):
            if not isinstance(fields := decoded(value, dict), dict):
                raise Invalid(name, "must be an object")
            return {
                k: _read(each, v, f"{name}.{k[:60]}") for k, v in fields.items() if v is not None
            }
        case "object":
            if isinstance(fields := decoded(value, dict), dict):
                return read_object(schema, fields, f"{name}.")
            raise Invalid(name, f"must be an object with: {', '.join(schema['properties'])}")
        case "integer":
            if number := re.fullmatch(r"#?(-?[0-9]{1,18})(\.0)?", str(value).strip()):
                return int(number[1])
            raise Invalid(name, "must be a whole number")
        case "boolean":
            return parse_flag(name, value)
    if isinstance(value, list | dict):
        raise Invalid(name, "must be text")
    if "enum" not in schema:
        return str(value)
    if (choice := str(value).strip().lower()) not in schema["enum"]:
        raise Invalid(name, f"{choice[:40]!r} is not one of {', '.join(schema['enum'])}")
    return choice
