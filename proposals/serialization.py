from typing import Any

from contexts.access import Actor
from contexts.serialization import context_json, statement_json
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
        "reject_reason": proposal.reject_reason,
    }


def details_json(actor: Actor, proposal: Proposal) -> dict[str, Any]:
    """What a reviewer sees beside a proposal."""
    from proposals.resemblance import resembling_contexts

    return {
        "proposal": proposal_json(proposal),
        "target": context_json(proposal.target) if proposal.target else None,
        "excerpt": proposal.excerpt,
        "diff": proposal.diff,
        "resembles": [
            {"context": context_json(each.context), "contradicts": each.contradicts}
            for each in resembling_contexts(actor, proposal)
        ],
    }
