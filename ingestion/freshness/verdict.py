"""A context's freshness and the reasons to re-check it, from its anchor alone."""

from contexts.models import Freshness
from contexts.scope import covers
from contexts.values import Source
from ingestion.freshness.anchor import FOUND, NEVER_FOUND, Anchor, Part, State, digest_of


def paths_without_symbols(anchor: Anchor) -> list[Part]:
    """The scope's paths that no symbol narrows."""
    files = [part.path for part in anchor.symbols if part.state != State.WAIVED]
    return [p for p in anchor.paths if not any(not h or covers(p.name, h) for h in files)]


def freshness_of(anchor: Anchor) -> Freshness:
    symbols = [part for part in anchor.symbols if part.state != State.WAIVED]
    states = {part.state for part in symbols + paths_without_symbols(anchor)}
    if states.isdisjoint((*FOUND, State.WAIVED)):
        if State.LOST in states:
            return Freshness.GONE
        if State.AWAITED in states:
            return Freshness.UNMERGED
    changed = parts_in_doubt(anchor) or anchor.reverted_by or anchor.flags
    return Freshness.CHANGED if changed else Freshness.FRESH


def parts_in_doubt(anchor: Anchor) -> list[Part]:
    """The changed or lost parts that make the context `changed`.

    One deleted copy of a comment, or one rewritten symbol among several, is ordinary churn.
    """
    passages = [part for part in anchor.passages if part.state not in NEVER_FOUND]
    symbols = [part for part in anchor.symbols if part.state not in NEVER_FOUND]
    doubtful = [part for part in symbols if part.state != State.PRESENT]
    # A manual describes what a symbol offers, and that outlives its body.
    if passages and all(p.name == Source.DOC and p.state == State.PRESENT for p in passages):
        doubtful = [part for part in doubtful if not part.digest]
    # One copy of its comment went with its symbol, and another still stands in its own.
    if {State.LOST, State.PRESENT} <= {p.state for p in passages} and len(doubtful) < len(symbols):
        doubtful = [part for part in doubtful if part.state != State.LOST]
    if any(part.state in FOUND for part in passages):
        passages = [part for part in passages if part.state == State.ALTERED or part.digest]
    paths = paths_without_symbols(anchor)
    replaced = [part for part in paths if part.state == State.ALTERED]
    return [
        *passages,
        *(doubtful if 2 * len(doubtful) >= len(symbols) else ()),
        *(replaced if 2 * len(replaced) >= len(paths) else ()),
    ]


def recheck_keys(anchor: Anchor) -> set[str]:
    """A key for each reason to re-check it. A key changes when that code changes again."""
    freshness = freshness_of(anchor)
    if freshness == Freshness.CHANGED:
        facts = ((p.first_name, p.first_path, p.state, p.digest) for p in parts_in_doubt(anchor))
        return {*map(digest_of, facts), anchor.reverted_by[:12]} - {""}
    return {freshness.value} if freshness == Freshness.GONE else set()
