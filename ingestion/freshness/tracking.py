"""Update a context's scope and freshness for a diff: in scans, `check_diff` and checkouts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from contexts.models import Freshness
from contexts.scope import covers
from contexts.values import MAX_SCOPE_ENTRIES, Content, Evidence
from ingestion.freshness.anchor import (
    FOUND,
    NEVER_FOUND,
    Anchor,
    Part,
    State,
    quoted_passages,
    source_commits,
)
from ingestion.freshness.folders import follow_folder
from ingestion.freshness.passages import TrackedPassage, follow_passage
from ingestion.freshness.paths import follow_file, is_other_file, successors
from ingestion.freshness.reverts import has_reverts, reverting_commit
from ingestion.freshness.symbols import await_symbol, follow_symbol
from ingestion.freshness.tree import Tree
from ingestion.freshness.tree_diff import BaselineDiff, TreeDiff
from ingestion.freshness.verdict import freshness_of


class _Moves(NamedTuple):
    """Each part, with one that it became."""

    symbols: list[tuple[Part, Part]]
    passages: list[tuple[Part, Part]]


@dataclass(frozen=True, slots=True)
class Tracked:
    # With its scope and evidence where the code now is.
    content: Content
    anchor: Anchor

    @property
    def freshness(self) -> Freshness:
        return freshness_of(self.anchor)


def apply_diff(content: Content, anchor: Anchor, diff: TreeDiff) -> Tracked:
    """As one change. `anchor` must describe the code at the start of the diff."""
    return with_revert(follow_parts(Tracked(content, anchor), diff), diff)


def with_revert(tracked: Tracked, diff: TreeDiff) -> Tracked:
    anchor = tracked.anchor
    revert = reverting_commit(source_commits(tracked.content), anchor, diff)
    if revert == anchor.reverted_by:
        return tracked
    return Tracked(tracked.content, replace(anchor, reverted_by=revert, commit=diff.tree.commit))


def follow_parts(before: Tracked, diff: TreeDiff) -> Tracked:
    since_approval = diff.from_baseline(before.anchor.first_commit)
    after = _follow(before.content, before.anchor, diff, since_approval)
    if since_approval is diff or _unfound(after.anchor) <= _unfound(before.anchor):
        return after
    # What this diff deletes may have been copied by an earlier one.
    again = _follow(before.content, before.anchor, since_approval, since_approval)
    return again if _unfound(again.anchor) < _unfound(after.anchor) else after


def compare_in_place(before: Tracked, tree: Tree) -> Tracked:
    """For a context whose files may have been edited, but whose code has gone nowhere."""
    no_change = TreeDiff(tree, tree.commit, ())
    return _follow(before.content, before.anchor, no_change, no_change)


def _unfound(anchor: Anchor) -> int:
    code = (*anchor.paths, *anchor.symbols)
    passages = () if anchor.symbols else anchor.passages
    return sum(part.state in (State.LOST, State.ALTERED) for part in code) + sum(
        part.state == State.LOST for part in passages
    )


def _follow(content: Content, anchor: Anchor, diff: TreeDiff, since_approval: TreeDiff) -> Tracked:
    quoted = quoted_passages(content)
    passages = [
        follow_passage(part, evidence, content.summary, diff, _current_files(part, diff))
        for part, evidence in zip(anchor.passages, quoted, strict=True)
    ]
    moves = _Moves(
        [(p, now) for p in anchor.symbols for now in _symbol(p, content, diff, passages)],
        [(part, now.part) for part, now in zip(anchor.passages, passages, strict=True)],
    )
    symbols = tuple(dict.fromkeys(after for _, after in moves.symbols))
    paths = _paths(anchor.paths, moves, diff, since_approval)
    after = replace(
        anchor,
        paths=paths,
        symbols=symbols,
        passages=tuple(passage.part for passage in passages),
    )
    evidence = _evidence(content, dict(zip(quoted, passages, strict=True)), diff)
    if after == anchor and evidence == content.evidence:
        return Tracked(content, anchor)
    content = replace(
        content,
        scope_paths=tuple(part.name for part in paths),
        scope_symbols=tuple(dict.fromkeys(part.name for part in symbols)),
        evidence=evidence,
    )
    return Tracked(content, replace(after, commit=diff.tree.commit))


def may_affect(content: Content, diff: TreeDiff) -> bool:
    """False if the diff is sure to leave this as it is. It needs no anchor."""
    if content.scope_symbols and not content.scope_paths:
        return diff.has_changes
    places = (*content.scope_paths, *(e.path for e in content.evidence if e.path))
    return any(map(diff.touches, places)) or bool(source_commits(content) and has_reverts(diff))


def is_current_at_start(anchor: Anchor, diff: TreeDiff) -> bool:
    """False for an anchor that missed some scans, as a retired context's does."""
    if anchor.commit == diff.since:
        return True
    return all(
        diff.blob_before(part.path) == part.blob
        if part.path
        else diff.tree.has(part.name) or diff.removes(part.name)
        for part in anchor.parts
        if part.state in FOUND
    )


