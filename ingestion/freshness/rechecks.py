"""What scans tell reviewers about a context. The caller holds the organization's lock."""

from contexts.models import Context
from proposals.changes import set_reason
from proposals.models import Cause

# Signs the revisions that scans make.
SCAN = "scan"


def report_code(context: Context, reason: str, diff: str, *, ask: bool) -> None:
    set_reason(context, Cause.CODE, reason, diff=diff, ask=ask)


def announce_ending(context: Context, proof: str) -> str:
    reason = f"This {context.kind} can go: its end condition is met ({proof})."
    set_reason(context, Cause.ENDING, reason)
    return reason


def retract_ending(context: Context) -> None:
    set_reason(context, Cause.ENDING, "")
