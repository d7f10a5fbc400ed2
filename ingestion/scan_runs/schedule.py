"""Which scans are due. It is all in rows, so a lost message or a sleeping laptop loses nothing."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import F, Q, QuerySet, Value
from django.utils import timezone

from contexts.errors import UserError
from contexts.models import Repository
from ingestion.models import Heartbeat, Scan

HEARTBEAT_INTERVAL = timedelta(seconds=30)
WORKER_SILENCE = timedelta(minutes=2)
OVERDUE_AFTER = timedelta(minutes=30)
LONGEST_RETRY = timedelta(hours=1)


def request_scan(repository: Repository, *, full: bool = False) -> None:
    """The next free worker takes it. A request made during a scan gets a scan of its own."""
    if not repository.source:
        raise UserError(f"{repository.name} is disconnected. Connect it again to scan it.")
    Scan.objects.get_or_create(repository=repository)
    fields = {"full_requested": True} if full else {}
    Scan.objects.filter(repository=repository).update(requested_at=timezone.now(), **fields)


def due_repositories(at: datetime | None = None) -> QuerySet[Repository]:
    """Those asked for first, then the longest unscanned. It includes scans that are running."""
    at = at or timezone.now()
    on_schedule = Q(scan__retry_at=None) & (
        Q(scan__finished_at=None, created_at__lte=at)
        | Q(scan__finished_at__lte=Value(at) - F("scan_interval"))
    )
    on_schedule &= ~Q(connection__unverified=True, scan__error__gt="")
    due = Q(scan__requested_at__lte=at) | Q(scan__retry_at__lte=at) | on_schedule
    return (
        Repository.objects.exclude(source="")
        .filter(due)
        .order_by(
            F("scan__requested_at").asc(nulls_last=True),
            F("scan__finished_at").asc(nulls_first=True),
        )
    )


def retry_delay(attempts: int) -> timedelta:
    return min(timedelta(minutes=2 ** min(attempts - 1, 10)), LONGEST_RETRY)


def record_heartbeat() -> None:
    now = timezone.now()
    # Read first: an idle worker should not take the write lock every few seconds.
    if not Heartbeat.objects.filter(seen_at__range=(now - HEARTBEAT_INTERVAL, now)).exists():
        Heartbeat.objects.update_or_create(pk=1, defaults={"seen_at": now})


@dataclass(frozen=True)
class SchedulerHealth:
    worker_seen_at: datetime | None
    overdue_scans: int

    @property
    def worker_alive(self) -> bool:
        seen = self.worker_seen_at
        return seen is not None and timezone.now() - seen < WORKER_SILENCE

    @property
    def problem(self) -> str:
        """One sentence for a page, or nothing."""
        if not self.worker_alive:
            return "No worker is running, so scans wait. Check `teamlore worker` and `beat`."
        if self.overdue_scans:
            return f"Overdue scans: {self.overdue_scans}. The workers are not keeping up."
        return ""


def scheduler_health(repositories: QuerySet[Repository] | None = None) -> SchedulerHealth:
    overdue = due_repositories(timezone.now() - OVERDUE_AFTER)
    if repositories is not None:
        overdue = overdue.filter(pk__in=repositories)
    seen_at = Heartbeat.objects.values_list("seen_at", flat=True).first()
    return SchedulerHealth(seen_at, overdue.count())
