"""Update contexts for one tree, each from the commit at which its anchor was last updated."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from contexts.models import Context, Freshness
from contexts.scope import covers
from ingestion.freshness.anchor import Anchor, State
from ingestion.freshness.builder import AnchorBuilder
from ingestion.freshness.tracking import Tracked, apply_diff, is_current_at_start
from ingestion.freshness.tree import TREES_KEPT
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.freshness.verdict import freshness_of


class AnchorTracker:
    def __init__(self, diff: TreeDiff, contexts: Iterable[Context]) -> None:
        """`diff` starts at most anchors' commit. `contexts` are all that will be asked about."""
        self.diff, self.tree = diff, diff.tree
        self._symbols = {name for context in contexts for name in context.scope_symbols}
        self._builder = lru_cache(TREES_KEPT)(self._new_builder)
        self._diff_from = lru_cache(TREES_KEPT)(self._new_diff)

    def start(self, context: Context, *, confirmed_gone: bool = False) -> tuple[Tracked, TreeDiff]:
        """With its anchor, built now if need be, and the diff from that commit to the tree."""
        content = context.content
        if anchor := Anchor.read(context.anchor, content):
            current = self.diff.since and is_current_at_start(anchor, self.diff)
            diff = self.diff if current else self._diff_from(anchor.commit)
            if freshness_of(anchor) == Freshness.UNMERGED:
                return self._before_removal(Tracked(content, anchor), diff)
            return Tracked(content, anchor), diff
        # After an edit of its evidence, the scope is as the last scan left it.
        commit = (self.diff.since or "") if "basis" in context.anchor else context.anchor_commit
        builder = self._builder(commit) or self._builder(self.tree.commit)
        assert builder
        absent = State.WAIVED if confirmed_gone else State.AWAITED
        tracked = Tracked(content, builder.anchor(content, absent))
        if tracked.freshness == Freshness.UNMERGED:
            tracked = self._from_history(tracked, builder) or tracked
        anchor = replace(
            tracked.anchor,
            day=context.updated_at.date().isoformat(),
            flags=tuple(context.anchor.get("flags", ())),
        )
        diff = self._diff_from(builder.tree.commit)
        return self._before_removal(Tracked(tracked.content, anchor), diff)

    def follow(self, context: Context) -> Tracked:
        start, diff = self.start(context)
        return apply_diff(start.content, start.anchor, diff)

    def _before_removal(self, tracked: Tracked, diff: TreeDiff) -> tuple[Tracked, TreeDiff]:
        """Awaited code may arrive, and then move or go, before any scan has seen it."""
        anchor = tracked.anchor
        awaited = (part.name for part in anchor.paths if part.state == State.AWAITED)
        missing = [scope for scope in awaited if not self.tree.has(scope)]
        removals = (c for scope in missing for c, path in diff.removals if covers(scope, path))
        removal = next(removals, None)
        builder = self._builder(f"{removal}^") if removal else None
        seen = builder.anchor(tracked.content) if builder else None
        if seen is None or freshness_of(seen) == Freshness.UNMERGED:
            return tracked, diff
        seen = replace(seen, day=anchor.day, flags=anchor.flags)
        return Tracked(tracked.content, seen), self._diff_from(seen.commit)

    def _from_history(self, approved: Tracked, builder: AnchorBuilder) -> Tracked | None:
        """An old rule file may cite code that moved or went long before it was approved."""
        content = approved.content
        if any(map(self.tree.has, content.scope_paths)):
            return None
        commit = builder.last_commit_with(content.scope_paths)
        earlier = self._builder(commit) if commit else None
        anchor = earlier.anchor(content) if earlier else None
        if anchor is None or freshness_of(anchor) == Freshness.UNMERGED:
            return None
        # Its evidence belongs to today, whatever the age of the code that it cites.
        anchor = replace(anchor, passages=approved.anchor.passages)
        # No scan saw those years, so they are taken as one change.
        return apply_diff(content, anchor, TreeDiff(builder.tree, anchor.commit))

    def _new_builder(self, commit: str) -> AnchorBuilder | None:
        tree = self.tree.at(commit)
        return AnchorBuilder(tree, self._symbols) if tree else None

    def _new_diff(self, commit: str) -> TreeDiff:
        return self.diff if commit == self.diff.since else TreeDiff.to(self.tree, commit)
