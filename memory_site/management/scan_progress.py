"""A scan at the terminal: a progress bar, then what it found."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from contexts.errors import UserError
from contexts.models import Repository
from ingestion.scanning.scanner import Outcome, Watcher, scan_now
from proposals.models import Proposal, State


def scan_in_view(repository: Repository, *, full: bool = False) -> Outcome:
    """Raises UserError if the repository could not be scanned; later failures are only shown."""
    with progress_bar(repository.name) as watch:
        outcome = scan_now(repository, full=full, watch=watch)
    if not outcome.commit:
        raise UserError(outcome.errors[0])
    for line in (*outcome.notices, *(f"Will be retried: {error}" for error in outcome.errors)):
        print(line, file=sys.stderr)
    print(_summary(repository, outcome), flush=True)
    return outcome


def _summary(repository: Repository, outcome: Outcome) -> str:
    proposals = Proposal.objects.filter(repository=repository)
    pending, backlog = (proposals.filter(status=s).count() for s in (State.PENDING, State.BACKLOG))
    found = "no new commits" if outcome.unchanged and not outcome.added else f"{outcome.added} new"
    if outcome.withdrawn:
        found += f", {outcome.withdrawn} withdrawn"
    return (
        f"Scanned {repository.name} at {outcome.commit[:10]}: {found}. "
        f"Proposals: {pending} to review, {backlog} in the backlog."
    )


@contextmanager
def progress_bar(name: str) -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(name, total=None)

        def watch(stage: str, done: int, total: int) -> None:
            # Without a total the bar pulses, and `update` cannot take a total away.
            bar.tasks[0].total, bar.tasks[0].finished_time = total or None, None
            bar.update(task, description=f"{name}: {stage}", completed=done)

        yield watch
