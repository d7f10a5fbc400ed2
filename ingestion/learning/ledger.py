"""Which content a model has already answered for, so that none is paid for twice."""

from collections.abc import Iterable
from dataclasses import dataclass

from contexts.models import Repository
from contexts.values import fingerprint
from ingestion.models import Answered


@dataclass
class Tally:
    """What one scan's answers came to."""

    rewritten: int = 0
    set_aside: int = 0
    added: int = 0
    dropped: int = 0


class Ledger:
    def __init__(self, repository: Repository, model: str) -> None:
        self.repository, self.model = repository, model
        rows = Answered.objects.filter(repository=repository)
        self._digests = set(rows.values_list("digest", flat=True))
        self.opened_at = rows.order_by("pk").values_list("created_at", flat=True).first()

    def __contains__(self, content: str) -> bool:
        return self._digest(content) in self._digests

    def record(self, contents: Iterable[str]) -> None:
        """Call it in the transaction that stores what the answer changed."""
        rows = [Answered(repository=self.repository, digest=self._digest(c)) for c in contents]
        Answered.objects.bulk_create(rows, ignore_conflicts=True)

    def _digest(self, content: str) -> str:
        return fingerprint(f"{self.model} {content}")
