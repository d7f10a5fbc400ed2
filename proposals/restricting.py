"""Take a repository out of what the whole organization sees, once it is restricted."""

from dataclasses import replace
from typing import Any

from contexts.content import clean_content
from contexts.models import Context, Repository
from contexts.quotes import find_quote
from contexts.store import save_contexts
from contexts.values import Source
from proposals.models import OPEN, Fingerprint, Origin, Proposal

# What a scan cites for a rule that repositories share.
_MINED = (Source.COMMENT, Source.COMMIT, Source.DOC, Source.ADR, Source.RULE)


def withhold_from_organization(repository: Repository) -> None:
    """A rule that it shared with others keeps its words, and loses this repository's links,
    excerpt and owners. One that no open repository states, and nobody has approved, goes back to
    this one. The caller holds the lock, and has saved it as restricted."""
    organization = repository.organization_id
    stated = Fingerprint.objects.filter(repository=repository).values("digest")
    shared = Proposal.objects.filter(
        organization=organization, repository=None, origin=Origin.SCAN
    ).filter(fingerprints__digest__in=stated)
    others = Repository.objects.filter(organization=organization, restricted=False)
    links = tuple(f"{url}/" for url in others.values_list("web_url", flat=True) if url)
    for proposal in shared.distinct():
        digests = proposal.fingerprints.values("digest")
        is_stated_openly = Fingerprint.objects.filter(repository__in=others, digest__in=digests)
        if not proposal.context_id and not is_stated_openly.exists():
            proposal.repository = repository
            _keep_evidence(proposal, (f"{repository.web_url}/",))
            proposal.fingerprints.exclude(repository=repository).delete()
        else:
            _keep_evidence(proposal, links)
            _reword_from_evidence(proposal)
        proposal.excerpt, proposal.owners = None, []
        proposal.edits += proposal.status in OPEN
        proposal.save()
        if proposal.context:
            _withhold_context(proposal.context, links)


def _reword_from_evidence(proposal: Proposal) -> None:
    """Its file's name, and a heading or reason in its wording, may be the restricted one's."""
    content = proposal.content
    first = next((e for e in content.evidence if e.source in _MINED and e.quote), None)
    proposal.group = proposal.group and ((first and first.path) or "Shared rules")
    if first and first.quote and not find_quote(f"{content.summary} … {content.why}", first.quote):
        summary = first.quote.lstrip("-*# ")
        proposal.content = clean_content(replace(content, summary=summary, why=""))


def _withhold_context(context: Context, links: tuple[str, ...]) -> None:
    context.evidence = _shown(context.evidence, links)
    save_contexts([context])
    for revision in context.revisions.all():
        revision.snapshot["evidence"] = _shown(revision.snapshot["evidence"], links)
        revision.save()
    for change in context.changes.all():
        _keep_evidence(change, links)
        change.save()


def _keep_evidence(proposal: Proposal, links: tuple[str, ...]) -> None:
    proposal.evidence = _shown(proposal.evidence, links)
    if before := (proposal.undo or {}).get("before"):
        before["content"]["evidence"] = _shown(before["content"]["evidence"], links)


def _shown(evidence: list[dict[str, Any]], links: tuple[str, ...]) -> list[dict[str, Any]]:
    """Only its link says where mined evidence is from, so what has none goes too."""
    return [e for e in evidence if e["source"] not in _MINED or e.get("url", "").startswith(links)]
