"""Filters that every page may use."""

import re
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince, timeuntil

from contexts.checks.plain_form import checks_text
from contexts.models.knowledge import Statement

register = template.Library()
register.filter(checks_text)

_MINUTE = timedelta(minutes=1)
_SERVED_AS = {
    "fresh": "Served as approved",
    "changed": "Served as possibly outdated",
    "gone": "Not served: its code was deleted",
    "unmerged": "Served only when its code is named",
}


@register.filter
def served_as(freshness: str) -> str:
    return _SERVED_AS[freshness]


@register.filter
def prose(text: str) -> SafeString:
    """Escaped text, with what stands between backticks as code."""
    return mark_safe(re.sub(r"(?<!`)(``?)([^`\n]+)\1(?!`)", r"<code>\2</code>", escape(text)))


@register.filter
def ago(moment: datetime | None) -> str:
    if not moment:
        return "never"
    return "just now" if timezone.now() - moment < _MINUTE else f"{timesince(moment, depth=1)} ago"


@register.filter
def from_now(moment: datetime) -> str:
    return "in a moment" if moment - timezone.now() < _MINUTE else f"in {timeuntil(moment)}"


@register.filter
def quote_warning(statement: Statement) -> str:
    """A badge for a context or proposal that cites a quote which is not where it says."""
    if any(each.get("verified") is False for each in statement.evidence):
        return mark_safe('<span class="tl-badge tl-bad">quote not found</span>')
    return ""
