"""Review threads of merged pull requests."""

from collections.abc import Callable, Iterator

from django.utils import timezone

from contexts.content import clean_text, one_line, shorten
from contexts.errors import UserError
from contexts.models import Repository
from contexts.values import Evidence, Source
from ingestion.github.threads import ReviewedPull, review_threads
from ingestion.learning import prompts
from ingestion.learning.material import Ledger, Material, Piece, Task, inert, passage, tagged
from proposals.lessons import Said

TASK = Task("reviews", prompts.REVIEWS, {3: 0.45, 4: 0.86, 5: 0.95}, max_pieces=100)
_DIFF_LINES = 8
_MAX_REMARK, _MAX_THREAD = 1_200, 2_500


def reviews(repository: Repository, ledger: Ledger, notice: Callable[[str], None]) -> Material:
    def is_done(number: int) -> bool:
        return ledger.is_answered(f"pull {number}")

    def groups() -> Iterator[list[Piece]]:
        try:
            for pull in review_threads(repository, skip=is_done):
                if new := [piece for piece in _pieces(pull) if not ledger.is_answered(piece.key)]:
                    yield new
                else:
                    # It has nothing left to ask, so it need not be fetched again.
                    ledger.record([f"pull {pull.number}"])
        except UserError as error:
            notice(f"Not all review threads were read: {error}")

    return Material(TASK, groups())


def _pieces(pull: ReviewedPull) -> Iterator[Piece]:
    title = f"#{pull.number} {one_line(clean_text(pull.title), 100)}"
    for thread in pull.threads:
        asked = next((remark for remark in thread.remarks if not remark.by_author), None)
        if asked is None:
            continue
        remarks = (
            ("author" if remark.by_author else "reviewer", clean_text(remark.text))
            for remark in thread.remarks
        )
        talk = "\n".join(f"{who}: {shorten(text, _MAX_REMARK)}" for who, text in remarks)
        talk = shorten(talk, _MAX_THREAD)
        # A hunk ends at the line that the thread is about.
        code = tagged("code", inert("\n".join(passage(thread.diff)[-_DIFF_LINES:])))
        yield Piece(
            f"review {asked.url}",
            pull.url,
            "thread",
            f"{code}\n{inert(talk)}",
            talk,
            Evidence(Source.REVIEW, thread.path or None, url=asked.url),
            {"pull": title, "path": thread.path, "changed_after": thread.outdated and "yes"},
            Said(asked.url, asked.at or timezone.now(), asked.author),
        )
