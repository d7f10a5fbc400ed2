"""What a reviewer sees beside a proposal, as JSON, for the API and the terminal."""

from typing import Any

from contexts.access import Actor
from contexts.serialization import context_json
from ingestion.checks.trial_reports import trial_lines
from ingestion.file_tree.store import scope_choices_for
from proposals.resemblance import resembling_contexts
from proposals.review import find_proposal, proposed_content
from proposals.serialization import proposal_json


def details_json(actor: Actor, proposal_id: int) -> dict[str, Any]:
    proposal = find_proposal(actor, proposal_id)
    return {
        "proposal": proposal_json(proposal),
        "target": context_json(proposal.target) if proposal.target else None,
        "excerpt": proposal.excerpt,
        "diff": proposal.diff,
        "trial": trial_lines(actor, proposal),
        "resembles": [
            {"context": context_json(each.context), "contradicts": each.contradicts}
            for each in resembling_contexts(actor, proposal)
        ],
        "scopes": [
            choice._asdict() | {"label": choice.label}
            for choice in scope_choices_for(proposal.repository, proposed_content(proposal))
        ],
    }
