"""What an agent is told of violations. It never hears how to excuse one."""

from collections.abc import Sequence

from contexts.checks.evaluation import Violation
from contexts.checks.values import Rule
from mcp_bridge.hooks import MARKER

BUDGET = 3_000
_WHY_SHOWN = 300
_PLACES_SHOWN = 5
_LINE_SHOWN = 300

AFTER_EDIT = "That edit breaks a rule that the team has approved."
END_OF_TURN = "Before you finish: your changes still break a rule that the team has approved."
END_OF_TURN_UNSEEN = END_OF_TURN.replace("your", "unless a command has mended it, your")
_ADVICE = (
    "Change the code so that it keeps the rule. If the user asked for this, or the rule is out of "
    "date, leave the code, tell the user, and call flag_context with its id."
)


def violations_text(opening: str, violations: Sequence[Violation]) -> str:
    if not violations:
        return ""
    by_rule: dict[Rule, list[Violation]] = {}
    for violation in violations:
        by_rule.setdefault(violation.rule, []).append(violation)
    if len(by_rule) > 1:
        opening = opening.replace("a rule", f"{len(by_rule)} rules")
    lines, room = [f"{MARKER} {opening}"], BUDGET - len(opening) - len(_ADVICE) - 100
    for number, (rule, found) in enumerate(by_rule.items()):
        item = _item(rule, found)
        if (room := room - len(item) - 1) < 0:
            lines.append(f"And {len(by_rule) - number} more, which the check_diff tool lists.")
            break
        lines.append(item)
    return "\n".join([*lines, _ADVICE])


def _item(rule: Rule, violations: list[Violation]) -> str:
    lines = [f"#{rule.id} {_line(rule.summary, _LINE_SHOWN)}"]
    if rule.why:
        lines.append(f"  Why: {_line(rule.why, _WHY_SHOWN)}")
    for violation in violations[:_PLACES_SHOWN]:
        removed = f": {violation.text}" if violation.removed_line else ""
        lines.append(f"  {_line(f'{violation.place} {violation.problem}{removed}', _LINE_SHOWN)}")
    if more := violations[_PLACES_SHOWN:]:
        lines.append(f"  And {len(more):,} more, which the check_diff tool lists.")
    return "\n".join(lines)


def _line(text: str, limit: int) -> str:
    """Without `contexts.content`, whose import would cost every hook more than all of this."""
    shown = "".join(filter(str.isprintable, " ".join(text[: 4 * limit].split())))
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"
