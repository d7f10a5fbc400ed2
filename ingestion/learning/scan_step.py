"""Spend one scan's budget of calls to the configured endpoint."""

from django.conf import settings

from ingestion.learning.calls import plan_calls
from ingestion.learning.endpoint import Endpoint
from ingestion.learning.layout import Layout
from ingestion.learning.run import Run
from ingestion.learning.sources import repository_material
from ingestion.learning.store import DatabaseStore
from ingestion.scan_runs.run import ScanRun


def learn_in_scan(scan: ScanRun) -> None:
    """Raises ModelError after storing what did succeed, so that the rest is retried."""
    endpoint, budget = Endpoint.configured(), settings.LLM_CALLS_PER_SCAN
    store = DatabaseStore(scan.repository)
    # Only a new commit brings fixes, postmortems or merged pull requests, and looking is slow.
    caught_up = f"everything up to {scan.snapshot.commit}"
    sources = [
        "queue",
        *(() if store.is_answered(caught_up) else ("documents", "reviews", "fixes")),
    ]
    materials = repository_material(sources, scan.repository, scan.snapshot, store, scan.notice)
    calls = plan_calls(materials, Layout(scan.snapshot), budget)
    if budget and not calls and scan.unchanged:
        store.record([caught_up])
    run = Run(store, budget)
    run.make({endpoint: calls}, scan.progress)
    scan.added += run.tally.added
    for notice in run.tally.notices:
        scan.notice(notice)
    if run.tally.calls:
        scan.notice(f"{endpoint.name}, in {run.tally}")
    for failure in run.tally.failures:
        raise failure
