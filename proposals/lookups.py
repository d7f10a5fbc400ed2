"""What it means for a proposal that its quotes were, or were not, found where it says."""

from dataclasses import replace

from django.db import transaction

from contexts.store import lock_organization
from contexts.values import Content
from proposals.models import OPEN, Proposal

# What is left of a score if every quote is invented: less than any that enters the queue unasked.
_ALL_INVENTED = 0.2


def credibility(content: Content) -> float:
    """The factor by which invented quotes lower a score."""
    quoted = [evidence for evidence in content.evidence if evidence.quote]
    invented = sum(evidence.verified is False for evidence in quoted)
    return 1 - (1 - _ALL_INVENTED) * invented / len(quoted) if invented else 1


def is_invented(content: Content) -> bool:
    """It has quotes, and none of them was found."""
    return {evidence.verified for evidence in content.evidence if evidence.quote} == {False}


def unconfirmed(content: Content) -> Content:
    """A submitter's own word that a quote was found counts for nothing."""
    evidence = (replace(e, verified=None) if e.verified else e for e in content.evidence)
    return replace(content, evidence=tuple(evidence))


def set_content(proposal: Proposal, content: Content) -> None:
    """Replace its content, and rank it for the quotes that this has."""
    change = credibility(content) / credibility(proposal.content)
    proposal.content, proposal.score = content, min(round(proposal.score * change, 6), 1)


@transaction.atomic
def record_lookups(seen: Proposal, content: Content) -> None:
    """Store evidence that has been looked up, unless the proposal has changed since it was seen."""
    lock_organization(seen.organization_id)
    if proposal := Proposal.objects.filter(pk=seen.pk, status__in=OPEN, edits=seen.edits).first():
        # A reviewer who is reading it must see a new warning before they approve.
        proposal.edits += credibility(content) < credibility(proposal.content)
        set_content(proposal, content)
        proposal.save()
