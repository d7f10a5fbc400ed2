from proposals.models.erased import ErasedText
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
    "ErasedText",
    "Fingerprint",
    "Mention",
    "Origin",
    "Proposal",
    "Reason",
    "State",
]
