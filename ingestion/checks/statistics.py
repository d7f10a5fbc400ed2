"""The Impact page's figures, by week. They are counts and ids, and none is about a person."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from statistics import median
from typing import NamedTuple

from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from contexts.access import Actor
from contexts.models import Context, Repository, Status
from ingestion.models import CheckCount, CheckOutcome
from proposals.models import Action, Mention, Origin, Proposal, State

WEEKS = 12
RULES_LISTED = 10
_WEEK = timedelta(weeks=1)
_ORIGINS = {
    Origin.SCAN: "code and history",
    Origin.MODEL: "code and history",
    Origin.FORGE: "reviews",
    Origin.AGENT: "agents",
    Origin.PERSON: "people",
    Origin.IMPORT: "imports",
}


class RuleCounts(NamedTuple):
    context: Context
    caught: int
    mended: int
    excused: int
    merged: int

    @property
    def ignored(self) -> int:
        return self.excused + self.merged


def outcome_totals(counts: QuerySet[CheckCount]) -> dict[int, Counter[str]]:
    """By context id, then by outcome."""
    totals: dict[int, Counter[str]] = {}
    for pk, outcome, total in counts.values_list("context", "outcome").annotate(Sum("count")):
        totals.setdefault(pk, Counter())[outcome] = total
    return totals


class WeeklyFigures:
    """Of one repository that the actor can see or, given None, of all of them."""

    def __init__(self, actor: Actor, repository: Repository | None) -> None:
        self._actor, self._now = actor, timezone.now()
        today = timezone.localtime(self._now).replace(hour=0, minute=0, second=0, microsecond=0)
        monday = today - timedelta(days=today.weekday())
        self.weeks = [monday - n * _WEEK for n in reversed(range(WEEKS))]
        self._owner = Q(repository=repository) if repository else Q()
        self._counts = CheckCount.objects.filter(
            self._owner,
            repository__in=Repository.objects.visible_to(actor),
            created_at__gte=self.weeks[0],
        )
        self._proposals = Proposal.objects.visible_to(actor).filter(self._owner)

    def violations(self) -> dict[str, list[int]]:
        rows = list(self._counts.values_list("outcome", "created_at", "count"))
        return {
            outcome: self._weekly((at, count) for name, at, count in rows if name == outcome)
            for outcome in (CheckOutcome.MENDED, CheckOutcome.EXCUSED, CheckOutcome.MERGED)
        }

    def said_again(self) -> list[int]:
        mentions = Mention.objects.visible_to(self._actor).filter(
            self._owner, context__isnull=False, said_at__gte=self.weeks[0]
        )
        return self._weekly((at, 1) for at in mentions.values_list("said_at", flat=True))

    def learned(self) -> dict[str, list[int]]:
        """Approved proposals by their source, the largest first."""
        approved = self._proposals.filter(
            action=Action.ADD, status=State.APPROVED, reviewed_at__gte=self.weeks[0]
        )
        by_source: dict[str, list[tuple[datetime, int]]] = {}
        for source, origin, at in approved.values_list("learned_from", "origin", "reviewed_at"):
            assert at
            name = source if source not in ("", "queue") else _ORIGINS[Origin(origin)]
            by_source.setdefault(name, []).append((at, 1))
        ranked = sorted(by_source, key=lambda name: (-len(by_source[name]), name))
        return {name: self._weekly(by_source[name]) for name in ranked}

    def queue_age(self) -> list[int]:
        """The median age in days of what awaited review at each week's end."""
        decided = self._proposals.filter(
            status__in=(State.APPROVED, State.REJECTED), reviewed_at__gte=self.weeks[0]
        )
        spans = [
            *decided.values_list("created_at", "reviewed_at"),
            *self._proposals.pending().values_list("created_at", "reviewed_at"),
        ]
        ages = (
            [end - made for made, done in spans if made <= end and not (done and done <= end)]
            for end in (*self.weeks[1:], self._now)
        )
        return [round(median(age.days for age in week)) if week else 0 for week in ages]

    def most_catching(self) -> list[RuleCounts]:
        caught = [rule for rule in self._rules if rule.caught]
        return sorted(caught, key=lambda rule: (-rule.mended, -rule.caught))[:RULES_LISTED]

    def noisy(self) -> list[RuleCounts]:
        """Those that people merge against at least as often as agents mend for them."""
        ignored = [rule for rule in self._rules if rule.ignored >= max(rule.mended, 1)]
        return sorted(ignored, key=lambda rule: -rule.ignored)[:RULES_LISTED]

    @cached_property
    def _rules(self) -> list[RuleCounts]:
        totals = outcome_totals(self._counts)
        contexts = Context.objects.filter(pk__in=self._counts.values("context"))
        return [
            RuleCounts(context, *(totals[context.pk][name] for name in RuleCounts._fields[1:]))
            for context in contexts.filter(status=Status.ACTIVE).only("summary").order_by("pk")
            if context.pk in totals
        ]

    def _weekly(self, amounts: Iterable[tuple[datetime, int]]) -> list[int]:
        sums = [0] * WEEKS
        for at, amount in amounts:
            sums[bisect_right(self.weeks, at) - 1] += amount
        return sums