def _current_files(part: Part, diff: TreeDiff) -> list[str]:
    # For a part that is lost, `blob` is older than its file's last version.
    blob = (part.state == State.LOST and diff.blob_before(part.path)) or part.blob
    return successors(part.path, blob, diff) or _by_first_name(part, diff)


def _by_first_name(part: Part, diff: TreeDiff) -> list[str]:
    """A diff from the baseline knows a file by the name that it had then."""
    if isinstance(diff, BaselineDiff) and part.first_path in diff.removed:
        return successors(part.first_path, part.first_blob, diff)
    return []


def _symbol(
    part: Part, content: Content, diff: TreeDiff, passages: list[TrackedPassage]
) -> list[Part]:
    if part.state in NEVER_FOUND:
        return [await_symbol(part, content.scope_paths, diff)]
    return follow_symbol(part, diff, _current_files(part, diff), passages)


def _paths(
    paths: Sequence[Part], moves: _Moves, diff: TreeDiff, since_approval: TreeDiff
) -> tuple[Part, ...]:
    followed: dict[str, Part] = {}
    for part in paths:
        places = _places(part, moves, diff, since_approval)
        for place in places:
            followed.setdefault(place, _path_part(part, place, diff.tree))
        if not places:
            lost = part if part.state in NEVER_FOUND else part.with_state(State.LOST)
            followed.setdefault(part.name, lost)
    # A symbol that left a folder in scope, or arrived under another file name than expected.
    before = {part.path for part, _ in moves.symbols + moves.passages}
    for _, symbol in moves.symbols:
        arrived = paths and symbol.state in FOUND and symbol.path not in before
        if arrived and not any(covers(scope, symbol.path) for scope in followed):
            followed[symbol.path] = _path_part(Part("", State.AWAITED), symbol.path, diff.tree)
    return tuple(followed.values())[:MAX_SCOPE_ENTRIES]


def _places(part: Part, moves: _Moves, diff: TreeDiff, since_approval: TreeDiff) -> list[str]:
    if not part.path:
        return follow_folder(part, diff, since_approval)
    # A context about something in a file goes where that goes, not where the rest of it does.
    paths_holding_symbols = [
        after.path
        for before, after in moves.symbols + moves.passages
        if before.path == part.path
        and after.state in FOUND
        and (after.path == part.path or _both_code_or_prose(part.path, after.path))
    ]
    if paths_holding_symbols:
        return paths_holding_symbols
    # The other pieces of a split file have nothing to do with a symbol that was deleted.
    if lost := [after for before, after in moves.symbols if before.path == part.path]:
        return [symbol.path for symbol in lost[:1] if symbol.path in diff.tree.files]
    return follow_file(part, diff, since_approval) or _by_first_name(part, diff)


def _both_code_or_prose(one: str, other: str) -> bool:
    from ingestion.miners.files import is_doc

    return is_doc(one) == is_doc(other)


def _path_part(part: Part, place: str, tree: Tree) -> Part:
    blob = tree.files.get(place, "")
    took_name = part.state == State.ALTERED or (part.state == State.LOST and place == part.path)
    if took_name and is_other_file(tree.reader.file(part.path, part.blob), tree.file(place)):
        # It keeps the deleted file's blob, in case that comes back.
        return replace(part, name=place, state=State.ALTERED, path=place)
    now = replace(part, name=place, state=State.PRESENT, path=place if blob else "", blob=blob)
    return now.as_baseline() if part.state in NEVER_FOUND else now


def _evidence(
    content: Content, passages: dict[Evidence, TrackedPassage], diff: TreeDiff
) -> tuple[Evidence, ...]:
    """Evidence that is unchanged points to its present place. The rest keeps its old link."""
    moved = []
    for evidence in content.evidence:
        passage = passages.get(evidence)
        if passage and passage.after and passage.part.state == State.PRESENT:
            match = passage.after.match
            place = (passage.part.path, match.start, match.end)
            if place != (evidence.path, evidence.start, evidence.end):
                evidence = replace(
                    evidence, path=place[0], start=place[1], end=place[2], commit=diff.tree.commit
                )
        elif not passage and evidence.path and not evidence.commit:
            change = diff.removed.get(evidence.path)
            evidence = replace(evidence, path=change.path) if change else evidence
        moved.append(evidence)
    return tuple(moved)
