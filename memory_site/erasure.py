"""Erase a context or proposal together with every copy of its text.

The copies go first, so an erasure that is cut short leaves the item to be erased again.
"""

import shutil
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Model, Q, QuerySet

from contexts import services
from contexts.access import Actor, Right
from contexts.models import Context, Revision, Vector
from contexts.store import lock_organization, save_contexts
from contexts.values import Content, stored_content
from ingestion.models import History, Trial
from ingestion.models.history import index_root
from mcp_bridge.hooks import channel
from proposals import review
from proposals.erased_text import Scrubber, remember_erased
from proposals.models import Mention, Proposal, Reason

# More keys than this in one item are data, and are sought in its own repository alone.
_MOST_KEYS = 50


def erase_context(actor: Actor, context_id: int) -> None:
    context = services.find_context(actor, context_id)
    actor.require_on(context.repository, Right.MANAGE)
    earlier = map(stored_content, context.revisions.values_list("snapshot", flat=True))
    proposals = list(Proposal.objects.filter(Q(context=context) | Q(target=context)))
    _erase_copies(context, [context.content, *earlier], proposals)
    services.erase_context(actor, context_id)


def erase_proposal(actor: Actor, proposal_id: int) -> None:
    proposal = review.find_proposal(actor, proposal_id)
    actor.require_on(proposal.repository, Right.MANAGE)
    # An approved one is refused below.
    if not proposal.context_id:
        _erase_copies(proposal, [], [proposal])
    review.erase_proposal(actor, proposal_id)


def _texts(contents: Iterable[Content]) -> set[str]:
    return {t for c in contents for t in (c.summary, c.why, *(e.quote or "" for e in c.evidence))}


def _erase_copies(
    item: Context | Proposal, contents: list[Content], proposals: list[Proposal]
) -> None:
    stated = _texts([*contents, *(proposal.content for proposal in proposals)])
    if isinstance(item, Proposal) and item.target:
        # It repeats the words of its context, which stays.
        stated -= _texts([item.target.content])
    shown = [t for p in proposals for t in (p.diff, p.note, p.excerpt["text"] if p.excerpt else "")]
    organization, repository = item.organization_id, item.repository_id
    keys = remember_erased(organization, repository, list(stated), shown)[:_MOST_KEYS]
    scrubber = cache(partial(Scrubber.of, organization))
    with transaction.atomic():
        lock_organization(organization)
        suspects = _Suspects(organization, repository, keys)
        _scrub_queue(suspects, scrubber)
        _scrub_contexts(suspects, scrubber)
        # They hold lines of code, and the next scan makes them again.
        Trial.objects.filter(repository__organization=organization).delete()
    for history in History.objects.filter(organization=organization):
        is_related = repository is None or history.repository_id in (None, repository)
        _scrub_history(history, Q() if is_related else _holding(keys, "subject", "body"))
    _delete_hook_copies()


def _delete_hook_copies() -> None:
    """Their copies of uncommitted files and of checks, and events that wait with their text."""
    for folder in {Path(channel.settings("", home)[0]) for home in ("", str(settings.DATA_DIR))}:
        for file in (*folder.glob("checking/*"), *folder.glob("*.missed")):
            # Windows keeps one that a hook has open.
            with suppress(OSError):
                file.unlink()


def _holding(keys: list[str], *fields: str) -> Q:
    found = (Q((f"{field}__icontains", key)) for key in keys for field in fields)
    return Q(Q(pk=None), *found, _connector=Q.OR)


class _Suspects:
    """The rows that may have a copy: all of the item's repository, and any with one of its keys."""

    def __init__(self, organization: int, repository: int | None, keys: list[str]) -> None:
        self.organization, self.repository, self.keys = organization, repository, keys

    def among(self, rows: QuerySet[Any], *fields: str, through: str = "") -> QuerySet[Any]:
        rows = rows.filter(**{f"{through}organization": self.organization})
        if self.repository is None:
            return rows
        return rows.filter(
            Q((f"{through}repository", self.repository)) | _holding(self.keys, *fields)
        )


def _update(row: Model, **values: Any) -> bool:
    """Set the fields, and say whether any has changed."""
    changed = {name: value for name, value in values.items() if getattr(row, name) != value}
    for name, value in changed.items():
        setattr(row, name, value)
    return bool(changed)


def _scrub_queue(suspects: _Suspects, scrubber: Callable[[int | None], Scrubber]) -> None:
    fields = ("summary", "why", "evidence", "excerpt", "diff", "undo", "reject_reason")
    for proposal in suspects.among(Proposal.objects.all(), *fields):
        erased, excerpt = scrubber(proposal.repository_id), proposal.excerpt
        if _update(
            proposal,
            content=erased.content(proposal.content),
            excerpt=excerpt and excerpt | {"text": erased.source(excerpt["text"])},
            diff=erased.source(proposal.diff),
            undo=erased.stored(proposal.undo),
            reject_reason=erased.quote(proposal.reject_reason),
        ):
            proposal.save()
    reasons = Reason.objects.select_related("proposal")
    for reason in suspects.among(reasons, "text", through="proposal__"):
        if _update(reason, text=scrubber(reason.proposal.repository_id).source(reason.text)):
            reason.save()
    for mention in suspects.among(Mention.objects.exclude(typed=""), "typed"):
        if _update(mention, typed=scrubber(mention.repository_id).quote(mention.typed)):
            mention.save()


def _scrub_contexts(suspects: _Suspects, scrubber: Callable[[int | None], Scrubber]) -> None:
    changed = [
        context
        for context in suspects.among(Context.objects.all(), "summary", "why", "evidence")
        if _update(context, content=scrubber(context.repository_id).content(context.content))
    ]
    save_contexts(changed)
    Vector.objects.filter(context__in=changed).delete()
    revisions = Revision.objects.annotate(place=F("context__repository"))
    for revision in suspects.among(revisions, "snapshot", "note", through="context__"):
        erased = scrubber(revision.place)
        snapshot, note = erased.stored(revision.snapshot), erased.quote(revision.note)
        if _update(revision, snapshot=snapshot, note=note):
            revision.save()


def _scrub_history(history: History, suspects: Q) -> None:
    erased = Scrubber.of_history(history.organization_id, history.repository_id)
    changed = {}
    rows = history.commits.filter(suspects).values_list("hash", "subject", "body")
    for commit, subject, body in rows.iterator():
        if (message := erased.source(f"{subject}\n{body}")) != f"{subject}\n{body}":
            changed[commit] = message.partition("\n")
    if changed:
        with transaction.atomic():
            History.objects.filter(pk=history.pk).update(version=uuid.uuid4().hex)
            for commit, (subject, _, body) in changed.items():
                history.commits.filter(hash=commit).update(subject=subject, body=body)
        for index in index_root().glob(f"{history.pk}-*"):
            shutil.rmtree(index, ignore_errors=True)
