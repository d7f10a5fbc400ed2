"""What a change would do to approved knowledge: `check_diff`, and checks on pull requests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from contexts.checks.evaluation import Evaluation, Excuse, Violation
from contexts.checks.values import CheckType, Rule
from contexts.models import Context, Freshness
from contexts.scope import covers
from ingestion.checks.changed_files import changed_texts
from ingestion.checks.moved_paths import followed_check
from ingestion.checks.rules import is_in_force, rule_of
from ingestion.freshness.anchor import FOUND, Part, State
from ingestion.freshness.explain import reasons
from ingestion.freshness.parsed_file import ParsedFile, identifiers, last_word
from ingestion.freshness.tracker import AnchorTracker
from ingestion.freshness.tracking import Tracked, apply_diff, may_affect
from ingestion.freshness.tree import Tree
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.freshness.verdict import parts_in_doubt, paths_without_symbols, recheck_keys
from ingestion.git import Change, Snapshot, Worktree
from ingestion.git.uncommitted import read_working_file, staged_changes, working_changes
from ingestion.uses.changes import uses_in_change
from ingestion.uses.targets import Targets

MAX_PLACES = 20


class Place(NamedTuple):
    """Where the change meets a context, on the change's new side."""

    path: str
    # None for a file that was deleted, only renamed, or is not text.
    line: int | None = None
    symbol: str | None = None


@dataclass
class Impact:
    context: Context
    places: list[Place] = field(default_factory=list)
    # `changed` or `gone`, if this change is what would make it so.
    becomes: Freshness | None = None
    reasons: list[str] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    excuses: list[Excuse] = field(default_factory=list)

    def rank(self) -> tuple[bool, bool, bool, int]:
        return not self.violations, not self.excuses, self.becomes is None, self.context.pk


def between_commits(base: Snapshot, head: Snapshot) -> TreeDiff:
    """`base` is the merge base, in the repository of `head`."""
    return TreeDiff(Tree(head), base.commit)


def up_to_checkout(base: Snapshot, head: Snapshot, worktree: Worktree, *, staged: bool) -> TreeDiff:
    """With the checkout's staged changes or, without `staged`, all that are not committed."""
    reader = Tree(head).reader
    files = {path: file.blob for path, file in base.files.items()}
    changes: dict[str, Change] = {}
    # Comparing contents would stop git at a blob that a partial clone lacks.
    renames = "-M100%" if base.partial else "-M"
    for change in (staged_changes if staged else working_changes)(worktree, base.commit, renames):
        if change.blob and not change.blob.strip("0"):
            change = change._replace(blob=f"{head.commit} {change.path}")
            reader.uncommitted[change.blob] = partial(read_working_file, worktree.root, change.path)
            text = reader.text(change.blob) if change.status == "M" else None
            # git also lists a file that was only saved again.
            if text is not None and text == reader.text(change.old_blob):
                continue
        changes[change.path] = change
    for change in changes.values():
        files.pop(change.old_path or change.path, None)
    files |= {path: change.blob for path, change in changes.items() if change.blob}
    return TreeDiff(Tree(head, reader, files), base.commit, list(changes.values()))


def context_impacts(
    contexts: Sequence[Context],
    change: TreeDiff,
    scanned_commit: str,
    targets: Targets | None = None,
) -> list[Impact]:
    """The active `contexts` that the change violates, would outdate or touches, in that order.

    Anchors describe the scanned commit, so each is first updated to the change's base. A changed
    file that uses one of `targets` touches that symbol's context.
    """
    base = change.tree.at(change.since or "")
    assert base
    to_base = TreeDiff.to(base, scanned_commit)
    near = [c for c in contexts if may_affect(c.content, change) or may_affect(c.content, to_base)]
    tracker = AnchorTracker(to_base, near)
    impacts = {context.pk: Impact(context) for context in contexts}
    scopes: dict[int, tuple[str, ...]] = {}
    for context in sorted(near, key=lambda context: context.scope_paths[:1]):
        before = tracker.follow(context)
        after = apply_diff(before.content, before.anchor, change)
        impacts[context.pk] = _on_freshness(context, before, after, change)
        if context.repository_id:
            scopes[context.pk] = (*before.content.scope_paths, *after.content.scope_paths)
    rules = (_at_base(context, scopes, to_base) for context in contexts if is_in_force(context))
    files = changed_texts(change.changes.values(), change.tree.reader.text)
    evaluation = Evaluation(rules, files)
    for violation in evaluation.violations:
        impact = impacts[violation.rule.id]
        impact.violations.append(violation)
        if violation.check.type == CheckType.KEEP and impact.context.repository_id:
            impact.becomes = impact.becomes or Freshness.CHANGED
    for excuse in evaluation.excuses:
        impacts[excuse.rule.id].excuses.append(excuse)
    for pk, place in _uses(targets, change) if targets else ():
        if pk in impacts and impacts[pk].context.freshness != Freshness.GONE:
            places = impacts[pk].places
            if len(places) < MAX_PLACES and all(known.path != place.path for known in places):
                places.append(place)
    return listed(impacts.values())


