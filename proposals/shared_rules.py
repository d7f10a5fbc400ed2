"""A rule that several repositories state is offered once, for the whole organization."""

from collections.abc import Collection
from dataclasses import replace

from django.db import transaction
from django.db.models import F, Q

from contexts.content import clean_content
from contexts.models import Repository, Status
from contexts.store import lock_organization
from contexts.values import Content, Kind
from proposals.candidate import Candidate
from proposals.changes import propose_change
from proposals.models import OPEN, Action, Fingerprint, Origin, Proposal, State
from proposals.spread import QUEUE_FLOOR


def _is_general(content: Content) -> bool:
    return content.kind == Kind.CONVENTION and not content.scope_paths + content.scope_symbols


def _linked(content: Content, repository: Repository) -> Content:
    """Outside its repository, evidence needs a link of its own."""
    evidence = tuple(replace(e, url=repository.link_to(e)) for e in content.evidence)
    return replace(content, evidence=evidence)


@transaction.atomic
def release_unstated_rules(repository: Repository, stated: Collection[str]) -> int:
    """Take a repository out of the organization's rules that its rule files no longer state.

    `stated` are the fingerprints of all its rules. A rule that no repository states is withdrawn
    or, if it was approved, re-checked. Returns how many were withdrawn.
    """
    lock_organization(repository.organization_id)
    passages = Fingerprint.objects.filter(repository=repository)
    shared = Proposal.objects.filter(
        repository=None,
        origin=Origin.SCAN,
        status__in=(*OPEN, State.APPROVED),
        pk__in=passages.values("proposal"),
    )
    withdrawn = 0
    for proposal in shared.exclude(group=""):
        own = passages.filter(proposal=proposal)
        if any(digest in stated for digest in own.values_list("digest", flat=True)):
            continue
        own.delete()
        if proposal.fingerprints.exists():
            continue
        if proposal.status in OPEN:
            withdrawn += Proposal.objects.filter(pk=proposal.pk).update(
                status=State.WITHDRAWN, edits=F("edits") + 1
            )
        elif proposal.context and proposal.context.status == Status.ACTIVE:
            note = "No repository's rule files state this any more."
            propose_change(proposal.context, Action.RECHECK, note, origin=Origin.SCAN)
    return withdrawn


class SharedRules:
    def __init__(self, repository: Repository, candidates: list[Candidate]) -> None:
        self.repository = repository
        # Everyone sees organization proposals, so restricted repositories take no part.
        # This one may have been restricted since its scan began.
        repository.refresh_from_db(fields=["restricted"])
        digests = [
            digest
            for candidate in candidates
            if _is_general(candidate.content)
            and candidate.score >= QUEUE_FLOOR
            and not repository.restricted
            for digest in candidate.fingerprints
        ]
        elsewhere = Fingerprint.objects.filter(
            Q(proposal__repository=None) | Q(proposal__status__in=(*OPEN, State.APPROVED)),
            organization_id=repository.organization_id,
            repository__restricted=False,
            proposal__origin=Origin.SCAN,
            digest__in=digests,
        ).exclude(repository=repository)
        # The organization's own proposal, where there is one, comes last and so wins.
        elsewhere = elsewhere.order_by(F("proposal__repository").asc(nulls_last=True))
        self.elsewhere = dict(elsewhere.values_list("digest", "proposal__pk"))

    def offer_once(self, candidate: Candidate) -> Proposal | None:
        """The organization's proposal for this rule, if another repository states it too."""
        digest = next((d for d in candidate.fingerprints if d in self.elsewhere), None)
        if digest is None:
            return None
        proposal = Proposal.objects.get(pk=self.elsewhere[digest])
        content = proposal.content
        if first := proposal.repository:
            if not _is_general(content):
                return None
            content = _linked(content, first)
            if proposal.status == State.APPROVED:
                proposal = Proposal(organization_id=first.organization_id, origin=Origin.SCAN)
            proposal.repository, proposal.status, proposal.capped = None, State.PENDING, False
            proposal.score = candidate.score
            proposal.group = candidate.group
        if proposal.status in OPEN:
            here = _linked(candidate.content, self.repository).evidence
            proposal.content = clean_content(replace(content, evidence=content.evidence + here))
            proposal.edits += 1
            proposal.save()
            self.elsewhere[digest] = proposal.pk
        return proposal
