"""What is stored of a commit: its redacted message, its categories and its worth."""

import re
from typing import NamedTuple

from contexts.content import clean_text, clean_verbatim
from ingestion.git import Commit
from ingestion.history.categories import split_prefix
from ingestion.history.classifier import categorise
from ingestion.history.prose import without_trailers
from ingestion.miners.ranking.cues import REASONS, cues
from ingestion.miners.reverts import log_entry
from ingestion.models.history import Worth
from proposals.erased_text import Scrubber

# PostgreSQL indexes no longer value.
_MAX_PATH_BYTES = 2_000
_CHARACTERS_JUDGED = 1_000
_WORDS_OF_A_DESCRIPTION = 8
# A change to this many files says little about any one of them.
_SWEEPING = 50

_WHY = REASONS | {"intent"}
_ROUTINE = re.compile(
    r"(?:bump|merge\b|release\b(?! (?:the|lock))|(?:version |v)?\d+\.\d+\S*(?: release)?$|wip\b"
    r"|prepare (?:for )?(?:release|v?\d)"
    r"|(?:update|upgrade|pin) \S+ (?:requirement )?(?:from|to) \W*v?\d"
    r"|update (?:the )?(?:change ?log|authors|contributors|copyright|dependenc|translations)"
    r"|\[pre-commit|(?:re-?)?format(?:ting|ted)?(?: (?:code|with|all|files?|using)\b|\W*$)"
    r"|reformat)"
    r"|.{0,40}\b(?:typos?|whitespace|cosmetics?|pep-?8|(?:py)?flakes?8?|gofmt|rustfmt|prettier"
    r"|isort|lint(?:ing)?|code style|version bump|formatting\W*$"
    r"|(?:run|apply) (?:black|ruff))\b"
)
_BOT = re.compile(r"\[bot\]|^(?:dependabot|renovate|greenkeeper|pyup|snyk-bot)", re.IGNORECASE)


class CommitRow(NamedTuple):
    hash: str
    author: str
    date: str
    subject: str
    body: str
    categories: str
    worth: int
    is_revert: bool
    reverts: str
    reverted_by: str = ""


class ChangeRow(NamedTuple):
    worth: int
    path: bytes
    added: bool
    renamed_from: bytes | None


class Rows(NamedTuple):
    commit: CommitRow
    changes: list[ChangeRow]


class RowMaker:
    """Remembers names, since a history repeats the same few many times."""

    def __init__(self, erased: Scrubber) -> None:
        self._erased = erased
        self._paths: dict[str, bytes] = {}
        self._authors: dict[str, str] = {}

    def rows(self, commit: Commit) -> Rows:
        # Redacted whole, since a secret may begin in the subject and end in the body.
        subject, _, body = self._erased.source(clean_text(commit.message)).partition("\n")
        body = body.strip("\n")
        paths = [change.path for change in commit.changes]
        merge = len(commit.parents) > 1
        worth = int(_worth(commit, subject, body))
        entry = log_entry(commit)
        row = CommitRow(
            commit.hash,
            self.author(commit),
            commit.date.date().isoformat(),
            subject,
            body,
            " ".join(categorise(subject, body, paths, merge)),
            worth,
            entry.is_revert,
            entry.reverts,
        )
        changes = [
            ChangeRow(worth, self._path(c.path), c.status == "A", self._old_path(c.old_path))
            for c in commit.changes
        ]
        return Rows(row, changes)

    def author(self, commit: Commit) -> str:
        if commit.author not in self._authors:
            self._authors[commit.author] = clean_verbatim(commit.author)
        return self._authors[commit.author]

    def _path(self, path: str) -> bytes:
        if path not in self._paths:
            self._paths[path] = path.encode()[:_MAX_PATH_BYTES]
        return self._paths[path]

    def _old_path(self, path: str | None) -> bytes | None:
        return self._path(path) if path else None


def _worth(commit: Commit, subject: str, body: str) -> Worth:
    if len(commit.parents) > 1 or _BOT.search(commit.author):
        return Worth.ROUTINE
    prose = without_trailers(body[:_CHARACTERS_JUDGED])
    explains = bool(_WHY & cues(f"{subject[:_CHARACTERS_JUDGED]}\n{prose}"))
    headline = split_prefix(subject)[1].lower()
    if subject.startswith(("style:", "style(", "release:")) or _ROUTINE.match(headline):
        return Worth.PLAIN if explains else Worth.ROUTINE
    if len(commit.changes) > _SWEEPING:
        return Worth.PLAIN
    if explains:
        return Worth.EXPLAINED
    # A squashed list of subjects describes nothing.
    words = sum(len(line.split()) for line in prose.split("\n") if not line.startswith("* "))
    return Worth.DESCRIBED if words >= _WORDS_OF_A_DESCRIPTION else Worth.PLAIN
