"""The comment on a pull request, which anyone who can see the pull request reads."""

import re
from collections.abc import Iterator, Sequence

from django.conf import settings

from contexts.content import clean_text, first_few, one_line
from ingestion.checks.impact import Impact
from ingestion.checks.report import note_on

MARKER = "<!-- teamlore -->"
MAX_LISTED = 20
# GitHub takes 65,536.
_MAX_CHARACTERS = 60_000
_VIOLATIONS_SHOWN = 5
_EXCUSES_SHOWN = 30


def comment_text(impacts: Sequence[Impact]) -> str:
    """Empty if there is nothing to say. `impacts` come with the violated ones first."""
    # The repository may be public, so an organization's context is only ever numbered.
    impacts = [i for i in impacts if i.context.repository_id or i.violations or i.excuses]
    lines, heading = [MARKER], ""
    for number, impact in enumerate(impacts):
        item = list(_item(impact))
        if number == MAX_LISTED or sum(map(len, lines + item)) > _MAX_CHARACTERS:
            lines += ["", f"And {len(impacts) - number} more, which `teamlore check_diff` lists."]
            break
        if heading != (heading := _heading(impact)):
            lines += [*([""] if number else []), f"**{heading}**", ""]
        lines += item
    return "\n".join(lines) if impacts else ""


def _heading(impact: Impact) -> str:
    if impact.violations:
        return "Rules that this change violates"
    if impact.excuses:
        return "Rules that this change excuses itself from"
    return "What the team has recorded about the code that this changes"


def _item(impact: Impact) -> Iterator[str]:
    context, is_quoted = impact.context, bool(impact.context.repository_id)
    number = f" ({_link(context.pk)})" if impact.violations or impact.excuses else ""
    if is_quoted:
        yield f"- **{context.kind.title()}:** {_escape(context.summary)}{number}"
    else:
        yield f"- A context of the organization{number}"
    if is_quoted and context.why:
        yield f"  - Why: {_escape(context.why)}"
    for violation in impact.violations[:_VIOLATIONS_SHOWN]:
        problem = f" {violation.problem}" if is_quoted else ""
        yield f"  - :x: {_escape(violation.place + problem)}"
    if more := impact.violations[_VIOLATIONS_SHOWN:]:
        yield f"  - :x: And {len(more):,} more"
    if places := [f"{excuse.path}:{excuse.line}" for excuse in impact.excuses]:
        yield f"  - New excuse: {first_few(places, _EXCUSES_SHOWN, _escape)}"
    paths = list(dict.fromkeys(place.path for place in impact.places))[:3]
    if is_quoted and paths and not impact.violations:
        yield f"  - In: {_escape(', '.join(paths))}"
    if is_quoted and (note := note_on(impact)):
        yield f"  - :warning: {_escape(note)}"


def _link(context_id: int) -> str:
    """Outside a link or code, GitHub would take the number for an issue's."""
    if not settings.PUBLIC_URL:
        return f"`#{context_id}`"
    return f"[#{context_id}]({settings.PUBLIC_URL}/admin/contexts/context/{context_id}/change/)"


def _escape(text: str) -> str:
    """On one line, and unable to format, embed an image, or notify a person or an issue."""
    escaped = re.sub(r"[\\`*_\[\]<>~|&$]", r"\\\g<0>", one_line(clean_text(text), 300))
    return re.sub(r"[@#](?=\w)", "\\g<0>\u2060", escaped)
