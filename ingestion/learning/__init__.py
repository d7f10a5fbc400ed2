"""Have a language model turn what people wrote, and what they had to fix, into proposals.

`sources` make material, `calls` packs it, `run` asks a model, `answers` validates what it says,
and a store keeps that.
"""

from django.conf import settings

from ingestion.scan_runs.run import ScanRun


def learn_if_configured(run: ScanRun) -> None:
    if settings.LLM_BASE_URL:
        from ingestion.learning.scan_step import learn_in_scan

        learn_in_scan(run)
