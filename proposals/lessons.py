"""What `learn` found, on its way into the queue: directly, or as JSON from a member's machine."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.content import (
    clean_content,
    parse_content,
    parse_list,
    parse_text,
)
from contexts.errors import Invalid
from contexts.models import Repository
from contexts.store import lock_organization
from contexts.values import MAX_QUOTE, MAX_SCOPE_LENGTH, Content, Source, content_json, fingerprint
from proposals.candidate import Excerpt
from proposals.erased_text import Scrubber
from proposals.intake import clean_excerpt
from proposals.mentions import Said, record_mentions
from proposals.models import OPEN, Fingerprint, Origin, Proposal, State
from proposals.rate import check_proposal_rate
from proposals.repeats import (
    Known,
    add_repeat,
    find_repeated,
    find_reworded,
    is_open,
    lift,
    standing_item,
)
from proposals.spread import QUEUE_CAP

SOURCES = ("conversations", "documents", "reviews", "fixes", "queue")
MAX_LESSONS = 200
_MAX_ENTRIES = 200
_MAX_EXCERPT = 20_000


@dataclass(frozen=True, slots=True)
class Lesson:
    content: Content
    # The chance that a reviewer approves it.
    score: float
    # One of `SOURCES`.
    source: str
    # Besides its summary's. Whatever has one of these already is the same lesson.
    fingerprints: tuple[str, ...] = ()
    excerpt: Excerpt | None = None
    said: tuple[Said, ...] = ()


class Revision(NamedTuple):
    """What a second look made of a proposal of the same run."""

    proposal: int
    score: float
    keep_checks: bool


class Outcome(NamedTuple):
    # The new proposal, or what said this before. None if that was erased.
    item: Known | None
    created: bool


def submit_lessons(
    actor: Actor | None,
    repository: Repository,
    lessons: Sequence[Lesson],
    earlier: Collection[int] = (),
    revisions: Sequence[Revision] = (),
) -> list[Outcome]:
    """Store each lesson, or join it to what it repeats. Sending one again adds nothing.

    Of these and the proposals that the run made `earlier`, the best are pending and the rest wait
    in the backlog. Call it outside a transaction: it may run the embedding model.
    """
    if actor:
        actor.require_on(repository, Right.PROPOSE)
        check_proposal_rate(actor, learned=True)
    outcomes, erased = [], Scrubber.of(repository.organization_id, repository.pk)
    for lesson in lessons:
        excerpt = lesson.excerpt and clean_excerpt(lesson.excerpt, erased)
        content = erased.content(clean_content(lesson.content))
        lesson = replace(lesson, content=content, excerpt=excerpt)
        reworded = find_reworded(repository.organization_id, repository, lesson.content)
        outcomes.append(_store(actor, repository, lesson, reworded, earlier))
        earlier = {*earlier, *(item.pk for item, created in outcomes[-1:] if item and created)}
    pending = _rank(actor, repository, earlier, revisions)
    for item, _ in outcomes:
        if isinstance(item, Proposal) and item.pk in pending:
            item.status = State.PENDING
    return outcomes


@transaction.atomic
def _store(
    actor: Actor | None,
    repository: Repository,
    lesson: Lesson,
    reworded: str,
    earlier: Collection[int],
) -> Outcome:
    lock_organization(organization_id := repository.organization_id)
    here = {"organization_id": organization_id, "repository": repository}
    digests = {*lesson.fingerprints, fingerprint(lesson.content.summary)}
    passages = list(Fingerprint.objects.filter(**here, digest__in=digests).order_by("pk"))
    item = find_repeated(organization_id, repository, lesson.content, reworded)
    if item is None and passages:
        owners = [passage.proposal for passage in passages]
        if None in owners:
            return Outcome(None, created=False)
        item = next((p for p in owners if p and p.status != State.WITHDRAWN), None)
        # Its author has dropped it, which holds. A scan withdraws only what lost its passage.
        item = item or next((p for p in owners if p and p.origin != Origin.SCAN), None)
        item = item and standing_item(item)
        if item and item.repository_id not in (None, repository.pk):
            return Outcome(None, created=False)
    created = item is None
    if item is None:
        item = _create(actor, repository, lesson)
    was_said = record_mentions(item, lesson.said, actor, repository)
    if isinstance(item, Proposal):
        if is_open(item) and not created:
            add_repeat(item, lesson.content, repository, Source.AGENT)
            if was_said and item.pk not in earlier:
                lift(item, lesson.score)
        new = digests - {passage.digest for passage in passages}
        Fingerprint.objects.bulk_create(Fingerprint(**here, digest=d, proposal=item) for d in new)
    return Outcome(item, created)


def _create(actor: Actor | None, repository: Repository, lesson: Lesson) -> Proposal:
    proposal = Proposal(
        organization_id=repository.organization_id,
        repository=repository,
        origin=Origin.MODEL,
        learned_from=lesson.source,
        score=lesson.score,
        status=State.BACKLOG,
        capped=True,
        refined=True,
        proposer=actor.user if actor else None,
        token_id=actor.token_id if actor else None,
    )
    proposal.content = lesson.content
    proposal.excerpt = lesson.excerpt and asdict(lesson.excerpt)
    proposal.save()
    return proposal


@transaction.atomic
def _rank(
    actor: Actor | None, repository: Repository, run: Collection[int], revisions: Sequence[Revision]
) -> list[int]:
    """Returns the ids of the run's proposals that are pending."""
    lock_organization(repository.organization_id)
    theirs = repository.proposals.filter(
        pk__in=run, status__in=OPEN, origin=Origin.MODEL, proposer=actor.user if actor else None
    )
    for pk, score, keep_checks in revisions:
        theirs.filter(pk=pk).update(score=score)
        if not keep_checks:
            theirs.filter(pk=pk).exclude(checks=[]).update(checks=[], edits=F("edits") + 1)
    ranked = theirs.order_by("-times_said", "-score", "pk").values_list("pk", flat=True)
    best = list(ranked[:QUEUE_CAP])
    theirs.filter(pk__in=best).update(status=State.PENDING, capped=False)
    theirs.exclude(pk__in=best).update(status=State.BACKLOG, capped=True)
    return best


