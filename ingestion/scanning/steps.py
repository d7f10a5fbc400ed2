"""What a scan does, in order. A step may be run again after a kill, so it must be repeatable."""

from collections.abc import Callable
from typing import NamedTuple

from ingestion.checks.merged import count_merged_violations
from ingestion.checks.trials import try_checks
from ingestion.file_tree.store import record_tree
from ingestion.freshness.health import record_layout
from ingestion.freshness.open_proposals import follow_proposals
from ingestion.freshness.step import check_freshness
from ingestion.github import steps as github
from ingestion.history.store import record_history
from ingestion.learning import learn_if_configured
from ingestion.owners.routing import route_proposals, store_code_owners
from ingestion.quotes import look_up_quotes
from ingestion.scan_runs.run import ScanRun
from ingestion.scanning.mining import mine_proposals, notice_unread, recheck_rules
from ingestion.uses.store import record_uses
from proposals.queue import refill_if_due


class Step(NamedTuple):
    label: str
    run: Callable[[ScanRun], object]
    # A scan that is only for trying new checks leaves it out.
    costs_money: bool = False


# The bookmark moves only when all of these have succeeded.
STEPS = [
    Step("Listing files", notice_unread),
    Step("Indexing uses", record_uses),
    Step("Mining", mine_proposals),
    Step("Storing history", record_history),
    Step("Storing the file tree", record_tree),
    Step("Following moved code", follow_proposals),
    Step("Running checks on new commits", count_merged_violations),
    Step("Re-checking contexts", check_freshness),
    Step("Re-checking rules", recheck_rules),
    Step("Reading CODEOWNERS", store_code_owners),
    Step("Counting files", record_layout),
]
# These run after it has moved. A failure in one is shown and retried, and stops no other.
FOLLOW_UPS = [
    Step("Reading pull requests", github.read_pull_requests),
    Step("Reading comments", github.read_comments),
    Step("Checking awaited issues", github.check_issues),
    Step("Checking open pull requests", github.check_open_pull_requests),
    Step("Looking up quotes", look_up_quotes),
    Step("Refilling the queue", lambda run: refill_if_due(run.repository)),
    Step("Asking the language model", learn_if_configured, costs_money=True),
    Step("Trying checks", try_checks),
    Step("Routing to owners", route_proposals),
]
