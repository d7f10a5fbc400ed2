"""Run scans. No transaction is open while git, a model or the network works."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from contexts.content import clean_text, one_line
from contexts.errors import UserError
from contexts.models import Repository
from ingestion.checks.due import due_for_trials
from ingestion.git import Snapshot
from ingestion.github.steps import clone_access
from ingestion.models import Connection, Scan
from ingestion.repositories.connect import identify_source
from ingestion.repositories.sources import latest_snapshot
from ingestion.scan_runs.run import ScanRun
from ingestion.scan_runs.schedule import due_repositories, request_scan, retry_delay
from ingestion.scanning import steps
from ingestion.scanning.cleanup import clean_up
from ingestion.scanning.lock import scan_lock

logger = logging.getLogger(__name__)

# Takes the stage's label, how much of it is done, and its total (0 if unknown).
Watcher = Callable[[str, int, int], None]
# A scan that keeps dying, perhaps for lack of memory, must not keep its worker from the others.
_IMMEDIATE_RESUMES = 3


@dataclass
class Outcome:
    # Empty if the scan failed before its bookmark moved.
    commit: str = ""
    unchanged: bool = False
    added: int = 0
    withdrawn: int = 0
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def scan_now(
    repository: Repository, *, full: bool = False, watch: Watcher | None = None
) -> Outcome:
    """Scan in this process, after any scan of the repository that is already running."""
    while True:
        with scan_lock(repository.pk) as held:
            if held:
                request_scan(repository, full=full)
                return _Scanner(repository, watch).run()
        if watch:
            other = Scan.objects.filter(repository=repository).first() or Scan()
            watch(f"Waiting for another scan: {other.stage}", other.done, other.total)
        time.sleep(0.25)


def run_due_scans() -> int:
    """Scan until nothing is due that no one else is scanning. Returns how many ran."""
    clean_up()
    ran = 0
    while any(map(_scan_if_still_due, due_repositories())):
        ran += 1
    for repository in due_for_trials():
        with scan_lock(repository.pk) as held:
            if held and not due_repositories().filter(pk=repository.pk).exists():
                _Scanner(repository, None, for_trials=True).run()
                ran += 1
    return ran


def _scan_if_still_due(repository: Repository) -> bool:
    with scan_lock(repository.pk) as held:
        if held and due_repositories().filter(pk=repository.pk).exists():
            _Scanner(repository, None).run()
            return True
    return False


def _one_line(reason: str) -> str:
    return one_line(clean_text(reason), 1000)


class _Scanner:
    """One scan. The caller holds its lock."""

    def __init__(
        self, repository: Repository, watch: Watcher | None, for_trials: bool = False
    ) -> None:
        self.repository, self.watch, self.for_trials = repository, watch, for_trials
        self.outcome = Outcome()
        self.stage, self.stored_at = "", 0.0
        # The longest wait that a service asked for, as with Retry-After.
        self.asked_to_wait = timedelta()

    def run(self) -> Outcome:
        scan = self._claim()
        try:
            self._attempt("Checking for new commits", lambda: self._read(scan))
        except DatabaseError as error:
            # The lock may have gone with the connection, so stop. The row still says "resume".
            with suppress(DatabaseError):
                self._store(stage="", error=_one_line(f"{self.stage} failed: {error}"))
            raise
        self._finish(scan)
        return self.outcome

    @transaction.atomic
    def _claim(self) -> Scan:
        self.repository.refresh_from_db()
        scan, _ = Scan.objects.select_for_update().get_or_create(repository=self.repository)
        now, scan.attempts = timezone.now(), scan.attempts + 1
        # Written first, so that it stands if this process is killed.
        resume = timedelta() if scan.attempts <= _IMMEDIATE_RESUMES else retry_delay(scan.attempts)
        self._store(
            requested_at=None,
            started_at=now,
            stage="Starting",
            attempts=scan.attempts,
            retry_at=now + resume,
        )
        return scan

    def _read(self, scan: Scan) -> None:
        identify_source(self.repository)
        access = clone_access(self.repository)
        with latest_snapshot(self.repository, access, may_rewind=scan.full_requested) as snapshot:
            self._unverified().update(unverified=False, name_is_provisional=False)
            run = self._plan(scan, snapshot)
            if not run.unchanged:
                self._store(unfinished_commit=snapshot.commit)
            for step in steps.STEPS:
                self._enter(step.label)
                step.run(run)
            self._move_bookmark(scan, run)
            self.outcome.notices, run.notices = run.notices, []
            for step in steps.FOLLOW_UPS:
                if not (self.for_trials and step.costs_money):
                    self._attempt(step.label, partial(step.run, run))
            self._store(follow_up_notices=run.notices)
            self.outcome.notices += run.notices
            self.outcome.added, self.outcome.withdrawn = run.added, run.withdrawn

    def _plan(self, scan: Scan, snapshot: Snapshot) -> ScanRun:
        previous: str | None = self.repository.scanned_commit
        rewritten = False
        if previous != snapshot.commit:
            previous = snapshot.git.resolve(previous) if previous else None
            rewritten = (
                not previous or snapshot.git.merge_base(previous, snapshot.commit) != previous
            )
        # Part of another commit may have been stored, which no diff from the bookmark would undo.
        half_stored = scan.unfinished_commit not in ("", snapshot.commit)
        full = scan.full_requested or rewritten or half_stored
        return ScanRun(self.repository, snapshot, previous, full, self._progress)

    def _move_bookmark(self, scan: Scan, run: ScanRun) -> None:
        commit, root = run.snapshot.commit, scan.root_commit
        if run.full:
            root = run.snapshot.git.text("rev-list", "--first-parent", "--max-parents=0", commit)
        self.repository.scanned_commit, self.repository.scanned_at = commit, timezone.now()
        with transaction.atomic():
            self.repository.save(update_fields=["scanned_commit", "scanned_at"])
            served = {"full_requested": False} if scan.full_requested else {}
            noticed = {} if run.unchanged else {"notices": run.notices}
            self._store(unfinished_commit="", root_commit=root, **served, **noticed)
        self.outcome.commit, self.outcome.unchanged = commit, run.unchanged

    def _attempt(self, label: str, work: Callable[[], object]) -> None:
        self._enter(label)
        try:
            work()
        except DatabaseError:
            raise
        except Exception as error:
            asked = timedelta(seconds=getattr(error, "retry_after", 0))
            self.asked_to_wait = max(self.asked_to_wait, asked)
            expected = isinstance(error, UserError | OSError)
            reason = _one_line(str(error) if expected else f"{self.stage} failed: {error!r}")
            if reason not in self.outcome.errors:
                self.outcome.errors.append(reason)
            if not expected:
                logger.exception("The scan of %s failed", self.repository.name)

    def _finish(self, scan: Scan) -> None:
        now, outcome = timezone.now(), self.outcome
        retry = outcome.errors and not self._unverified().exists()
        delay = max(retry_delay(scan.attempts), self.asked_to_wait)
        self._store(
            stage="",
            done=0,
            total=0,
            finished_at=now,
            error=" ".join(outcome.errors),
            attempts=scan.attempts if outcome.errors else 0,
            retry_at=now + delay if retry else None,
        )
        if outcome.errors and not self.watch:
            logger.warning("The scan of %s failed: %s", self.repository.name, outcome.errors[0])

    def _unverified(self) -> QuerySet[Connection]:
        return Connection.objects.filter(repository=self.repository, unverified=True)

    def _enter(self, stage: str) -> None:
        self.stage = stage
        self._progress(0, 0)

    def _progress(self, done: int, total: int) -> None:
        if self.watch:
            self.watch(self.stage, done, total)
        if time.monotonic() - self.stored_at >= 1:
            self.stored_at = time.monotonic()
            self._store(stage=self.stage, done=done, total=total)

    def _store(self, **fields: Any) -> None:
        Scan.objects.filter(repository=self.repository).update(**fields)
