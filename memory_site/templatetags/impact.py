"""A proposal's or context's checks, with what they find today and have caught so far."""

from typing import Any

from django import template

from contexts.checks.plain_form import check_line
from contexts.models import Context, Repository, Status
from ingestion.checks.statistics import outcome_totals
from ingestion.checks.trial_reports import trials_of, tried_statement
from memory_site.actors import actor_of
from proposals.models import OPEN, Proposal

register = template.Library()

_REPOSITORIES_SHOWN = 20
_PLACES_OPEN = 2  # More would push the evidence off a laptop's screen.


@register.inclusion_tag("admin/impact/checks.html", takes_context=True)
def checks_of(context: template.RequestContext, statement: Context | Proposal) -> dict[str, Any]:
    if not statement.checks:
        return {}
    actor, statement = actor_of(context["request"]), tried_statement(statement)
    trials, counts = trials_of(actor, statement), None
    if isinstance(statement, Context):
        visible = Repository.objects.visible_to(actor)
        counted = statement.check_counts.filter(repository__in=visible)
        counts = outcome_totals(counted).get(statement.pk)
    return {
        "lines": [check_line(check) for check in statement.content.checks],
        "has_pattern": any(check.pattern for check in statement.content.checks),
        "is_shared": statement.repository_id is None,
        "is_due": not trials and statement.status in (*OPEN, Status.ACTIVE),
        "trials": [
            (trial, trial.places[:_PLACES_OPEN], trial.places[_PLACES_OPEN:])
            for trial in trials[:_REPOSITORIES_SHOWN]
        ],
        "trials_omitted": len(trials[_REPOSITORIES_SHOWN:]),
        "counts": counts,
    }
