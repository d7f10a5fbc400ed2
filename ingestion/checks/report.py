"""Impacts as text, as JSON and as GitHub's workflow commands. None suggests an excuse."""

from collections.abc import Iterator, Sequence
from typing import Any

from contexts.checks.evaluation import Excuse, Violation
from contexts.content import clean_text, clean_verbatim, shorten
from contexts.models import Freshness
from contexts.serialization import context_json
from ingestion.checks.impact import Impact, Place

_WHY_SHOWN = 300
_PLACES_SHOWN = 3
_CODE_SHOWN = 160


def impact_json(impact: Impact) -> dict[str, Any]:
    return context_json(impact.context) | {
        "violations": [_line_json(violation) for violation in impact.violations],
        "excuses": [_line_json(excuse) for excuse in impact.excuses],
        "becomes": impact.becomes,
        "reasons": impact.reasons,
        "places": [place._asdict() for place in impact.places],
    }


def _line_json(found: Violation | Excuse) -> dict[str, Any]:
    return {"path": found.path, "line": found.line, "text": clean_verbatim(found.text)}


def note_on(impact: Impact) -> str:
    """One line on what the change does to its freshness; empty if it is only touched."""
    if impact.becomes:
        return _line(f"This change would mark it {impact.becomes}. {' '.join(impact.reasons)}")
    if impact.context.end_condition_met:
        return _line(f"It can go now: {impact.context.end_condition}.")
    return "It is possibly outdated." if impact.context.freshness == Freshness.CHANGED else ""


def text_lines(impacts: Sequence[Impact], most: int | None = None) -> Iterator[str]:
    """`most` limits the violations and excuses that are shown for each context."""
    yield _heading(impacts)
    for impact in impacts:
        yield from _introduction(impact)
        violations = [f"Violated at {v.place}: {v.problem}{_code(v)}" for v in impact.violations]
        for lines in (violations, [f"New excuse at {_excuse(e)}" for e in impact.excuses]):
            yield from (f"  {_line(line)}" for line in lines[:most])
            if most and lines[most:]:
                yield f"  And {len(lines) - most:,} more."
        if impact.places and not impact.violations:
            more = ", and elsewhere" * (len(impact.places) > _PLACES_SHOWN)
            yield f"  At: {', '.join(map(_place, impact.places[:_PLACES_SHOWN]))}{more}"
        if note := note_on(impact):
            yield f"  {note}"


def tree_lines(impacts: Sequence[Impact]) -> Iterator[str]:
    """For `--all`."""
    places = sum(len(impact.violations) for impact in impacts)
    contexts = _contexts(sum(bool(impact.violations) for impact in impacts))
    found = f"{places:,} places break" if places > 1 else "1 place breaks"
    yield f"{found} {contexts}." if places else "No place breaks a forbid check."
    for impact in impacts:
        yield from _introduction(impact)
        yield from (f"  {_line(v.place + _code(v))}" for v in impact.violations)
        yield from (f"  Excused at {_line(_excuse(excuse))}" for excuse in impact.excuses)


def _contexts(count: int) -> str:
    return f"{count} approved context{'s' * (count > 1)}"


def _heading(impacts: Sequence[Impact]) -> str:
    if not impacts:
        return "This change touches no approved context."
    violated = sum(bool(impact.violations) for impact in impacts)
    does = f"violates {_contexts(violated)}" if violated else f"touches {_contexts(len(impacts))}"
    if 0 < violated < len(impacts):
        does += f" and touches {len(impacts) - violated} more"
    at_risk = sum(impact.becomes is not None for impact in impacts)
    return f"This change {does}" + (f"; {at_risk} would need a re-check." if at_risk else ".")


def _introduction(impact: Impact) -> Iterator[str]:
    context = impact.context
    yield ""
    yield f"#{context.pk} {context.kind}: {_line(context.summary)}"
    if context.why:
        yield f"  Why: {shorten(_line(context.why), _WHY_SHOWN)}"


def _code(found: Violation | Excuse) -> str:
    return f": {shorten(_line(found.text), _CODE_SHOWN)}" if found.text else ""


def _excuse(excuse: Excuse) -> str:
    return f"{excuse.path}:{excuse.line}{_code(excuse)}"


def annotations(impacts: Sequence[Impact]) -> Iterator[str]:
    """One for each violation and excuse, or else for the context. GitHub shows ten a level."""
    for impact in impacts:
        for v in impact.violations:
            yield _annotation("error", impact, v.path, v.line, f"This {v.problem}.")
        for excuse in impact.excuses:
            yield _annotation("warning", impact, excuse.path, excuse.line, "It is excused here.")
        if not impact.violations and (impact.becomes or not impact.excuses):
            path, line, _ = next(iter(impact.places), Place(""))
            yield _annotation("warning" if impact.becomes else "notice", impact, path, line, "")


def _annotation(level: str, impact: Impact, path: str, line: int | None, said: str) -> str:
    context = impact.context
    properties = {"file": path, "line": line, "title": f"teamlore {context.kind} {context.pk}"}
    given = (f"{name}={_property(str(value))}" for name, value in properties.items() if value)
    lines = (context.summary, shorten(context.why, _WHY_SHOWN), said, note_on(impact))
    return f"::{level} {','.join(given)}::" + _escaped("\n".join(filter(None, lines)))


def _place(place: Place) -> str:
    line = f":{place.line}" if place.line else ""
    return _line(f"{place.path}{line}" + (f" ({place.symbol})" if place.symbol else ""))


def _line(text: str) -> str:
    # A CI runner obeys `::command` at the start of a line, and `##[command]` anywhere in one.
    return " ".join(clean_text(text).split()).replace("##[", "## [")


def _escaped(text: str) -> str:
    return clean_verbatim(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")
