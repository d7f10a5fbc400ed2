"""Hold what a model inferred from code against the repository as it is today.

What a person said is not doubted in this way: code that disagrees with it may be what is wrong.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from contexts.checks.evaluation import Evaluation
from contexts.checks.values import Check, CheckType, Rule
from contexts.checks.where import CheckIndex
from contexts.scope import covers
from contexts.values import Content
from ingestion.checks.changed_files import changed_files, matches_in_tree
from ingestion.git import Snapshot
from ingestion.learning.material import Piece
from proposals.lessons import Lesson

INFERRED = ("fixes", "queue")
# With more matches than this, a "mistake" is how the team writes code.
MAX_MATCHES = 12
# Any other check may have stopped this many recent commits, and one more for each fix it cites.
MAX_STOPPED, _COMMITS_TRIED = 1, 200
# Each of these puts a lesson behind every undoubted one of value 4 or 5.
_DOUBTED, _REFUTED = 0.7, 0.45
CODE_SPAN = re.compile(r"`([^`]{4,})`")


def scrutinised(snapshot: Snapshot, lesson: Lesson, cited: Sequence[Piece]) -> Lesson:
    """Without its noisy checks, and ranked down for each sign that a reviewer would reject it."""
    content, score = lesson.content, lesson.score
    checks = quiet_checks(snapshot, content)
    is_widely_broken = any(c.type == CheckType.FORBID for c in {*content.checks} - {*checks})
    if is_widely_broken or _names_what_is_gone(snapshot, content, cited):
        score *= _REFUTED
    if not content.why:
        score *= _DOUBTED
    if _reaches_one_file(snapshot, content):
        score *= _DOUBTED
    return replace(lesson, content=replace(content, checks=checks), score=score)


def quiet_checks(snapshot: Snapshot, content: Content) -> tuple[Check, ...]:
    """Those that would not have nagged about code that the team accepted."""

    def is_quiet(check: Check) -> bool:
        index = CheckIndex([Rule(0, (check,), content.scope_paths)])
        if check.type == CheckType.FORBID and check.pattern:
            return _at_most(MAX_MATCHES, matches_in_tree(snapshot, index))
        fixes = sum(bool(evidence.commit) for evidence in content.evidence)
        return _at_most(MAX_STOPPED + fixes, _stopped_commits(snapshot, index))

    return tuple(filter(is_quiet, content.checks))


def _at_most(limit: int, found: Iterator[object]) -> bool:
    return next(islice(found, limit, None), None) is None


def _stopped_commits(snapshot: Snapshot, index: CheckIndex) -> Iterator[str]:
    for commit in list(snapshot.history(limit=_COMMITS_TRIED, first_parent=True)):
        # The first commit brings in everything, so it says nothing about a check.
        changes = commit.changes if commit.parents and not commit.boundary else ()
        if Evaluation(index, changed_files(changes, snapshot.read_blob)).violations:
            yield commit.hash


def _names_what_is_gone(snapshot: Snapshot, content: Content, cited: Sequence[Piece]) -> bool:
    """Whether it prescribes code that a fix brought in, and that is nowhere today."""
    fixes = [piece for piece in cited if piece.evidence.commit]
    lines = [line for piece in fixes for line in piece.quotable.split("\n")]
    added, removed = ("\n".join(line for line in lines if line.startswith(sign)) for sign in "+-")
    fixed = "\n".join(snapshot.text(piece.place[0]) or "" for piece in fixes if piece.place)
    return any(
        code in added and code not in removed and code not in fixed and _is_nowhere(snapshot, code)
        for code in CODE_SPAN.findall(content.summary)
    )


def _is_nowhere(snapshot: Snapshot, code: str) -> bool:
    # A partial clone fails on the first file that it lacks. What was found by then will do.
    options = ("-l", "-I", "-F", "-e", code, snapshot.commit, "--")
    return not snapshot.git.text("grep", *options, ok=(0, 1, 128))


def _reaches_one_file(snapshot: Snapshot, content: Content) -> bool:
    """Whoever is shown it then has the fixed code, and its comment, in view."""
    if content.scope_callers or not content.scope_paths:
        return False
    scopes = content.scope_paths
    return _at_most(1, (path for path in snapshot.files if any(covers(s, path) for s in scopes)))
