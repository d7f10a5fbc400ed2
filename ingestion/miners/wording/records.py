"""Wording for what is recorded in a fixed form: a trailer, a typed rule or a revert."""

import re

from contexts.content import shorten
from contexts.values import MAX_SUMMARY, Kind
from ingestion.miners.commits import REASON_TRAILER
from ingestion.miners.kinds import kind_of
from ingestion.miners.line_breaks import is_unfinished
from ingestion.miners.prose import sentences, word_count
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.fitting import whole_clause, why_of
from ingestion.miners.wording.tidy import bare, bare_subject, capitalized, plain

# "Revert to X" and "Revert Y back to X" name what stays, not what was tried.
_NO_ATTEMPT = re.compile(r"to\b|(?:.* )?back to\b|Merge ")
_TRAILER_KINDS = {"decided": Kind.DECISION, "rejected": Kind.DECISION, "directive": Kind.CONVENTION}
_BECAUSE = re.compile(r"(?!(?:if|when)\b[^,]*because)([^`(]+?),? because (?!of\b)(.+)", re.I)
_MIN_CLAIM_WORDS = 4


def trailer_wording(passage: Passage) -> tuple[Kind, str, str]:
    """The kind, summary and why of `Decision: X because Y` or `Rejected: X | Y`."""
    stated, *reasons = passage.text.split("\n")
    key, _, value = stated.partition(":")
    value, _, aside = value.strip().partition(" | ")
    first, *rest = sentences(value)
    claim = first.rstrip(".")
    parts = _BECAUSE.fullmatch(claim)
    if parts and word_count(parts[1]) >= _MIN_CLAIM_WORDS and not is_unfinished(parts[1]):
        claim, rest = parts[1], [parts[2], *rest]
    key = key.lower()
    whole = f"Rejected: {claim}" if key == "rejected" else capitalized(claim)
    summary = _fitted(whole, MAX_SUMMARY)
    said = [claim * (summary != whole), *rest, aside, *(REASON_TRAILER.sub("", r) for r in reasons)]
    why = " ".join(f"{capitalized(part).rstrip('.')}." for part in said if part)
    return _TRAILER_KINDS.get(key) or Kind(key), summary, why


def stated_wording(text: str, kind: Kind | None = None) -> tuple[Kind, str, str]:
    """The kind, summary and why of a rule that a person typed. Redact `text` first."""
    stated = f"{kind or kind_of(text)}: {' '.join(text.split())}"
    return trailer_wording(Passage(Origin.TRAILER, stated, 1, 1, text))


def revert_wording(passage: Passage) -> tuple[str, str]:
    """Its summary and why."""
    tried = bare_subject(passage.reverted_subject)
    is_own_words = tried in passage.heading and not re.search(r'["“\':]', passage.heading)
    if is_own_words or _NO_ATTEMPT.match(tried) or word_count(tried) < 2:
        summary = _fitted(capitalized(bare(passage.heading)), MAX_SUMMARY)
    else:
        summary = f'"{_fitted(tried, MAX_SUMMARY - 30)}" was tried and reverted'
    return summary, why_of(sentences(plain(passage.text)))


def _fitted(text: str, limit: int) -> str:
    return whole_clause(text, limit) or shorten(text, limit)
