"""Follow a comment, or a passage of a document, and tell whether it still says the same."""

from dataclasses import dataclass, replace
from functools import lru_cache

from contexts.values import Evidence, Source
from ingestion.freshness.anchor import FOUND, Part, State, digest_of
from ingestion.freshness.commented_code import changes_under_comment
from ingestion.freshness.parsed_file import ParsedFile, last_word, vocabulary
from ingestion.freshness.tree import FileReader, Tree
from ingestion.freshness.tree_diff import TreeDiff, may_move_to
from ingestion.freshness.word_index import (
    REWORDED,
    WordIndex,
    WordSpan,
    is_copy_edit,
    is_spaced,
    says_the_same,
    still_states,
)

# Fewer words are found in another file by chance.
_DISTINCTIVE = 4
_REWORDED_ELSEWHERE = 0.75
_FILES_TRIED = 10
_LINES_UNDER = 40


@dataclass(frozen=True, slots=True)
class FoundPassage:
    file: ParsedFile
    match: WordSpan


@dataclass(frozen=True, slots=True)
class TrackedPassage:
    part: Part
    # Where it was when last seen, and where it is now. Both None if its file is untouched.
    before: FoundPassage | None = None
    after: FoundPassage | None = None


@lru_cache(maxsize=5_000)
def _indexed(quote: str | None) -> WordIndex:
    return WordIndex(quote or "")


@lru_cache(maxsize=5_000)
def _vocabulary(quote: str) -> frozenset[str]:
    return vocabulary(quote)


def may_have_come(part: Part, quote: str, diff: TreeDiff) -> list[str]:
    """The files that gained lines with most of a passage's words, the fullest first."""
    if not is_spaced(quote):
        return diff.written
    words = _vocabulary(quote)
    files = diff.gaining(words, _REWORDED_ELSEWHERE)[:_FILES_TRIED]
    # In its own file, the rest of it may have stayed.
    gained = len(words & diff.added_words.get(part.path, frozenset()))
    return [*files, part.path] if gained > (1 - REWORDED) * len(words) else files


def anchor_passage(evidence: Evidence, tree: Tree) -> Part:
    part = Part(evidence.source.value, State.AWAITED, evidence.path or "", line=evidence.start or 0)
    found = _within(tree.file(part.path), _indexed(evidence.quote).words, part)
    return _seen(part, found).with_state(State.PRESENT).as_baseline() if found else part


def baseline_passage(part: Part, evidence: Evidence, reader: FileReader) -> FoundPassage | None:
    """The passage in the file as a person approved it. The quote may be cut or redacted."""
    file = reader.file(part.first_path, part.first_blob)
    return _within(file, _indexed(evidence.quote).words, replace(part, line=part.first_line))


def follow_passage(
    part: Part, evidence: Evidence, claim: str, diff: TreeDiff, files: list[str]
) -> TrackedPassage:
    """`claim` is what the context draws from it. `files` are its file's successors."""
    tree = diff.tree
    if part.state in FOUND and tree.files.get(part.path) == part.blob:
        return TrackedPassage(part)
    parsed = [tree.file(path) for path in files]
    if None in parsed:
        return TrackedPassage(replace(part, path=files[0]))
    if part.state == State.LOST and not may_have_come(part, evidence.quote or "", diff):
        return TrackedPassage(replace(part, path=next(iter(files), part.path)))
    first = baseline_passage(part, evidence, tree.reader)
    words = first.match.words if first else _indexed(evidence.quote).words
    before = _within(tree.reader.file(part.path, part.blob), words, part)
    in_its_files = (_within(file, words, part, before) for file in parsed)
    after = next(filter(None, in_its_files), None)
    if not (after and says_the_same(words, after.match.words)):
        moved = _elsewhere(words, evidence, part, diff, exact=bool(after))
        after = moved or after
    # A manual is often rewritten around the one sentence that a context took from it.
    if evidence.source == Source.DOC and not (after and says_the_same(words, after.match.words)):
        quote, claimed = _indexed(evidence.quote), _indexed(claim).words
        for file in filter(None, parsed if part.state != State.AWAITED else ()):
            if match := still_states(claimed, quote, file.word_index):
                stated = FoundPassage(file, match)
                return TrackedPassage(_seen(part, stated).with_state(State.PRESENT), before, stated)
    if after is None:
        state = State.AWAITED if part.state == State.AWAITED else State.LOST
        return TrackedPassage(
            replace(part.with_state(state), path=next(iter(files), part.path)), before
        )
    now = _seen(part, after)
    if part.state == State.AWAITED:
        return TrackedPassage(now.with_state(State.PRESENT).as_baseline(), None, after)
    if says_the_same(words, after.match.words) or (first and _holds(evidence, claim, first, after)):
        changes = _changes_under(first, after) if first and part.name == Source.COMMENT else []
        digest = digest_of(changes) if changes else ""
        return TrackedPassage(now.with_state(State.PRESENT, digest), before, after)
    return TrackedPassage(
        now.with_state(State.ALTERED, digest_of(after.match.words)), before, after
    )


