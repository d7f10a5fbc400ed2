"""Which commits were reverted. Mining, history and freshness all ask here."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ingestion.git import Commit

_REVERT = re.compile(r"(?:[\w/-]+(?:\([^)]*\))?: )?revert(?:s|ed|ing)?\b(?:\([^)]*\))?:?\s*", re.I)
_AGAIN = re.compile(r"re-?(?:apply|land)\b:?\s*", re.IGNORECASE)
_HASH = re.compile(r"\brevert(?:s|ed|ing)?\s+(?:commit\s+)?([0-9a-f]{7,64})\b", re.IGNORECASE)
_PULL_REQUEST = re.compile(r"\s*\((?:#|GH-)\d+\)")
_SHORT_HASH = 7
_MAX_TARGETS = 10
# A subject with fewer words, such as "Fix tests", names many changes.
_MIN_SUBJECT_WORDS = 3


class LogEntry(NamedTuple):
    hash: str
    subject: str
    is_revert: bool = False
    # The hashes that a revert names, whole or abbreviated, separated by spaces.
    reverts: str = ""


class Reverts(NamedTuple):
    # The hash of each commit that stands reverted, with the hash of its revert.
    reverted_by: dict[str, str]
    # The reverts whose change a later commit made again.
    redone: set[str]


def log_entry(commit: Commit) -> LogEntry:
    if not (is_revert(commit.subject, commit.body) or "This reverts commit " in commit.body):
        return LogEntry(commit.hash, commit.subject)
    return LogEntry(commit.hash, commit.subject, True, " ".join(reverted_hashes(commit.message)))


def reverted_hashes(message: str) -> list[str]:
    return _HASH.findall(message.lower())[:_MAX_TARGETS]


def is_revert(subject: str, body: str) -> bool:
    """Whether reverting is its purpose. A squashed commit may hold a revert among other work."""
    return bool(_REVERT.match(subject)) or body.startswith("This reverts commit ")


def original_subject(subject: str) -> str:
    """The change that a subject names, without the words that undo or redo it."""
    prefix = _REVERT.match(subject) or _AGAIN.match(subject)
    named = _PULL_REQUEST.sub("", subject[prefix.end() if prefix else 0 :]).strip()
    return named[1:-1] if prefix and named[:1] == named[-1:] == '"' else named


def find_reverts(log: Sequence[LogEntry]) -> Reverts:
    """`log` is newest first. A revert that was itself reverted leaves its target standing."""
    found = Reverts({}, set())
    if not any(entry.is_revert for entry in log):
        return found
    known = {entry.hash[:_SHORT_HASH] for entry in log}
    by_hash: dict[str, str] = {}
    by_subject: dict[str, str] = {}
    made_later: set[str] = set()
    for entry in log:
        change = original_subject(entry.subject)
        subject = _PULL_REQUEST.sub("", entry.subject) if entry.is_revert else change
        if revert := by_hash.get(entry.hash[:_SHORT_HASH]) or by_subject.pop(subject, ""):
            found.reverted_by[entry.hash] = revert
        elif entry.is_revert:
            targets = known.intersection(named[:_SHORT_HASH] for named in entry.reverts.split())
            by_hash |= dict.fromkeys(targets, entry.hash)
            # Forges and rebases leave only the subject to go by.
            if not targets and len(change.split()) >= _MIN_SUBJECT_WORDS:
                by_subject[change] = entry.hash
            if change in made_later or _REVERT.match(change):
                found.redone.add(entry.hash)
        elif len(change.split()) >= _MIN_SUBJECT_WORDS:
            made_later.add(change)
    return found
