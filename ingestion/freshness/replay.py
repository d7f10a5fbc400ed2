"""Follow contexts one commit at a time, so that it does not matter when scans run."""

from collections.abc import Sequence
from dataclasses import replace
from posixpath import splitext

from ingestion.freshness.anchor import FOUND, Anchor, Part, State
from ingestion.freshness.tracking import Tracked, compare_in_place, follow_parts, with_revert
from ingestion.freshness.tree import Tree
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.freshness.watch import WatchList
from ingestion.syntax.grammars import grammar_for


def replay(contexts: Sequence[Tracked], diff: TreeDiff) -> list[Tracked]:
    """Their anchors must describe the code at the start of the diff."""
    if not contexts:
        return []
    if diff.since and diff.has_changes:
        tracked = _step_through(list(contexts), diff)
    else:
        tracked = [follow_parts(before, diff) for before in contexts]
    return [
        with_revert(_unless_files_are_missing(before, after, diff), diff)
        for before, after in zip(contexts, tracked, strict=True)
    ]


def _step_through(tracked: list[Tracked], diff: TreeDiff) -> list[Tracked]:
    watches = WatchList(tracked, diff.tree.reader)
    for step in diff.steps():
        for index in watches.concerned_by(step):
            tracked[index] = follow_parts(_caught_up(tracked[index], step), step)
            watches.update(index, tracked[index])
    return [_at_the_end(context, diff.tree) for context in tracked]


def _at_the_end(tracked: Tracked, tree: Tree) -> Tracked:
    if tracked.anchor.incomplete:
        return follow_parts(tracked, TreeDiff(tree, tree.commit, ()))
    if _is_behind(tracked.anchor, tree):
        tracked = compare_in_place(tracked, tree)
    if _is_behind(tracked.anchor, tree):
        # Its file cannot be read or parsed. The next scan need not go over these commits again.
        return Tracked(tracked.content, replace(tracked.anchor, commit=tree.commit))
    return tracked


def _is_behind(anchor: Anchor, tree: Tree) -> bool:
    found = (part for part in anchor.parts if part.state in FOUND and part.path)
    return any(tree.files.get(part.path) != part.blob for part in found)


def _caught_up(tracked: Tracked, step: TreeDiff) -> Tracked:
    """With the versions of its files that the commit starts from."""

    def current(parts: tuple[Part, ...], *states: State) -> tuple[Part, ...]:
        return tuple(
            replace(part, blob=step.blob_before(part.path) or part.blob)
            if part.state in states and part.path and step.touches(part.path)
            else part
            for part in parts
        )

    anchor = tracked.anchor
    anchor = replace(
        anchor,
        # A path that is altered keeps the blob of the file that was deleted there.
        paths=current(anchor.paths, State.PRESENT),
        symbols=current(anchor.symbols, *FOUND),
        passages=current(anchor.passages, *FOUND),
    )
    return Tracked(tracked.content, anchor)


def _unless_files_are_missing(before: Tracked, after: Tracked, diff: TreeDiff) -> Tracked:
    """Code that seems deleted may be in a file that a partial clone has not fetched."""
    if _lost(after.anchor) > _lost(before.anchor) and diff.since and _may_hide(before.anchor, diff):
        return Tracked(before.content, replace(before.anchor, commit=diff.since, incomplete=True))
    files = diff.tree.snapshot.files
    parts = (*after.anchor.symbols, *after.anchor.passages)
    unread = any(part.path in files and files[part.path].size is None for part in parts)
    return Tracked(after.content, replace(after.anchor, incomplete=unread))


def _may_hide(anchor: Anchor, diff: TreeDiff) -> bool:
    """A missing image or archive holds no code, and may never be fetched."""
    suffixes = {splitext(part.path)[1] for part in anchor.parts}
    # A folder may have gone anywhere.
    if not all(part.path for part in anchor.parts):
        return bool(diff.missing)
    return any(grammar_for(path) or splitext(path)[1] in suffixes for path in diff.missing)


def _lost(anchor: Anchor) -> int:
    return sum(part.state == State.LOST for part in anchor.parts)
