"""Findings into the database, with the record of what has been answered."""

from collections.abc import Iterable

from django.db import transaction

from contexts.access import Actor
from contexts.models import Repository
from contexts.store import lock_organization
from contexts.values import fingerprint
from ingestion.learning.answers import Findings
from ingestion.learning.run import Tally
from ingestion.learning.targets import answered_digests, mined_proposals
from ingestion.models import Answered
from proposals.lessons import Lesson, submit_lessons
from proposals.queue import admit
from proposals.submission import rescore_proposal


class DatabaseStore:
    """For one run. `actor` is None in a scan."""

    def __init__(self, repository: Repository, actor: Actor | None = None) -> None:
        self.repository, self.actor = repository, actor
        self._answered = answered_digests(repository)
        self.created: dict[int, Lesson] = {}

    def is_answered(self, key: str) -> bool:
        return fingerprint(key) in self._answered

    def save(self, findings: Findings, tally: Tally) -> None:
        repository, lessons = self.repository, findings.lessons
        # A kill after this sends the material again, and the same lessons then add nothing.
        results = submit_lessons(self.actor, repository, lessons, self.created, findings.revisions)
        with transaction.atomic():
            lock_organization(repository.organization_id)
            for proposal, score, content, set_aside in findings.verdicts:
                if rescore_proposal(proposal, score, content, set_aside=set_aside):
                    tally.rewritten += not set_aside
                    tally.set_aside += set_aside
            if findings.verdicts:
                admit(repository, mined_proposals(repository).open().filter(refined=True))
            self.record(findings.answered)
        paired = zip(results, lessons, strict=True)
        created = {item.pk: lesson for (item, is_new), lesson in paired if item and is_new}
        self.created |= created
        tally.added += len(created)
        tally.repeated += len(results) - len(created)

    def record(self, keys: Iterable[str]) -> None:
        digests = set(map(fingerprint, keys))
        rows = [Answered(repository=self.repository, digest=digest) for digest in digests]
        Answered.objects.bulk_create(rows, ignore_conflicts=True)
        self._answered |= digests
