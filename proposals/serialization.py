from typing import Any

from contexts.serialization import statement_json
from contexts.values import fingerprint
from proposals.models import Proposal

# What `proposal_json` reads, for `select_related`.
RELATED = ("repository", "target", "proposer")


def proposal_json(proposal: Proposal) -> dict[str, Any]:
    return statement_json(proposal) | {
        "status": proposal.status,
        "action": proposal.action,
        "target": proposal.target_id,
        "target_revision": proposal.target_revision,
        "note": proposal.note,
        "score": round(proposal.score, 3),
        "times_said": proposal.times_said,
        "people": proposal.people,
        "said": proposal.said,
        "learned_from": proposal.learned_from,
        "origin": proposal.origin,
        "proposed_by": proposal.proposer.email if proposal.proposer else proposal.origin,
        "group": proposal.group,
        "version": proposal.version,
        "context": proposal.context_id,
        "reviewed_at": proposal.reviewed_at and proposal.reviewed_at.isoformat(),
        "reject_reason": proposal.reject_reason,
    }


def describe_submission(row: dict[str, Any], created: bool, summary: str, way_out: str) -> str:
    """What became of a submitted `summary`, given the JSON of the proposal or context that has it.

    `way_out` says how to submit it anyway, should it have been taken for a rule that it is not.
    """
    if created:
        return f"Proposal {row['id']} for {row['repo']} is pending review."
    if row["status"] == "active":
        outcome = f"Nothing added: context #{row['id']} already says this"
    elif row["status"] == "rejected":
        outcome = f"Nothing added: a reviewer rejected this before, as proposal {row['id']}"
    else:
        said = f" ({row['said']})" if row["said"] else ""
        outcome = f"Proposal {row['id']} already says this{said}, and is pending review"
    if fingerprint(row["summary"]) == fingerprint(summary):
        return f"{outcome}."
    return f'{outcome}: "{row["summary"]}". If yours is another rule, {way_out}.'
