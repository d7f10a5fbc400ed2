"""What scans tell reviewers about a context. The caller holds the organization's lock."""

from contexts.models import Context
from proposals.changes import set_reason
from proposals.models import Cause

# Signs the revisions that scans make.
SCAN = "scan"


def announce_ending(context: Context, proof: str) -> str:
    reason = f"This {context.kind} can go: its end condition is met ({proof})."
    set_reason(context, Cause.ENDING, reason)
    return reason
