"""Tell a reviewer what happened to a context's code: in a sentence, and as a diff."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import NamedTuple

from contexts.content import shorten
from contexts.models import Freshness
from contexts.scope import covers
from contexts.values import Source
from ingestion.freshness.anchor import FOUND, Anchor, Part, State, quoted_passages
from ingestion.freshness.parsed_file import ParsedFile
from ingestion.freshness.passages import baseline_passage
from ingestion.freshness.tracking import Tracked
from ingestion.freshness.tree import Tree
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.freshness.verdict import parts_in_doubt
from ingestion.git import Commit

_SHOWN = 3
_AROUND = 8
_LINES = 120
_LINE_LENGTH = 2_000
_FILES_TRIED = 30
_PASSAGES = {Source.COMMENT: "comment", Source.ADR: "decision record", Source.RULE: "rule"}


class Region(NamedTuple):
    file: ParsedFile
    start: int
    end: int


def reasons(tracked: Tracked) -> list[str]:
    anchor = tracked.anchor
    if tracked.freshness == Freshness.GONE:
        lost = (f"{p.name} in {p.path}" if p in anchor.symbols else p.name for p in _lost(anchor))
        return [f"Its code was deleted: {', '.join(islice(lost, 2 * _SHOWN))}."]
    if tracked.freshness != Freshness.CHANGED:
        return []
    found = [_reason(part, anchor) for part in parts_in_doubt(anchor)[:_SHOWN]]
    if anchor.reverted_by:
        found.insert(0, f"Its commit was reverted by {anchor.reverted_by[:10]}.")
    return list(dict.fromkeys(found))


def _lost(anchor: Anchor) -> list[Part]:
    symbols = [part for part in anchor.symbols if part.state == State.LOST]
    files = {part.path for part in symbols}
    return symbols + [p for p in anchor.paths if p.state == State.LOST and p.name not in files]


def _reason(part: Part, anchor: Anchor) -> str:
    if part in anchor.paths:
        return f"{part.path} was deleted, and a different file now has its name."
    if part in anchor.passages and part.state == State.PRESENT:
        return f"The code under its source comment in {part.path} has changed."
    if part in anchor.passages:
        verb = "reworded" if part.state == State.ALTERED else "deleted or replaced"
        return (
            f"Its source {_PASSAGES.get(Source(part.name), 'passage')} in {part.path} was {verb}."
        )
    if part.state == State.LOST:
        return f"{part.name} in {part.path} was deleted."
    if part.digest:
        return f"{part.name} in {part.path} was largely rewritten."
    return f"{part.name} no longer appears in {part.path}."


def diff_of(tracked: Tracked, tree: Tree) -> str:
    """From the approved code to today's, around what the context concerns."""
    anchor = tracked.anchor
    if anchor.reverted_by and (revert := tree.snapshot.at(anchor.reverted_by)):
        paths = [part.path for part in anchor.paths if part.path]
        parent = f"{revert.commit}^"
        return revert.patch_since(parent, paths) or revert.patch_since(parent)
    parts = parts_in_doubt(anchor)
    if tracked.freshness == Freshness.GONE:
        parts = [part for part in parts if part in anchor.passages] + _lost(anchor)
    shown: list[Region] = []
    diffs = []
    for part in parts[:_SHOWN]:
        old = _baseline_region(part, tracked, tree)
        if old and not any(_holds(region, old) for region in shown):
            shown.append(old)
            diffs.append(_unified_diff(old, _present_region(part, old, tracked, tree)))
    return "".join(diffs)


def _holds(outer: Region, inner: Region) -> bool:
    return outer.file is inner.file and inner.start <= outer.end and outer.start <= inner.end


def _baseline_region(part: Part, tracked: Tracked, tree: Tree) -> Region | None:
    file = tree.reader.file(part.first_path, part.first_blob)
    if file is None:
        return None
    if part in tracked.anchor.passages:
        evidence = quoted_passages(tracked.content)[tracked.anchor.passages.index(part)]
        quoted = baseline_passage(part, evidence, tree.reader)
        return _around(file, quoted.match.start, quoted.match.end) if quoted else None
    return _symbol_region(file, part.first_name)


def _symbol_region(file: ParsedFile, name: str) -> Region:
    if definitions := file.definitions(name):
        return Region(file, definitions[0].start, definitions[-1].end)
    line = file.line_mentioning(name)
    return _around(file, line, line) if line else Region(file, 1, len(file.lines))


