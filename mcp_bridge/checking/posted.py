"""Checks for a client's own HTTP hooks, which show the server each edit but never the checkout.

A violation stays open until an edit undoes it. Only digests are kept of its file and its line.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from contexts.access import Actor
from contexts.checks.evaluation import Evaluation, Violation
from contexts.checks.texts import ChangedFile, without_layout
from contexts.checks.values import CheckType
from contexts.digests import digest
from contexts.models import Repository
from contexts.scope import covers
from mcp_bridge.checking.edits import check_key
from mcp_bridge.checking.local import LocalChecks
from mcp_bridge.checking.wording import AFTER_EDIT, END_OF_TURN_UNSEEN, violations_text
from mcp_bridge.hooks.ledger import Ledger
from mcp_bridge.hooks.posted_edits import PostedEdit

OPEN, HANDED_BACK = "open", "handed back"
# An older match was taken out, or one to keep was put in, as in the first half of a move.
MOVING = "moving"
# One of the files that a `together` wants has changed.
SATISFIED = "satisfied"
# Each violation is compared with every note. These limit one check in one edit, and a conversation.
_MOST_FOLLOWED, _MOST_NOTES = 100, 1_000


class Note(NamedTuple):
    state: str
    check: str
    file: str = ""
    line: str = ""


class PostedChecks:
    def __init__(self, actor: Actor, repository: Repository, session: str) -> None:
        self._actor, self._source = actor, LocalChecks(actor, repository)
        self._index = self._source.index()
        self._name = session and f"checks of {session} in {repository.pk}"
        self._notes: list[Note] = []
        self._counts: dict[str, Counter[str]] = {}

    def after_tool(self, edited: Sequence[str], edits: Sequence[PostedEdit]) -> str:
        """`edited` also has the files that a command changed, in a way that is not shown."""

        def update() -> list[Violation]:
            unseen = {digest(path) for path in {*edited} - {edit.path for edit in edits}}
            self._notes = [note for note in self._notes if note.file not in unseen]
            found = [violation for edit in edits for violation in self._take_in(edit)]
            self._satisfy(edited)
            return found

        return violations_text(AFTER_EDIT, self._updated(update) if edited else [])

    def end_of_turn(self) -> str:
        def update() -> list[Violation]:
            due = Counter(note.check for note in self._notes if note.state == OPEN)
            self._notes = [
                n._replace(state=HANDED_BACK) if n.state == OPEN else n for n in self._notes
            ]
            found = []
            for rule, check in self._index.entries if due else ():
                if count := due.pop(check_key(rule.id, check), 0):
                    found.append(Violation(rule, check, "A file that you edited"))
                    self._count("caught", rule.id, count * (check.type == CheckType.TOGETHER))
            return found

        return violations_text(END_OF_TURN_UNSEEN, self._updated(update))

    def _updated(self, update: Callable[[], list[Violation]]) -> list[Violation]:
        """Another hook of the session may write first."""
        while self._index.entries:
            ledger = Ledger(self._actor, self._name)
            self._notes = [Note(*str(entry).split("|")) for entry in ledger.told]
            self._counts = {}
            found = update()
            entries = list(map("|".join, self._notes))
            if entries == ledger.told or ledger.record(entries):
                if self._counts:
                    self._source.report(self._counts)
                return found
        return []

    def _take_in(self, edit: PostedEdit) -> list[Violation]:
        done = Evaluation(self._index, [_change(edit.path, edit.before, edit.after)])
        for undone in _first_of_each_check(self._undone_by(edit)):
            self._settle(undone, _note(MOVING, undone, edit.after))
        excused = {(str(excuse.rule.id), digest(excuse.path)) for excuse in done.excuses}
        self._notes = [n for n in self._notes if (n.check.split()[0], n.file) not in excused]
        found = []
        for violation in _first_of_each_check(done.violations):
            note = _note(OPEN, violation, edit.before)
            if self._is_new(violation, note):
                self._notes.append(note)
                if violation.check.type != CheckType.TOGETHER:
                    self._count("caught", violation.rule.id)
                    found.append(violation)
        del self._notes[:-_MOST_NOTES]
        return found if edit.is_whole else [v._replace(line=None, removed_line=None) for v in found]

    def _undone_by(self, edit: PostedEdit) -> list[Violation]:
        """What the reverse edit would violate. A match to keep may turn up in any file."""
        anywhere = [
            (rule, check._replace(paths=("**",)))
            for rule, check in self._index.entries
            if check.type == CheckType.KEEP
        ]
        entries = [e for e in self._index.covering(edit.path) if e[1].type != CheckType.KEEP]
        rules = (rule._replace(checks=(check,)) for rule, check in (*entries, *anywhere))
        return Evaluation(rules, [_change(edit.path, edit.after, edit.before)]).violations

    def _settle(self, undone: Violation, note: Note) -> None:
        known = self._known(note.check, OPEN, HANDED_BACK)
        same = [each for each in known if each.line == note.line]
        if undone.check.pattern:
            same += (each for each in known if each.file == note.file)
        self._mend(same[:1])
        # A file that is put back is a change too, which this note then accounts for.
        if bool(same) != bool(undone.check.pattern):
            self._notes.append(note)

    def _is_new(self, violation: Violation, note: Note) -> bool:
        if self._known(note.check, SATISFIED):
            return False
        moved = self._known(note.check, MOVING)
        if violation.check.pattern:
            moved = [each for each in moved if each.line == note.line]
        elif any(each.file == note.file for each in self._known(note.check, OPEN, HANDED_BACK)):
            return False
        for each in moved[:1]:
            self._notes.remove(each)
        return not moved

    def _satisfy(self, edited: Sequence[str]) -> None:
        for rule, check in self._index.entries:
            if any(covers(scope, path) for scope in check.with_paths for path in edited):
                key = check_key(rule.id, check)
                self._mend(self._known(key, HANDED_BACK))
                self._notes = [n for n in self._notes if n.check != key] + [Note(SATISFIED, key)]

    def _known(self, check: str, *states: str) -> list[Note]:
        return [note for note in self._notes if note.check == check and note.state in states]

    def _mend(self, notes: Iterable[Note]) -> None:
        for note in notes:
            self._notes.remove(note)
            was_told = note.state == HANDED_BACK or CheckType.TOGETHER not in note.check
            self._count("mended", note.check.split()[0], was_told)

    def _count(self, outcome: str, context_id: object, count: int = 1) -> None:
        if count:
            self._counts.setdefault(outcome, Counter())[str(context_id)] += count


def _first_of_each_check(violations: Iterable[Violation]) -> Iterator[Violation]:
    seen: Counter[object] = Counter()
    for violation in violations:
        seen[check := (violation.rule.id, violation.check)] += 1
        if seen[check] <= _MOST_FOLLOWED:
            yield violation


def _change(path: str, before: str, after: str) -> ChangedFile:
    return ChangedFile(path, lambda: before, lambda: after)


def _note(state: str, violation: Violation, without: str) -> Note:
    """With no line at fault, the text `without` the change shows when that is put back."""
    line = without_layout(violation.text.encode()) if violation.check.pattern else without
    key = check_key(violation.rule.id, violation.check)
    return Note(state, key, digest(violation.path), digest(line))
