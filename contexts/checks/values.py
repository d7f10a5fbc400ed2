"""What a check is, and its JSON. Hooks load this, so it imports next to nothing."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple


class CheckType(StrEnum):
    FORBID = "forbid"
    TOGETHER = "together"
    KEEP = "keep"


class Check(NamedTuple):
    type: CheckType
    pattern: str = ""
    # A match does not count on a line that this matches.
    unless: str = ""
    # Where it looks. If empty: its context's scope, or else everywhere.
    paths: tuple[str, ...] = ()
    # For `together`: one of these must change too.
    with_paths: tuple[str, ...] = ()

    def json(self) -> dict[str, Any]:
        fields = {
            "type": self.type.value,
            "pattern": self.pattern,
            "unless": self.unless,
            "paths": list(self.paths),
            "with": list(self.with_paths),
        }
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Check":
        """For what we wrote ourselves. Anything else goes through `parse_checks`."""
        return cls(
            CheckType(stored["type"]),
            stored.get("pattern", ""),
            stored.get("unless", ""),
            tuple(stored.get("paths", ())),
            tuple(stored.get("with", ())),
        )


class Rule(NamedTuple):
    """As much of a context as checking a change needs."""

    id: int
    checks: tuple[Check, ...]
    scope_paths: tuple[str, ...] = ()
    summary: str = ""
    why: str = ""

    def paths_of(self, check: Check) -> tuple[str, ...]:
        return check.paths or self.scope_paths or ("**",)


# The fields of a context, as stored and as JSON, that `stored_rule` reads.
RULE_FIELDS = ("id", "checks", "scope_paths", "summary", "why")


def stored_rule(stored: Mapping[str, Any]) -> Rule:
    checks = tuple(map(Check.from_json, stored["checks"]))
    return Rule(
        stored["id"], checks, tuple(stored["scope_paths"]), stored["summary"], stored["why"]
    )