def lesson_json(lesson: Lesson) -> dict[str, Any]:
    return content_json(lesson.content) | {
        "score": lesson.score,
        "source": lesson.source,
        "fingerprints": list(lesson.fingerprints),
        "excerpt": lesson.excerpt and asdict(lesson.excerpt),
        "said": [
            {"occasion": said.occasion, "at": said.at.isoformat(), "typed": said.typed}
            for said in lesson.said
        ],
    }


def parse_lesson(data: object) -> Lesson:
    """The reverse of `lesson_json`, for untrusted input. Every speaker is the sender."""
    if not isinstance(data, Mapping):
        raise Invalid("lessons", "each must be an object")
    score, source = data.get("score"), data.get("source")
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        raise Invalid("score", "must be a number from 0 to 1")
    if source not in SOURCES:
        raise Invalid("source", f"must be one of {', '.join(SOURCES)}")
    digests = parse_list("fingerprints", data.get("fingerprints") or (), _MAX_ENTRIES)
    if not all(isinstance(d, str) and len(d) == 32 and d.isalnum() for d in digests):
        raise Invalid("fingerprints", "each must be 32 letters and digits")
    said = tuple(map(_parse_said, parse_list("said", data.get("said") or (), _MAX_ENTRIES)))
    excerpt = _parse_excerpt(data["excerpt"]) if data.get("excerpt") else None
    return Lesson(parse_content(data), score, source, tuple(digests), excerpt, said)


def _parse_said(data: Any) -> Said:
    try:
        at = datetime.fromisoformat(data["at"])
        occasion = parse_text("said.occasion", data["occasion"], MAX_SCOPE_LENGTH)
    except (TypeError, KeyError, ValueError):
        raise Invalid("said", "each needs an occasion, and a time in ISO 8601 as `at`") from None
    if not occasion or timezone.is_naive(at) or at.year < 2000:
        raise Invalid("said", "each needs an occasion, and a time since 2000 with its zone")
    return Said(occasion, at, typed=parse_text("said.typed", data.get("typed") or "", MAX_QUOTE))


def _parse_excerpt(data: Any) -> Excerpt:
    match data:
        case {"path": str(path), "start": int(start), "text": str(text)} if (
            len(path) <= MAX_SCOPE_LENGTH and len(text) <= _MAX_EXCERPT and 0 < start < 10**9
        ):
            return Excerpt(path, start, text)
    raise Invalid("excerpt", f"needs a path, a start and at most {_MAX_EXCERPT:,} characters")
