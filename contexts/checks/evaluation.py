"""Which checks a change violates. Hooks, `check_diff`, pull requests and scans all ask here."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from contexts.checks.pairing import Versions, unpaired, without_split_exceptions
from contexts.checks.patterns import occurring
from contexts.checks.texts import ChangedFile, Hit, Text, searched_text
from contexts.checks.values import Check, CheckType, Rule
from contexts.checks.where import CheckIndex, Entry
from contexts.scope import covers

_WANTED_SHOWN = 5


class Violation(NamedTuple):
    rule: Rule
    check: Check
    path: str
    # From 1. None if the change has no line that is at fault: for `keep`, or without a pattern.
    line: int | None = None
    # The line that was added or, for `keep`, removed.
    text: str = ""
    # For `keep`: where it stood before the change.
    removed_line: int | None = None
    excused: bool = False

    @property
    def place(self) -> str:
        line = self.line or self.removed_line
        return f"{self.path}:{line}" if line else self.path

    @property
    def identity(self) -> tuple[object, ...]:
        """The same whichever earlier version its file is compared with."""
        return self.rule.id, self.check.type, self.check.pattern, self.path, self.line

    @property
    def problem(self) -> str:
        """What the change did there, without quoting code."""
        if self.check.type == CheckType.TOGETHER:
            wanted = self.check.with_paths
            more = f" (or {len(wanted) - _WANTED_SHOWN} more)" if wanted[_WANTED_SHOWN:] else ""
            return f"needs a change to {' or '.join(wanted[:_WANTED_SHOWN])}{more} too"
        if self.check.type == CheckType.KEEP:
            return "removes code that must stay"
        return (
            "adds forbidden code" if self.check.pattern else "changes a file that must not change"
        )


class Excuse(NamedTuple):
    """A `teamlore: allow` comment that a change adds, or an older one that it makes use of."""

    rule: Rule
    path: str
    line: int
    text: str


class Evaluation:
    """Only what the change brings in counts. Matches that were there before never do."""

    def __init__(
        self,
        rules: CheckIndex | Iterable[Rule],
        changes: Iterable[ChangedFile],
        only: Container[str] | None = None,
    ) -> None:
        """With `only`, other files are not judged, but may be where a match came from."""
        self._index = rules if isinstance(rules, CheckIndex) else CheckIndex(rules)
        self._changes = {change.path: change for change in changes}
        self._judged = self._changes if only is None else only

    @cached_property
    def violations(self) -> list[Violation]:
        return [violation for violation in self.all_violations if not violation.excused]

    @cached_property
    def all_violations(self) -> list[Violation]:
        """Excused ones too, by context and place."""
        changes = [change for change in self._changes.values() if change.path in self._judged]
        files: dict[Entry, list[ChangedFile]] = {e: [] for c in changes for e in self._suspects(c)}
        # A match may have come from any file that the check looks at.
        for change in changes if files else ():
            entries = [entry for entry in self._covering(change) if entry in files]
            for entry in _present(entries, change.sides()):
                files[entry].append(change)
        found = (v for entry, where in files.items() for v in self._violations(*entry, where))
        return sorted(
            dict.fromkeys(found), key=lambda v: (v.rule.id, v.path, v.line or v.removed_line or 0)
        )

    @cached_property
    def excuses(self) -> list[Excuse]:
        found: dict[tuple[int, str, int], Rule] = {}
        for change in self._changes.values():
            rules = {rule.id: rule for rule, _ in self._covering(change)}
            for line, named in _added_excuses(change).items() if rules else ():
                found |= {(id_, change.path, line): rules[id_] for id_ in named & rules.keys()}
        for rule, _, path, number, *_, excused in self.all_violations:
            if excused and number:
                excuses = self._changes[path].after.excuses
                line = min(n for n in excuses if n >= number - 2 and rule.id in excuses[n])
                found[rule.id, path, line] = rule
        return [
            Excuse(found[id_, path, line], path, line + 1, self._changes[path].after.shown(line))
            for id_, path, line in sorted(found)
        ]

    def _covering(self, change: ChangedFile) -> Sequence[Entry]:
        entries = self._index.covering(change.path)
        if change.old_path == change.path:
            return entries
        return list(dict.fromkeys([*entries, *self._index.covering(change.old_path)]))

    def _suspects(self, change: ChangedFile) -> Iterator[Entry]:
        """The checks that it may violate. Most are ruled out without reading its old version."""
        entries = self._covering(change)
        for is_keep in (False, True):
            alike = [entry for entry in entries if (entry[1].type == CheckType.KEEP) == is_keep]
            yield from _present(alike, change.sides(old=is_keep, new=not is_keep))

    def _violations(
        self, rule: Rule, check: Check, files: list[ChangedFile]
    ) -> Iterator[Violation]:
        if not check.pattern:
            found = [
                Violation(rule, check, file.path, excused=_excuses_file(file, rule))
                for file in files
            ]
        elif check.type == CheckType.KEEP:
            found = list(self._removals(rule, check, files))
        else:
            found = list(self._additions(rule, check, files))
        if found and not self._changes_any(check.with_paths):
            yield from found

    def _changes_any(self, scopes: Sequence[str]) -> bool:
        paths = (p for change in self._changes.values() for p in {change.path, change.old_path})
        return bool(scopes) and any(covers(scope, path) for path in paths for scope in scopes)

    def _additions(self, rule: Rule, check: Check, files: list[ChangedFile]) -> Iterator[Violation]:
        scopes = rule.paths_of(check)
        for file, hit in _unmoved(check, files, self._origins(rule, check)):
            # A file that is renamed out of a folder leaves its checks, but not one that they name.
            if file.old_path in (file.path, *scopes) or any(covers(s, file.path) for s in scopes):
                yield _at(hit, rule, check, file.path)

    def _origins(self, rule: Rule, check: Check) -> Iterator[ChangedFile]:
        """Where else an added match may have come from, and where else it may have gone."""
        changes = self._changes.values()
        unjudged = [file for file in changes if file.path not in self._judged]
        # Mostly none of them had a match, and their new versions need not be read.
        if not _present([(rule, check)], (t for f in unjudged for t in f.sides(new=False))):
            unjudged = []
        yield from (file for file in unjudged if (rule, check) in self._covering(file))
        # Until a move is staged, git shows a deleted file and a new one.
        judged = (file for file in changes if file.path in self._judged)
        yield from (file for file in (*judged, *unjudged) if file.is_emptied)

    def _removals(self, rule: Rule, check: Check, files: list[ChangedFile]) -> Iterator[Violation]:
        for file, hit in _unmoved(check, files, self._changes.values()):
            excused = _excuses_file(file, rule)
            yield Violation(rule, check, file.path, None, hit.shown, hit.first + 1, excused)


def _present(entries: Sequence[Entry], texts: Iterable[Text]) -> list[Entry]:
    """Those with no pattern, or one that occurs in one of the texts."""
    # Checks with one scope always come together, so an automaton for them is built just once.
    by_scope: dict[tuple[str, ...], list[str]] = {}
    for rule, check in entries:
        if check.pattern:
            by_scope.setdefault(check.paths or rule.scope_paths, []).append(check.pattern)
    found = {""}
    for text in texts if by_scope else ():
        found.update(*(occurring(patterns, text.content) for patterns in by_scope.values()))
    return [entry for entry in entries if entry[1].pattern in found]


def _unmoved(
    check: Check, files: list[ChangedFile], others: Iterable[ChangedFile]
) -> list[tuple[ChangedFile, Hit]]:
    """The matches that `files` gain or, for `keep`, lose. A move may involve `others` too."""
    # For `together`, another name or value that matches is what asks for the other file.
    any_text = check.type != CheckType.TOGETHER
    watched = {_versions(check, file): file for file in files}
    found = unpaired(list(watched), any_text=any_text)
    if found and (more := list(dict.fromkeys([*files, *others]))[len(files) :]):
        found = unpaired([*watched, *(_versions(check, file) for file in more)], any_text=any_text)
    return [(watched[versions], hit) for versions, hit in found if versions in watched]


def _versions(check: Check, file: ChangedFile) -> Versions:
    is_keep = check.type == CheckType.KEEP
    text, other = (file.before, file.after) if is_keep else (file.after, file.before)
    hits, other_hits = (side.matches(check.pattern, check.unless) for side in (text, other))
    if check.unless and hits:
        hits = without_split_exceptions(hits, other, check.unless)
    return Versions(text, other, hits, other_hits)


def _at(hit: Hit, rule: Rule, check: Check, path: str) -> Violation:
    return Violation(rule, check, path, hit.first + 1, hit.shown, excused=hit.is_excused(rule.id))


def _added_excuses(change: ChangedFile) -> dict[int, set[int]]:
    if not (change.new_text and change.new_text.excuses):
        return {}
    before, after = change.before, change.after
    earlier = Counter(before.bare_lines[line] for line in before.excuses)
    added = {}
    for line, named in after.excuses.items():
        earlier[after.bare_lines[line]] -= 1
        if earlier[after.bare_lines[line]] < 0:
            added[line] = named
    return added


def _excuses_file(change: ChangedFile, rule: Rule) -> bool:
    return any(rule.id in named for named in _added_excuses(change).values())


def matches_in(index: CheckIndex, path: str, content: str) -> Iterator[Violation]:
    """Every match in a file of the patterns that look at it, however old."""
    text = searched_text(path, content)
    for rule, check in _present(index.covering(path), [text]):
        if check.pattern:
            hits = {hit.first: hit for hit in reversed(text.matches(check.pattern, check.unless))}
            yield from (_at(hits[line], rule, check, path) for line in sorted(hits))
