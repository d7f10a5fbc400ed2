"""Passages in commit messages: their prose, their trailers, and the reasons for reverts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ingestion.git import Commit, Snapshot
from ingestion.miners.blocks import MIN_WORDS, split_block
from ingestion.miners.prose import Paragraph, paragraphs, word_count
from ingestion.miners.ranking.cues import REASONS, cues
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.reverts import Reverts, attempt, is_revert, reverted_hashes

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


def is_routine(commit: Commit) -> bool:
    """A release, a version bump or a merge."""
    return bool(_ROUTINE.match(commit.subject))


def commit_passages(snapshot: Snapshot, commits: Iterable[Commit]) -> Iterator[Passage]:
    """`commits` come newest first, so that a revert is met before what it undid."""
    reverts = Reverts()
    for commit in commits:
        if reverts.is_undone(commit):
            continue
        came_back = reverts.meet(commit)
        if is_revert(commit):
            if not came_back:
                yield from _revert_passages(snapshot, commit)
        elif _UPDATER.search(commit.author):
            continue
        elif commit.body or word_count(commit.subject) > 2 * MIN_WORDS:
            yield from _trailer_passages(commit)
            if commit.changes and not ("[bot]" in commit.author or is_routine(commit)):
                yield from _prose_passages(commit, Origin.COMMIT, _paragraphs(commit))


def _undone(snapshot: Snapshot, revert: Commit) -> Iterator[Commit]:
    for hash_ in reverted_hashes(revert):
        if earlier := snapshot.at(hash_):
            yield from earlier.history(limit=1, changes=False)


def _paragraphs(commit: Commit) -> list[Paragraph]:
    """The body's prose. Line 0 is the subject, and the body starts on line 2."""
    lines = ["", ""]
    in_trailer = False
    for line in commit.body.split("\n"):
        in_trailer = bool(TRAILER.match(line)) or (in_trailer and bool(line.strip()))
        lines.append(
            "" if in_trailer or _BOOKKEEPING.match(line) else _REVERTS_COMMIT.sub("", line)
        )
    return [found for found in paragraphs(lines) if found.text not in commit.subject]


def _prose_passages(commit: Commit, origin: Origin, found: list[Paragraph]) -> Iterator[Passage]:
    lines = commit.message.split("\n")
    squashed = sum(line.startswith("* ") for line in lines) > 1
    traits = {
        "squashed": squashed,
        "fix": bool(_FIX.search(commit.subject)),
        "one_file": len(commit.changes) == 1,
        "many_files": len(commit.changes) > 6,
    }
    held = tuple(trait for trait, holds in traits.items() if holds)
    if not found and origin == Origin.COMMIT:
        found = [Paragraph(0, 0, commit.subject, "", is_item=False, is_tag=False)]
        held += ("subject_only",)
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
            traits=held + part.traits,
        )


def _revert_passages(snapshot: Snapshot, commit: Commit) -> Iterator[Passage]:
    """A revert is knowledge only if it says why."""
    found = _paragraphs(commit)
    if not found:
        if '"' not in commit.subject and cues(commit.subject) & REASONS:
            yield from _prose_passages(commit, Origin.COMMIT, [])
        return
    undone = list(_undone(snapshot, commit))
    # Forges copy the undone commit's own argument into the revert.
    argued = " ".join(" ".join(earlier.message.split()) for earlier in undone)
    own = [
        paragraph
        for paragraph in found
        if " ".join(paragraph.text.split()) not in argued
        and not paragraph.text.startswith('Revert "')
    ]
    tried = attempt(undone[0].subject if len(undone) == 1 else commit.subject)
    for passage in _prose_passages(commit, Origin.REVERT, own):
        yield replace(passage, attempt=tried)


def _trailer_passages(commit: Commit) -> Iterator[Passage]:
    """Trailers count in any paragraph, since squashing leaves them in the middle."""
    lines = commit.message.split("\n")
    for first, line in enumerate(lines):
        if not (first and TRAILER.match(line)):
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
