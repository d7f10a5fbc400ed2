"""Spend one scan's budget of model calls. No transaction is open while a model works."""

from concurrent.futures import ThreadPoolExecutor

from django.conf import settings

from ingestion.learning.endpoint import Endpoint, ModelError, Unavailable
from ingestion.learning.ledger import Ledger, Tally
from ingestion.learning.reviewing import Review, plan_reviews
from ingestion.learning.studying import Study, plan_studies
from ingestion.scan_runs.run import ScanRun

_AT_ONCE = 4
# Of each four calls one is kept for studying code. Either job takes what the other leaves.
_STUDY_SHARE = 4
# A model that cannot answer in our format should not be paid for a whole budget of tries.
_MAX_FAILURES = 4


def refine_with_model(run: ScanRun) -> None:
    """Raises ModelError after storing what did succeed, so that the rest is retried."""
    endpoint = Endpoint.configured()
    ledger, tally = Ledger(run.repository, endpoint.model), Tally()
    waiting = _plan(run, ledger, settings.LLM_CALLS_PER_SCAN)
    total, made = len(waiting), 0
    failures: list[ModelError] = []
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while waiting and not _should_stop(failures):
            run.progress(made, total)
            # The first call goes alone, so that a wrong key or address costs just one.
            width = _AT_ONCE if made else 1
            calls, waiting = waiting[:width], waiting[width:]
            answers = [pool.submit(endpoint.ask, c.instructions, c.material) for c in calls]
            for call, answer in zip(calls, answers, strict=True):
                made += 1
                try:
                    call.apply(answer.result(), ledger, tally)
                except ModelError as failure:
                    failures.append(failure)
    run.added += tally.added
    if tally != Tally():
        run.notice(_report(endpoint.model, made, tally))
    if failures:
        raise ModelError(
            f"The language model failed on {len(failures)} of {made} calls, so those proposals "
            f"keep their mined wording: {str(failures[-1]).strip()}"
        )


def _plan(run: ScanRun, ledger: Ledger, budget: int) -> list[Review | Study]:
    studies = plan_studies(run.repository, run.snapshot, ledger, budget)
    reserved = min(len(studies), budget // _STUDY_SHARE)
    reviews = plan_reviews(run.repository, run.snapshot, ledger, budget - reserved)
    return [*reviews, *studies[: budget - len(reviews)]]


def _should_stop(failures: list[ModelError]) -> bool:
    return len(failures) >= _MAX_FAILURES or any(isinstance(f, Unavailable) for f in failures)


def _report(model: str, calls: int, tally: Tally) -> str:
    report = (
        f"{model}, in {calls} call{'s' * (calls != 1)}: {tally.rewritten} rewritten, "
        f"{tally.set_aside} moved down the backlog, {tally.added} new from reading code"
    )
    if tally.dropped:
        report += f", {tally.dropped} dropped for citing a quote or file that it was not shown"
    return f"{report}."