def _changes_under(first: FoundPassage, after: FoundPassage) -> list[str]:
    old, new = (
        f.file.lines[f.match.start - 1 : f.match.end + _LINES_UNDER] for f in (first, after)
    )
    if old == new:
        return []  # This spares parsing most files.
    was, now = (found.file.comment_at(found.match.start) for found in (first, after))
    return changes_under_comment(first.file, was, after.file, now) if was and now else []


def _seen(part: Part, found: FoundPassage) -> Part:
    return replace(part, path=found.file.path, blob=found.file.blob, line=found.match.start)


def _within(
    file: ParsedFile | None,
    words: tuple[str, ...],
    part: Part,
    before: FoundPassage | None = None,
) -> FoundPassage | None:
    match = file and file.word_index.nearest(words, _expected_line(file, part, before))
    if not (file and match):
        return None
    if says_the_same(words, match.words):
        return FoundPassage(file, match)
    # Code shares words with its comment, and a neighbour that was always there is no rewording.
    comments = part.name == Source.COMMENT and file.outline.parsed
    if comments and not any(map(file.comment_at, range(match.start, match.end + 1))):
        return None
    if before and match.words != before.match.words:
        elsewhere = before.file.word_index.occurrences(match.words)
        if elsewhere and all(
            m.end < before.match.start or m.start > before.match.end for m in elsewhere
        ):
            return None
    return FoundPassage(file, match)


def _expected_line(file: ParsedFile, part: Part, before: FoundPassage | None) -> int:
    """Of several copies, the third is still the third when lines are added above."""
    if before:
        words = before.match.words
        old, new = (s.word_index.occurrences(words) for s in (before.file, file))
        if len(old) == len(new) and before.match in old:
            return new[old.index(before.match)].start
    return part.line


def _holds(evidence: Evidence, claim: str, first: FoundPassage, after: FoundPassage) -> bool:
    """Whether a rewording is too small to need a re-check."""
    old, new = first.match.words, after.match.words
    # A quote that stops in mid-sentence is widened to the line's end, which wrapping moves.
    quoted = _indexed(evidence.quote).words
    if old != quoted and after.file.word_index.occurrences(quoted):
        return True
    # Manuals are polished all the time; a comment or a decision is reworded for a reason.
    if evidence.source == Source.DOC:
        return is_copy_edit(old, new, WordIndex(claim).words)
    subjects = (found.file.subject_at(found.match.start) for found in (first, after))
    names = {last_word(subject.name) for subject in subjects if subject}
    return len(names) == 2 and says_the_same(old, new, WordIndex(" ".join(names)).words)


def _elsewhere(
    words: tuple[str, ...], evidence: Evidence, part: Part, diff: TreeDiff, *, exact: bool
) -> FoundPassage | None:
    """In a file that did not have it before."""
    if len(words) < _DISTINCTIVE:
        return None
    similar = None
    others = (
        path
        for path in may_have_come(part, evidence.quote or "", diff)
        if path != part.path and may_move_to(path, part.path)
    )
    for file in filter(None, map(diff.tree.file, others)):
        match = file.word_index.nearest(words, part.line, _REWORDED_ELSEWHERE)
        if match is None:
            continue
        earlier = diff.earlier(file.path)
        had = len(earlier.word_index.occurrences(match.words)) if earlier else 0
        if len(file.word_index.occurrences(match.words)) > had:
            if says_the_same(words, match.words):
                return FoundPassage(file, match)
            similar = similar or FoundPassage(file, match)
    return None if exact else similar
