from proposals.models.mention import Mention
from proposals.models.proposal import (
    OPEN,
    Action,
    Cause,
    Fingerprint,
    Origin,
    Proposal,
    Reason,
    State,
)

__all__ = [
    "OPEN",
    "Action",
    "Cause",
    "Fingerprint",
    "Mention",
    "Origin",
    "Proposal",
    "Reason",
    "State",
]
