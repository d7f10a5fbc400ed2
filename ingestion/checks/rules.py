"""Which contexts' checks are in force."""

from django.db.models import Q, QuerySet

from contexts.checks.values import RULE_FIELDS, Rule, stored_rule
from contexts.models import Context, Freshness, Repository, Status


def contexts_for(repository: Repository) -> QuerySet[Context]:
    """Its active contexts and its organization's. The caller has shown that it may see it."""
    ours = Q(repository=repository) | Q(repository=None)
    return Context.objects.filter(
        ours, organization=repository.organization_id, status=Status.ACTIVE
    )


def is_in_force(context: Context) -> bool:
    """One whose code has gone is not served, and removing an ended workaround is the aim."""
    is_over = context.freshness == Freshness.GONE or context.end_condition_met
    return bool(context.checks) and not is_over


def checked_contexts(repository: Repository) -> QuerySet[Context]:
    """Those that `is_in_force` accepts."""
    contexts = contexts_for(repository).filter(end_condition_met=False)
    return contexts.exclude(freshness=Freshness.GONE).exclude(checks=[]).order_by("pk")


def rules_in_force(repository: Repository) -> list[Rule]:
    return list(map(stored_rule, checked_contexts(repository).values(*RULE_FIELDS)))


def rule_of(context: Context) -> Rule:
    return stored_rule(vars(context))
