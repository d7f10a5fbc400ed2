"""Follow contexts one commit at a time, so that it does not matter when scans run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ingestion.freshness.anchor import Anchor, State
from ingestion.freshness.tracking import Tracked, follow_parts, with_revert
from ingestion.freshness.tree_diff import TreeDiff


def replay(contexts: Sequence[Tracked], diff: TreeDiff) -> list[Tracked]:
    """Their anchors must describe the code at the start of the diff."""
    tracked = list(contexts)
    for step in diff.steps() if contexts else ():
        for index, before in enumerate(tracked):
            if step is diff or is_affected(_places(before.anchor), step):
                tracked[index] = follow_parts(before, step)
    return [
        with_revert(_unless_files_are_missing(before, after, diff), diff)
        for before, after in zip(contexts, tracked, strict=True)
    ]


def is_affected(places: Iterable[tuple[str, str, str, str]], diff: TreeDiff) -> bool:
    """`places` are each part's name, state, path and blob."""
    files = diff.tree.files
    return any(
        state != State.PRESENT or (files.get(path) != blob if path else diff.removes(name))
        for name, state, path, blob in places
    )


def _places(anchor: Anchor) -> Iterable[tuple[str, str, str, str]]:
    return ((part.name, part.state, part.path, part.blob) for part in anchor.parts)


def _unless_files_are_missing(before: Tracked, after: Tracked, diff: TreeDiff) -> Tracked:
    """Code that seems deleted may be in a file that a partial clone has not fetched."""
    if _lost(after.anchor) > _lost(before.anchor) and diff.since and diff.missing:
        return Tracked(before.content, replace(before.anchor, commit=diff.since, incomplete=True))
    files = diff.tree.snapshot.files
    parts = (*after.anchor.symbols, *after.anchor.passages)
    unread = any(part.path in files and files[part.path].size is None for part in parts)
    return Tracked(after.content, replace(after.anchor, incomplete=unread))


def _lost(anchor: Anchor) -> int:
    return sum(part.state == State.LOST for part in anchor.parts)
