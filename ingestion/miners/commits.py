"""Passages in commit messages: their prose, their trailers, and the reasons for reverts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ingestion.git import Commit, Snapshot
from ingestion.miners.blocks import MIN_WORDS, split_block
from ingestion.miners.prose import Paragraph, paragraphs, word_count
from ingestion.miners.ranking.cues import REASONS, cues
from ingestion.miners.ranking.passages import Message, Origin, Passage, held
from ingestion.miners.reverts import (
    find_reverts,
    is_revert,
    log_entry,
    original_subject,
    reverted_hashes,
)

TRAILER = re.compile(
    r"(decision|decided|constraint|workaround|convention|directive|plan|rejected):[ \t]+(?=\S)",
    re.IGNORECASE,
)
REASON_TRAILER = re.compile(r"(?:why|reason|rationale|because):[ \t]+", re.IGNORECASE)
_ANY_TRAILER = re.compile(r"[A-Z][\w-]*: ")
_BOOKKEEPING = re.compile(
    r"\s*(?:[\w-]+-(?:by|id|url|to|on)|refs?|cc|see-also|bug|issue|pr|changelog|release-note):"
    r"|\s*(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see)\W+(?:(?:http|gh-|#)?\S*\d\W*)$"
    r"|\(cherry picked from|.{0,4}Generated with |git-svn-id:|\s*#\s*Conflicts:"
    r"|changes made to [0-9a-f]{40}\.$"
    r"|This (?:partially )?reverts (?:commit )?[0-9a-f]{7,}\W*$|Reverts \S+#\d+$",
    re.IGNORECASE,
)
_REVERTS_COMMIT = re.compile(r"This reverts commit [0-9a-f]{7,}(?:, reversing|[.,])?\s*")
# These quote other projects' commits. Other bots may be coding agents, whose trailers count.
_UPDATER = re.compile(r"dependabot|renovate|greenkeeper|snyk-bot|weblate|crowdin", re.IGNORECASE)
_ROUTINE = re.compile(
    r"(?:\w+(?:\(.*?\))?: )?(?:bump|release|merge (?:branch|remote|tag)|v?\d+\.\d+|version \d)",
    re.IGNORECASE,
)
_FIX = re.compile(r"\b(?:fix|bug|regression|crash|prevent|avoid|work ?around)", re.IGNORECASE)


def is_routine(subject: str) -> bool:
    """A release, a version bump or a merge."""
    return bool(_ROUTINE.match(subject))


def commit_passages(snapshot: Snapshot, commits: Sequence[Commit]) -> Iterator[Passage]:
    """`commits` come newest first."""
    reverted, redone = find_reverts([log_entry(commit) for commit in commits])
    for commit in commits:
        if commit.hash in reverted or commit.hash in redone or _UPDATER.search(commit.author):
            continue
        message = Message(
            commit.hash, commit.committed, commit.subject, commit.body, commit.changes
        )
        for passage in message_passages(snapshot, message):
            if passage.origin != Origin.COMMIT or "[bot]" not in commit.author:
                yield passage


def message_passages(snapshot: Snapshot, message: Message) -> Iterator[Passage]:
    if is_revert(message.subject, message.body):
        yield from _revert_passages(snapshot, message)
    elif message.body or word_count(message.subject) > 2 * MIN_WORDS:
        yield from _trailer_passages(message)
        if message.changes and not is_routine(message.subject):
            yield from _prose_passages(message, Origin.COMMIT, _paragraphs(message))


def _reverted_commits(snapshot: Snapshot, revert: Message) -> Iterator[Commit]:
    for hash_ in reverted_hashes(f"{revert.subject}\n{revert.body}"):
        if earlier := snapshot.at(hash_):
            yield from earlier.history(limit=1, changes=False)


def _paragraphs(commit: Message) -> list[Paragraph]:
    """The body's prose. Line 0 is the subject, and the body starts on line 2."""
    lines = ["", ""]
    in_trailer = False
    for line in commit.body.split("\n"):
        in_trailer = bool(TRAILER.match(line)) or (in_trailer and bool(line.strip()))
        lines.append(
            "" if in_trailer or _BOOKKEEPING.match(line) else _REVERTS_COMMIT.sub("", line)
        )
    return [found for found in paragraphs(lines) if found.text not in commit.subject]


def _prose_passages(commit: Message, origin: Origin, found: list[Paragraph]) -> Iterator[Passage]:
    lines = commit.lines
    squashed = sum(line.startswith("* ") for line in lines) > 1
    traits = {
        "squashed": squashed,
        "fix": bool(_FIX.search(commit.subject)),
        "one_file": len(commit.changes) == 1,
        "many_files": len(commit.changes) > 6,
    }
    if not found and origin == Origin.COMMIT:
        found = [Paragraph(0, 0, commit.subject, "", is_item=False, is_tag=False)]
        traits["subject_only"] = True
    for part in split_block(found, whole=not squashed):
        yield Passage(
            origin,
            part.text,
            part.first + 1,
            part.last + 1,
            quote="\n".join(lines[part.first : part.last + 1]).strip(),
            commit=commit,
            heading=commit.subject,
            block=commit.hash,
            traits=held(traits) + part.traits,
        )


def _revert_passages(snapshot: Snapshot, commit: Message) -> Iterator[Passage]:
    """A revert is knowledge only if it says why."""
    found = _paragraphs(commit)
    if not found:
        if '"' not in commit.subject and cues(commit.subject) & REASONS:
            yield from _prose_passages(commit, Origin.COMMIT, [])
        return
    undone = list(_reverted_commits(snapshot, commit))
    # Forges copy the undone commit's own argument into the revert.
    argued = " ".join(" ".join(earlier.message.split()) for earlier in undone)
    own = [
        paragraph
        for paragraph in found
        if " ".join(paragraph.text.split()) not in argued
        and not paragraph.text.startswith('Revert "')
    ]
    tried = original_subject(undone[0].subject if len(undone) == 1 else commit.subject)
    for passage in _prose_passages(commit, Origin.REVERT, own):
        yield replace(passage, reverted_subject=tried)


def _trailer_passages(commit: Message) -> Iterator[Passage]:
    """Trailers count in any paragraph, since squashing leaves them in the middle."""
    lines = commit.lines
    for first, line in enumerate(lines):
        if not (first and TRAILER.match(line)):
            continue
        # A sentence may happen to wrap before "convention:".
        before = lines[first - 1].strip()
        if (
            line[0].islower()
            and before
            and not (TRAILER.match(before) or _ANY_TRAILER.match(before))
        ):
            continue
        text, last = line.strip(), first
        for following in lines[first + 1 :]:
            if REASON_TRAILER.match(following):
                text += f"\n{following.strip()}"
            elif following.strip() and not (_ANY_TRAILER.match(following) or following[0] in "*-"):
                if TRAILER.match(following):
                    break
                text += f" {following.strip()}"
            else:
                break
            last += 1
        yield Passage(
            Origin.TRAILER,
            text,
            first + 1,
            last + 1,
            quote="\n".join(lines[first : last + 1]),
            commit=commit,
            heading=commit.subject,
            block=f"{commit.hash}:{first}",
        )
