"""Impacts as text, as JSON and as GitHub's workflow commands."""

from collections.abc import Iterator, Sequence
from typing import Any

from contexts.content import clean_text, clean_verbatim, shorten
from contexts.models import Freshness
from contexts.serialization import context_json
from ingestion.checks.impact import Impact, Place

_WHY_SHOWN = 300
_PLACES_SHOWN = 3


def impact_json(impact: Impact) -> dict[str, Any]:
    return context_json(impact.context) | {
        "becomes": impact.becomes,
        "reasons": impact.reasons,
        "places": [place._asdict() for place in impact.places],
    }


def note_on(impact: Impact) -> str:
    """One line on what the change does to it; empty if it is only touched."""
    if impact.becomes:
        return _line(f"This change would mark it {impact.becomes}. {' '.join(impact.reasons)}")
    if impact.context.end_condition_met:
        return _line(f"It can go now: {impact.context.end_condition}.")
    return "It is possibly outdated." if impact.context.freshness == Freshness.CHANGED else ""


def text_lines(impacts: Sequence[Impact]) -> Iterator[str]:
    if not impacts:
        yield "This change touches no approved context."
        return
    at_risk = sum(impact.becomes is not None for impact in impacts)
    heading = f"This change touches {len(impacts)} approved context{'s' * (len(impacts) > 1)}"
    yield f"{heading}; {at_risk} would need a re-check." if at_risk else f"{heading}."
    for impact in impacts:
        context = impact.context
        yield ""
        yield f"#{context.pk} {context.kind}: {_line(context.summary)}"
        if context.why:
            yield f"  Why: {shorten(_line(context.why), _WHY_SHOWN)}"
        if impact.places:
            more = ", and elsewhere" * (len(impact.places) > _PLACES_SHOWN)
            yield f"  At: {', '.join(map(_place, impact.places[:_PLACES_SHOWN]))}{more}"
        if note := note_on(impact):
            yield f"  {note}"


def annotations(impacts: Sequence[Impact]) -> Iterator[str]:
    """One for each context. GitHub shows only the first ten of each level."""
    for impact in impacts:
        context, place = impact.context, next(iter(impact.places), None)
        properties = {
            "file": place and place.path,
            "line": place and place.line,
            "title": f"teamlore {context.kind} {context.pk}",
        }
        given = (f"{name}={_property(str(value))}" for name, value in properties.items() if value)
        lines = (context.summary, shorten(context.why, _WHY_SHOWN), note_on(impact))
        message = _escaped("\n".join(filter(None, lines)))
        yield f"::{'warning' if impact.becomes else 'notice'} {','.join(given)}::{message}"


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