def listed(impacts: Iterable[Impact]) -> list[Impact]:
    """Those with something to report, the worst first."""
    shown = (i for i in impacts if i.violations or i.excuses or i.becomes or i.places)
    return sorted(shown, key=Impact.rank)


def _uses(targets: Targets, change: TreeDiff) -> Iterator[tuple[int, Place]]:
    files = change.tree.files

    def read(path: str) -> str | None:
        return change.tree.reader.text(files[path]) if path in files else None

    for use in uses_in_change(targets, change.changes, files, read):
        yield use.context_id, Place(use.path, use.line, use.symbol)


def _at_base(context: Context, scopes: dict[int, tuple[str, ...]], to_base: TreeDiff) -> Rule:
    """With its paths as the change knows them."""
    rule = rule_of(context)
    checks = tuple(followed_check(check, to_base) for check in rule.checks)
    return rule._replace(
        checks=checks if context.repository_id else rule.checks,
        scope_paths=scopes.get(context.pk) or rule.scope_paths,
    )


def _on_freshness(context: Context, before: Tracked, after: Tracked, change: TreeDiff) -> Impact:
    places = list(islice(_places(before, after, change), MAX_PLACES))
    # An organization's standard does not stand or fall with one repository's code.
    if context.repository_id and recheck_keys(after.anchor) - recheck_keys(before.anchor):
        doubted = (part for part in parts_in_doubt(after.anchor) if part in after.anchor.passages)
        places = places or [_passage_place(part, change) for part in doubted]
        return Impact(context, places, after.freshness, reasons(after))
    return Impact(context, places if after.freshness != Freshness.GONE else [])


def _places(before: Tracked, after: Tracked, change: TreeDiff) -> Iterator[Place]:
    earlier = {(p.first_path, p.first_name): p for p in before.anchor.symbols if p.state in FOUND}
    for part in after.anchor.symbols:
        old = earlier.get((part.first_path, part.first_name))
        if part.state in FOUND or old:
            yield from _symbol_place(old, part, change)
    scopes = {
        part.name for tracked in (before, after) for part in paths_without_symbols(tracked.anchor)
    }
    if scopes := set(filter(change.touches, scopes)):
        for path, file in change.changes.items():
            if any(
                covers(scope, name) for scope in scopes for name in (path, file.old_path or path)
            ):
                yield Place(path, _first_difference(change, path))


def _symbol_place(old: Part | None, new: Part, change: TreeDiff) -> Iterator[Place]:
    if old and (old.blob, old.state) == (new.blob, new.state):
        return
    source = change.tree.file(new.path)
    was = _lines_of(old.name, change.tree.reader.file(old.path, old.blob)) if old else {}
    now = _lines_of(new.name, source)
    if list(was.values()) == list(now.values()):
        return
    pairs = zip(now, was.values(), strict=False)
    differing = next((line for line, text in pairs if now[line] != text), None)
    unpaired = next(islice(now, min(len(was), len(now) - 1), None)) if now else None
    yield Place(new.path, differing or unpaired or _first_difference(change, new.path), new.name)


def _lines_of(name: str, source: ParsedFile | None) -> dict[int, str]:
    """The lines that define it or, where none do, those that mention it."""
    if source is None:
        return {}
    numbers = [n for d in source.definitions(name) for n in range(d.start, d.end + 1)]
    word = last_word(name)
    numbers = numbers or [n for n, line in enumerate(source.lines, 1) if word in identifiers(line)]
    return {n: source.lines[n - 1] for n in numbers if n <= len(source.lines)}


def _passage_place(part: Part, change: TreeDiff) -> Place:
    reworded = part.state == State.ALTERED
    return Place(part.path, part.line if reworded else _first_difference(change, part.path))


def _first_difference(change: TreeDiff, path: str) -> int | None:
    old, new = change.earlier(path), change.tree.file(path)
    if new is None or (old and old.text == new.text):
        return None
    pairs = enumerate(zip(old.lines if old else (), new.lines, strict=False), 1)
    shorter = min(len(old.lines) + 1 if old else 1, len(new.lines))
    return next((number for number, (was, now) in pairs if was != now), shorter)
