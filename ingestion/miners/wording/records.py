"""Wording for what a commit records in a fixed form: a trailer or a revert."""

import re

from contexts.values import MAX_SUMMARY, Kind
from ingestion.miners.commits import REASON_TRAILER
from ingestion.miners.kinds import kind_of
from ingestion.miners.prose import sentences, word_count
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.clauses import claim_and_reason, fit
from ingestion.miners.wording.tidy import bare, bare_subject, capitalized, plain

# "Revert to X" names what stays, not what was tried.
_NO_ATTEMPT = re.compile(r"(?:back )?to\b|Merge ")
_TRAILER_KINDS = {"decided": Kind.DECISION, "rejected": Kind.DECISION, "directive": Kind.CONVENTION}


def trailer_wording(passage: Passage) -> tuple[Kind, str, str]:
    """The kind, summary and why of `Decision: X because Y` or `Rejected: X | Y`."""
    stated, *reasons = passage.text.split("\n")
    key, _, value = stated.partition(":")
    value, _, aside = value.strip().partition(" | ")
    first, *rest = sentences(value)
    claim, reason = claim_and_reason(first.rstrip("."))
    if word_count(claim) < 4:
        claim, reason = first.rstrip("."), ""
    key = key.lower()
    summary = f"Rejected: {claim}" if key == "rejected" else capitalized(claim)
    summary, overflow = fit(summary, MAX_SUMMARY)
    parts = [overflow, reason, *rest, aside, *(REASON_TRAILER.sub("", line) for line in reasons)]
    why = " ".join(f"{capitalized(part).rstrip('.')}." for part in parts if part)
    kind = _TRAILER_KINDS.get(key) or Kind(key)
    return kind, summary, why


def stated_wording(text: str, kind: Kind | None = None) -> tuple[Kind, str, str]:
    """The kind, summary and why of a rule that a person typed. Redact `text` first."""
    stated = f"{kind or kind_of(text)}: {' '.join(text.split())}"
    return trailer_wording(Passage(Origin.TRAILER, stated, 1, 1, text))


def revert_wording(passage: Passage) -> tuple[Kind, str, str]:
    tried = bare_subject(passage.reverted_subject)
    if _NO_ATTEMPT.match(tried) or word_count(tried) < 2:
        summary = fit(capitalized(bare(passage.heading)), MAX_SUMMARY)[0]
    else:
        summary = f'"{fit(tried, MAX_SUMMARY - 30)[0]}" was tried and reverted'
    return Kind.DECISION, summary, capitalized(" ".join(plain(passage.text).split()))
