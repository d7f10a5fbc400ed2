"""Bring mined candidates into the queue, so that mining the same text again adds nothing."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, replace

from django.db import transaction
from django.db.models import F

from contexts.content import clean_content, clean_text, clean_verbatim
from contexts.models import Context, Repository, Status
from contexts.store import lock_organization
from contexts.values import Content, Evidence, Source, fingerprint
from proposals.candidate import Candidate, Excerpt
from proposals.changes import propose_change
from proposals.erased_text import Scrubber
from proposals.models import OPEN, Action, Fingerprint, Origin, Proposal, State
from proposals.queue import admit
from proposals.restating import restated, stating_files
from proposals.shared_rules import SharedRules

_UNDECIDED = (State.PENDING, State.BACKLOG, State.WITHDRAWN)
# Someone added this evidence, so mining the repository again does not repeat it.
_NOT_MINED = (Source.AGENT, Source.CONVERSATION, Source.DOCUMENT)


@dataclass(frozen=True)
class Intake:
    added: int
    withdrawn: int


def submit_candidates(
    repository: Repository,
    candidates: Iterable[Candidate],
    *,
    reread_paths: Collection[str] | None = (),
    origin: Origin = Origin.SCAN,
    requested: bool = False,
) -> Intake:
    """Add what is new, move what has moved, and withdraw what is no longer there.

    `reread_paths` are the files that were mined again or deleted, or None for the whole
    repository with its history. Evidence in them that no candidate repeats has gone.
    Candidates that a person `requested` are pending whatever the cap.
    """

    def was_reread(evidence: Evidence) -> bool:
        if evidence.source in _NOT_MINED:
            return False
        if reread_paths is None:
            return True
        return evidence.source != Source.COMMIT and evidence.path in reread_paths

    # Redaction is the slow part, so it runs before the lock is taken.
    erased = Scrubber.of(repository.organization_id, repository.pk)
    cleaned = [_cleaned(candidate, erased) for candidate in candidates]
    current = [candidate for candidate in cleaned if not candidate.obsolete]
    with transaction.atomic():
        lock_organization(repository.organization_id)
        known = _KnownPassages(repository, origin)
        withdrawn = sum(map(known.merge_duplicates, current))
        repeated, unknown = known.split_known_from_new(current)
        lost, returned = [], []
        for proposal in known.undecided.values():
            if proposal.status == State.WITHDRAWN and proposal.pk not in repeated:
                continue
            status = proposal.status
            if not _update_proposal(proposal, repeated.get(proposal.pk, []), was_reread):
                lost.append(proposal.pk)
            elif proposal.status != status:
                returned.append(proposal)
        new = known.add(unknown)
        withdrawn += withdraw_proposals(repository, lost)
        admit(repository, new + returned)
        if requested:
            digests = [digest for candidate in current for digest in candidate.fingerprints]
            asked_for = repository.proposals.open().filter(fingerprints__digest__in=digests)
            asked_for.update(status=State.PENDING, capped=False)
        withdrawn += sum(_retire_obsolete(repository, c) for c in cleaned if c.obsolete)
    return Intake(added=len(new), withdrawn=withdrawn)


def files_to_reread(
    repository: Repository, changed: Collection[str], sources: Collection[Source]
) -> set[str]:
    """The files of open proposals that cite a changed file or one of `sources`.

    Mined together, they give each such proposal the scope that a full scan would.
    """
    mined = Proposal.objects.filter(
        repository=repository, action=Action.ADD, origin=Origin.SCAN, status__in=OPEN
    )
    files: set[str] = set()
    for proposal in mined.defer("excerpt"):
        evidence = proposal.content.evidence
        if any(e.path in changed or e.source in sources for e in evidence):
            files |= stating_files(evidence)
    return files


def withdraw_proposals(repository: Repository, proposal_ids: Collection[int]) -> int:
    """Take open proposals out of the queue. Unlike a rejection, a later scan can undo this."""
    still_open = Proposal.objects.filter(repository=repository, status__in=OPEN)
    return still_open.filter(pk__in=proposal_ids).update(
        status=State.WITHDRAWN, edits=F("edits") + 1
    )


def move_proposal(proposal: Proposal, content: Content) -> None:
    """Store its scope and evidence after its code has moved. The caller holds the lock."""
    scope = (proposal.scope_paths, proposal.scope_symbols)
    proposal.content = clean_content(content)
    proposal.edits += scope != (proposal.scope_paths, proposal.scope_symbols)
    proposal.save()


def clean_excerpt(excerpt: Excerpt, erased: Scrubber) -> Excerpt:
    text = erased.source(clean_verbatim(excerpt.text))
    return Excerpt(clean_verbatim(excerpt.path), excerpt.start, text)


def _cleaned(candidate: Candidate, erased: Scrubber) -> Candidate:
    return replace(
        candidate,
        content=erased.content(clean_content(candidate.content)),
        excerpt=candidate.excerpt and clean_excerpt(candidate.excerpt, erased),
        group=clean_text(candidate.group),
    )


class _KnownPassages:
    """The passages that a repository has had proposed, and the proposal that each belongs to."""

    def __init__(self, repository: Repository, origin: Origin) -> None:
        self.repository, self.origin = repository, origin
        self.owner_fields = {
            "organization_id": repository.organization_id,
            "repository": repository,
        }
        self.passages = Fingerprint.objects.filter(repository=repository)
        # None where the proposal was erased, or the knowledge was approved without one.
        self.owners: dict[str, int | None] = dict(self.passages.values_list("digest", "proposal"))
        undecided = Proposal.objects.filter(
            repository=repository, action=Action.ADD, status__in=_UNDECIDED
        )
        self.undecided = undecided.filter(origin=origin).defer("excerpt").in_bulk()
        self.of_other_origins = set(undecided.exclude(origin=origin).values_list("pk", flat=True))

    def _owners_of(self, candidate: Candidate) -> list[int | None]:
        """A decision comes first, and then the proposal that has come furthest."""

        def rank(pk: int | None) -> tuple[int, ...]:
            if pk is not None and (proposal := self.undecided.get(pk)):
                return 1, not proposal.refined, _UNDECIDED.index(State(proposal.status)), pk
            return 2 if pk in self.of_other_origins else 0, pk or 0

        return sorted(
            {self.owners[d] for d in candidate.fingerprints if d in self.owners}, key=rank
        )

    def merge_duplicates(self, candidate: Candidate) -> int:
        """Proposals that turn out to state one fact become one, so that one decision covers
        every passage. Returns how many open ones went."""
        owners = self._owners_of(candidate)
        duplicates = [
            self.undecided.pop(pk) for pk in owners[1:] if pk is not None and pk in self.undecided
        ]
        if duplicates:
            theirs = self.passages.filter(proposal__in=duplicates)
            self.owners |= dict.fromkeys(theirs.values_list("digest", flat=True), owners[0])
            theirs.update(proposal=owners[0])
            Proposal.objects.filter(pk__in=[duplicate.pk for duplicate in duplicates]).delete()
        return sum(duplicate.status in OPEN for duplicate in duplicates)

    def split_known_from_new(
        self, candidates: list[Candidate]
    ) -> tuple[dict[int | None, list[Candidate]], list[Candidate]]:
        """Those that repeat a proposal, by its id, and those that are new."""
        repeated, unknown, gained = defaultdict(list), [], []
        for candidate in candidates:
            if not (owners := self._owners_of(candidate)):
                unknown.append(candidate)
                continue
            repeated[owners[0]].append(candidate)
            for digest in set(candidate.fingerprints).difference(self.owners):
                self.owners[digest] = owners[0]
                gained.append(
                    Fingerprint(**self.owner_fields, digest=digest, proposal_id=owners[0])
                )
        Fingerprint.objects.bulk_create(gained, batch_size=500)
        return repeated, unknown

    def add(self, candidates: list[Candidate]) -> list[Proposal]:
        shared_rules = SharedRules(self.repository, candidates)
        contexts = Context.objects.filter(repository=self.repository)
        approved = set(contexts.values_list("summary_digest", flat=True))
        new: list[Proposal] = []
        passages: dict[str, Fingerprint] = {}
        for candidate in candidates:
            if any(d in passages or d in self.owners for d in candidate.fingerprints):
                continue
            if fingerprint(candidate.content.summary) in approved:
                proposal = None
            elif not (proposal := shared_rules.offer_once(candidate)):
                proposal = Proposal(**self.owner_fields, origin=self.origin, score=candidate.score)
                proposal.content = candidate.content
                proposal.excerpt = candidate.excerpt and asdict(candidate.excerpt)
                _set_group(proposal, candidate.group)
                new.append(proposal)
            for digest in candidate.fingerprints:
                passages[digest] = Fingerprint(
                    **self.owner_fields, digest=digest, proposal=proposal
                )
        Proposal.objects.bulk_create(new, batch_size=500)
        Fingerprint.objects.bulk_create(passages.values(), batch_size=500)
        return new


def _set_group(proposal: Proposal, group: str) -> None:
    """A group is outside the cap. Anything else waits in the backlog until it is admitted."""
    proposal.group, proposal.capped = group, not group
    proposal.status = State.PENDING if group else State.BACKLOG


def _reviewed_parts(content: Content) -> tuple[object, ...]:
    """What a reviewer judges. Lines that merely move do not make their approval a conflict."""
    scope = {*content.scope_paths}, {*content.scope_symbols}
    wording = replace(content, scope_paths=(), scope_symbols=(), evidence=())
    return wording, scope, {evidence.quote for evidence in content.evidence}


def _update_proposal(
    proposal: Proposal, found: list[Candidate], was_reread: Callable[[Evidence], bool]
) -> bool:
    """Bring a proposal up to what was found. False if nothing states it any more."""
    before, returning = proposal.content, proposal.status == State.WITHDRAWN
    # The files that a withdrawn proposal cites lost their passage in an earlier scan.
    emptied = stating_files(before.evidence) if returning else set()
    content = restated(
        before,
        [candidate.content for candidate in found],
        lambda evidence: was_reread(evidence) or evidence.path in emptied,
        refined=proposal.refined,
    )
    if content is None:
        return False
    if content == before and not returning:
        return True
    proposal.content = content
    proposal.edits += _reviewed_parts(content) != _reviewed_parts(before)
    if returning:
        proposal.status = State.BACKLOG if proposal.capped else State.PENDING
    # An excerpt shows the first evidence, so it is as old as that is.
    first = content.evidence[:1]
    if source := next((c for c in found if c.content.evidence[:1] == first), None):
        proposal.excerpt = source.excerpt and asdict(source.excerpt)
        if not proposal.refined:
            proposal.score = source.score
            if source.group != proposal.group:
                _set_group(proposal, source.group)
    elif first != before.evidence[:1]:
        proposal.excerpt = None
    proposal.save()
    return True


def _retire_obsolete(repository: Repository, candidate: Candidate) -> int:
    """Returns how many open proposals were withdrawn."""
    made = Proposal.objects.filter(
        repository=repository, fingerprints__digest__in=candidate.fingerprints
    )
    for context in Context.objects.filter(approvals__in=made, status=Status.ACTIVE):
        # Asked once: a reviewer who declined is not asked again at every scan.
        if not context.changes.filter(action=Action.RETIRE).exists():
            propose_change(context, Action.RETIRE, candidate.obsolete, origin=Origin.SCAN)
    return withdraw_proposals(repository, [proposal.pk for proposal in made])
