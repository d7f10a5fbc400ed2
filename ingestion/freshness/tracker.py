"""Update contexts for one tree, each from the commit at which its anchor was last updated."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from contexts.models import Context, Freshness
from contexts.scope import covers
from contexts.values import Content
from ingestion.freshness.anchor import Anchor, State
from ingestion.freshness.builder import AnchorBuilder
from ingestion.freshness.tracking import Tracked, apply_diff, freshness_of, is_current_at_start
from ingestion.freshness.tree import TREES_KEPT
from ingestion.freshness.tree_diff import TreeDiff


class AnchorTracker:
    def __init__(self, diff: TreeDiff, contexts: Iterable[Context]) -> None:
        """`diff` starts at most anchors' commit. `contexts` are all that will be asked about."""
        self.diff, self.tree = diff, diff.tree
        self._symbols = {name for context in contexts for name in context.scope_symbols}
        self._builder = lru_cache(TREES_KEPT)(self._new_builder)
        self._diff_from = lru_cache(TREES_KEPT)(self._new_diff)

    def start(self, context: Context, *, confirmed_gone: bool = False) -> tuple[Anchor, TreeDiff]:
        """Its anchor, built now if need be, and the diff from its commit to the tree."""
        content = context.content
        if anchor := Anchor.read(context.anchor, content):
            current = self.diff.since and is_current_at_start(anchor, self.diff)
            diff = self.diff if current else self._diff_from(anchor.commit)
            if freshness_of(anchor) == Freshness.UNMERGED:
                return self._anchor_before_removal(content, anchor, diff)
            return anchor, diff
        # After an edit of its evidence, the scope is as the last scan left it.
        commit = (self.diff.since or "") if "basis" in context.anchor else context.anchor_commit
        builder = self._builder(commit) or self._builder(self.tree.commit)
        assert builder
        anchor = builder.anchor(content, State.WAIVED if confirmed_gone else State.AWAITED)
        if freshness_of(anchor) == Freshness.UNMERGED:
            anchor = self._from_history(content, builder) or anchor
        anchor = replace(
            anchor,
            day=context.updated_at.date().isoformat(),
            flags=tuple(context.anchor.get("flags", ())),
        )
        return self._anchor_before_removal(content, anchor, self._diff_from(anchor.commit))

    def follow(self, context: Context) -> Tracked:
        return apply_diff(context.content, *self.start(context))

    def _anchor_before_removal(
        self, content: Content, anchor: Anchor, diff: TreeDiff
    ) -> tuple[Anchor, TreeDiff]:
        """Awaited code may arrive, and then move or go, before any scan has seen it."""
        awaited = (part.name for part in anchor.paths if part.state == State.AWAITED)
        missing = [scope for scope in awaited if not self.tree.has(scope)]
        removals = (c for scope in missing for c, path in diff.removals if covers(scope, path))
        removal = next(removals, None)
        builder = self._builder(f"{removal}^") if removal else None
        seen = builder.anchor(content) if builder else None
        if seen is None or freshness_of(seen) == Freshness.UNMERGED:
            return anchor, diff
        return replace(seen, day=anchor.day, flags=anchor.flags), self._diff_from(seen.commit)

    def _from_history(self, content: Content, builder: AnchorBuilder) -> Anchor | None:
        """An old rule file may cite code that moved or went long before it was approved."""
        if any(map(self.tree.has, content.scope_paths)):
            return None
        commit = builder.last_commit_with(content.scope_paths)
        earlier = self._builder(commit) if commit else None
        anchor = earlier.anchor(content) if earlier else None
        if anchor is None or freshness_of(anchor) == Freshness.UNMERGED:
            return None
        # Its evidence belongs to today, whatever the age of the code that it cites.
        return replace(anchor, passages=builder.anchor(content).passages)

    def _new_builder(self, commit: str) -> AnchorBuilder | None:
        tree = self.tree.at(commit)
        return AnchorBuilder(tree, self._symbols) if tree else None

    def _new_diff(self, commit: str) -> TreeDiff:
        return self.diff if commit == self.diff.since else TreeDiff.to(self.tree, commit)
