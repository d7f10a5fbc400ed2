"""Optional help from a language model: an endpoint during scans, or the user's own agent."""

from django.conf import settings

from ingestion.scan_runs.run import ScanRun


def refine_if_configured(run: ScanRun) -> None:
    if settings.LLM_BASE_URL:
        from ingestion.learning.refinement import refine_with_model

        refine_with_model(run)
