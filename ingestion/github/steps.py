"""The scan's GitHub steps. For any other repository they cost one query and import nothing."""

from collections.abc import Callable

from django.utils.module_loading import import_string

from ingestion.repositories.sources import github_link
from ingestion.scan_runs.run import ScanRun


def on_github(function: str) -> Callable[[ScanRun], None]:
    """A step that calls `ingestion.github.<function>` with the run, the link and a client."""

    def step(run: ScanRun) -> None:
        if linked := github_link(run.repository):
            from ingestion.github.auth import repository_client

            client = repository_client(linked.account, linked.full_name)
            import_string(f"ingestion.github.{function}")(run, linked, client)

    return step