def _around(file: ParsedFile, start: int, end: int) -> Region:
    return Region(file, max(1, start - _AROUND // 2), min(len(file.lines), end + 2 * _AROUND))


def _present_region(part: Part, old: Region, tracked: Tracked, tree: Tree) -> Region | None:
    file = tree.file(part.path)
    if file is None:
        return None
    if part.digest:
        if part in tracked.anchor.symbols:
            return _symbol_region(file, part.name)
        start = max(1, part.line - _AROUND // 2)
        return Region(file, start, min(len(file.lines), start + old.end - old.start))
    for symbol in tracked.anchor.symbols:
        was = _symbol_region(old.file, symbol.first_name)
        if symbol.first_path == old.file.path and _holds(was, old):
            home = tree.file(symbol.path) if symbol.state in FOUND else None
            if home is None or part == symbol:
                return _symbol_region(home, symbol.name) if home else None
            return _between_neighbours(old, _symbol_region(home, symbol.name))
    return _between_neighbours(old, Region(file, 1, len(file.lines)))


def _between_neighbours(old: Region, within: Region) -> Region:
    """What now stands between its nearest neighbours among the lines that occur only once."""
    was, now = (_single_lines(region.file) for region in (old, within))
    pairs = [(n, now[line]) for line, n in was.items() if line in now]
    pairs = [(n, m) for n, m in pairs if within.start <= m <= within.end]
    above = [m + (n < old.start) for n, m in pairs if n <= old.start]
    start = above[-1] if above else within.start
    below = (m - (n > old.end) for n, m in pairs if n >= old.end and m >= start)
    return Region(within.file, start, next(below, within.end))


def _single_lines(file: ParsedFile) -> dict[str, int]:
    counts = Counter(lines := [line.strip() for line in file.lines])
    return {line: n for n, line in enumerate(lines, 1) if counts[line] == 1}


def _unified_diff(old: Region, new: Region | None) -> str:
    before = old.file.lines[old.start - 1 : old.end][:_LINES]
    after = new.file.lines[new.start - 1 : new.end][:_LINES] if new else []
    lines = [
        f"--- a/{old.file.path}",
        f"+++ b/{new.file.path}" if new else "+++ /dev/null",
        f"@@ -{old.start},{len(before)} +{new.start if new else 0},{len(after)} @@",
    ]
    for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        lines += [f"{' ' if tag == 'equal' else '-'}{line}" for line in before[i:j]]
        lines += [f"+{line}" for line in after[k:m] if tag != "equal"]
    return "".join(f"{shorten(line, _LINE_LENGTH)}\n" for line in lines)


def responsible_commit(before: Anchor, after: Anchor, diff: TreeDiff) -> str:
    """The commit of this diff that did it, as `hash (subject)`. Empty if none did."""
    same = {(part.name, part.path, part.state, part.digest) for part in after.parts}
    parts = [p for p in before.parts if (p.name, p.path, p.state, p.digest) not in same]
    # A scope that only gained files did so when they were written.
    gained = [p.path for p in after.paths if all(p.path != old.path for old in before.paths)]
    revert = after.reverted_by != before.reverted_by
    found = chain(
        (commit for commit in diff.commits if revert and commit.hash == after.reverted_by),
        (commit for part in parts for commit in _commits_changing(part, before, diff)),
        (commit for path in gained for commit, _ in diff.history.get(path, ())),
        diff.commits,
    )
    if not (diff.has_changes and (parts or gained or revert)):
        return ""
    commit = next(found, None)
    return f"{commit.hash[:12]} ({commit.subject[:80]})" if commit else diff.tree.commit[:12]


def _commits_changing(part: Part, anchor: Anchor, diff: TreeDiff) -> Iterator[Commit]:
    """Commits that took the part from its place, then any others that changed its file."""
    paths = [part.path] if part.path else [p for p in diff.history if covers(part.name, p)]
    related = [entry for path in paths[:_FILES_TRIED] for entry in diff.history.get(path, ())]
    reader = diff.tree.reader
    if related[1:] and part not in anchor.paths and (old := reader.file(part.path, part.blob)):
        if part in anchor.symbols:
            _, start, end = _symbol_region(old, part.name)
        else:
            start, end = part.line, part.line + _AROUND
        heading = "".join(old.lines[start - 1 : start]).strip()
        lines = {line.strip() for line in old.lines[start - 1 : end] if line.strip()}
        edits = [(commit, reader.line_changes(c.old_blob, c.blob)) for commit, c in related]
        yield from (commit for commit, edit in edits if 2 * len(lines & edit.removed) > len(lines))
        yield from (commit for commit, change in related if change.old_path)
        yield from (commit for commit, edit in edits if heading in edit.removed)
        yield from (commit for commit, edit in reversed(edits) if lines & edit.removed)
    yield from (commit for commit, change in reversed(related) if change.status != "M")
    yield from (commit for commit, _ in reversed(related))
