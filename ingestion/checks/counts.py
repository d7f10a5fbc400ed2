"""What hooks report of checks: ids and counts, added up by day, with no word of who or where."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from contexts.errors import Invalid
from contexts.models import Repository
from contexts.store import lock_organization
from ingestion.checks.rules import contexts_for
from ingestion.models import CheckCount, CheckOutcome

MAX_CONTEXTS = 1_000
MAX_COUNT = 10_000
REPORTED = (CheckOutcome.CAUGHT, CheckOutcome.MENDED)


def record_counts(repository: Repository, reported: Mapping[str, object]) -> None:
    """`reported` is as `{"caught": {"7": 2}, "mended": {"7": 1}}`. Unknown ids are ignored."""
    counts = {outcome: _parse(outcome, reported.get(outcome, {})) for outcome in REPORTED}
    today = timezone.now().date().isoformat()
    with transaction.atomic():
        lock_organization(repository.organization_id)
        for outcome, by_id in counts.items():
            for pk in contexts_for(repository).filter(pk__in=by_id).values_list("pk", flat=True):
                row, _ = CheckCount.objects.get_or_create(
                    repository=repository, context_id=pk, outcome=outcome, occasion=today
                )
                CheckCount.objects.filter(pk=row.pk).update(count=F("count") + by_id[pk])


def _parse(field: str, value: object) -> dict[int, int]:
    if isinstance(value, Mapping) and len(value) <= MAX_CONTEXTS:
        ids = [str(key) for key in value]
        if all(key.isascii() and key.isdecimal() and len(key) <= 18 for key in ids) and all(
            type(count) is int and 0 < count <= MAX_COUNT for count in value.values()
        ):
            return dict(zip(map(int, ids), value.values(), strict=True))
    problem = f"must map at most {MAX_CONTEXTS:,} context ids to counts from 1 to {MAX_COUNT:,}"
    raise Invalid(str(field), problem)
