"""Rules with no path: which belong in the briefing, and which bear on a text."""

from contexts.models import Context
from contexts.retrieval.by_scope import repository_wide
from contexts.retrieval.indexes import RepositoryIndex
from contexts.rule_matching import Rule, RuleMatcher, breadth

# Breaking one costs more than breaking a convention that is as broad.
_CONSTRAINT_BONUS = 0.1
_BATCH = 500


def pathless_rules(index: RepositoryIndex) -> list[Rule]:
    def read() -> list[Rule]:
        ids = sorted(repository_wide(index))
        batches = (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
        rows = (Context.objects.filter(pk__in=batch).order_by("pk") for batch in batches)
        return [Rule(*row) for batch in rows for row in batch.values_list(*Rule._fields)]

    return index.derived("pathless rules", read)


def rule_matcher(index: RepositoryIndex) -> RuleMatcher:
    return index.derived("rule matcher", lambda: RuleMatcher(pathless_rules(index)))


def broadest_first(index: RepositoryIndex) -> list[int]:
    """The order of the briefing. Among equals the shorter comes first, as more then fit."""

    def rank() -> list[int]:
        hits = repository_wide(index)

        def demerit(rule: Rule) -> tuple[float, int]:
            is_constraint = rule.id in hits and hits[rule.id].entry.is_constraint
            return -breadth(rule.summary) - _CONSTRAINT_BONUS * is_constraint, len(rule.summary)

        return [rule.id for rule in sorted(pathless_rules(index), key=demerit)]

    return index.derived("broadest first", rank)
