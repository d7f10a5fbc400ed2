"""Find the context or proposal that already states a rule, and add a repeat to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from heapq import nlargest
from typing import Any

from django.db.models import Q, QuerySet

from contexts.content import clean_content
from contexts.models import Context, Repository, Status
from contexts.scope import covers
from contexts.values import Content, Evidence, Source, fingerprint
from proposals.models import OPEN, Action, Proposal, State
from proposals.statements import say_the_same, subject_words

Known = Proposal | Context

# So many of the statements that share most words with a new one are compared with it in full.
_COMPARED = 6
_WORDS_SOUGHT = 8


def _known(organization_id: int, repository: Repository | None) -> Iterator[QuerySet[Any]]:
    """In order of precedence. An approved proposal has the words from before any edit."""
    here = Q(organization=organization_id) & (Q(repository=repository) | Q(repository=None))
    yield Context.objects.filter(here, status=Status.ACTIVE).defer("anchor")
    # A context that has been moved to another repository is no longer here.
    in_service = Q(context__repository=repository) | Q(context__repository=None)
    in_service &= Q(status=State.APPROVED, context__status=Status.ACTIVE)
    standing = Q(status__in=(*OPEN, State.REJECTED)) | in_service
    yield Proposal.objects.filter(here, standing, action=Action.ADD)


def standing_item(item: Known) -> Known:
    """What an approved proposal has become."""
    return item.context if isinstance(item, Proposal) and item.context else item


def is_open(item: Known) -> bool:
    return isinstance(item, Proposal) and item.status in OPEN


def _is_about_the_same_code(item: Known, content: Content) -> bool:
    """A rule is still news if it is said of other code. An open proposal can grow to hold it."""
    mine, theirs = content.scope_paths, item.scope_paths
    inside = [_is_within(path, theirs) for path in mine]
    overlaps = any(inside) or any(_is_within(path, mine) for path in theirs)
    return not theirs or all(inside) or (is_open(item) and overlaps)


def _is_within(path: str, scopes: list[str] | tuple[str, ...]) -> bool:
    return any(scope == path or covers(scope, path) for scope in scopes)


def find_reworded(organization_id: int, repository: Repository | None, content: Content) -> str:
    """The digest of a known summary that states this rule in other words, or "".

    It may run the embedding model, so call it before taking the lock.
    """
    words = subject_words(content.summary)
    longest = sorted(words, key=len, reverse=True)[:_WORDS_SOUGHT]
    sharing = Q(*(Q(summary__icontains=word) for word in longest), _connector=Q.OR)
    for rows in _known(organization_id, repository) if words else ():
        found = rows.filter(sharing).values_list("summary", flat=True).distinct()
        for summary in nlargest(_COMPARED, found, key=lambda each: _overlap(words, each)):
            digest = fingerprint(summary)
            if say_the_same(content.summary, summary, _closeness) and _find(rows, digest, content):
                return digest
    return ""


def _overlap(words: list[str], summary: str) -> float:
    others = {*subject_words(summary)}
    return len(others.intersection(words)) / len(others.union(words))


def _closeness(one: str, other: str) -> float:
    from contexts.embedding.model import ModelUnavailable, load_model

    try:
        model = load_model()
    except ModelUnavailable:
        return 0
    if not (model.understands(one) and model.understands(other)):
        return 0
    return float(_embed(model, one) @ _embed(model, other))


@lru_cache(maxsize=256)
def _embed(model: Any, text: str) -> Any:
    return model.embed(text)


def _find(rows: QuerySet[Any], digest: str, content: Content) -> Known | None:
    items = map(standing_item, rows.filter(summary_digest=digest).order_by("pk"))
    return next((item for item in items if _is_about_the_same_code(item, content)), None)


def find_repeated(
    organization_id: int, repository: Repository | None, content: Content, reworded: str
) -> Known | None:
    """What has this summary or else the `reworded` one. The caller holds the lock."""
    for digest in filter(None, (fingerprint(content.summary), reworded)):
        for rows in _known(organization_id, repository):
            if item := _find(rows, digest, content):
                return item
    return None


def add_repeat(
    proposal: Proposal, content: Content, repository: Repository | None, wording: Source
) -> None:
    """Give an open proposal whatever a repeat adds, so that none of it is lost.

    Another summary or reason is kept as evidence, whose source is `wording`.
    """
    # The whole organization sees its own proposals, and must not see into this repository.
    if proposal.repository != repository:
        return
    before, evidence = proposal.content, content.evidence
    if fingerprint(content.summary) != proposal.summary_digest:
        quotes = {fingerprint(each.quote or "") for each in (*before.evidence, *evidence)}
        if fingerprint(content.summary) not in quotes:
            evidence += (Evidence(wording, quote=content.summary),)
    if content.why and before.why and fingerprint(content.why) != fingerprint(before.why):
        evidence += (Evidence(wording, quote=content.why),)
    joined = replace(
        before,
        why=before.why or content.why,
        scope_tags=before.scope_tags + content.scope_tags,
        evidence=before.evidence + evidence,
        end_condition=before.end_condition or content.end_condition,
        checks=before.checks or content.checks,
    )
    if before.scope_paths or before.scope_symbols:
        outside = (p for p in content.scope_paths if not _is_within(p, before.scope_paths))
        joined = replace(
            joined,
            scope_paths=(*before.scope_paths, *outside),
            scope_symbols=before.scope_symbols + content.scope_symbols,
            scope_callers=before.scope_callers or content.scope_callers,
        )
    if (joined := clean_content(joined)) != before:
        proposal.content, proposal.refined = joined, True
        proposal.edits += 1
        proposal.save()


def lift(proposal: Proposal, score: float) -> None:
    """Someone has stated it on purpose, so it is pending whatever the cap."""
    proposal.status, proposal.capped = State.PENDING, False
    proposal.score, proposal.refined = max(proposal.score, score), True
    proposal.save()
