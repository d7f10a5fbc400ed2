"""At the end of a run, have the model hold the best inferred lessons against today's code.

A lesson is drawn from a diff, by a call that sees neither that code nor another call's answers.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import nlargest
from itertools import chain, islice

from contexts.checks.plain_form import check_line
from contexts.checks.values import Check, CheckType, Rule
from contexts.checks.where import CheckIndex
from contexts.content import shorten
from contexts.values import Evidence, Source
from ingestion.checks.changed_files import matches_in_tree
from ingestion.learning import prompts
from ingestion.learning.calls import Call, pack
from ingestion.learning.layout import Layout
from ingestion.learning.material import Material, Piece, Task, inert, passage
from ingestion.learning.scrutiny import CODE_SPAN, INFERRED
from ingestion.learning.similarity import similar_groups
from proposals.lessons import Lesson
from proposals.statements import subject_words

TASK = Task("fixes", prompts.SECOND_LOOK, {}, max_pieces=35)
_NAMES, _LINES_SHOWN, _LINE_WIDTH = 4, 2, 140
_NAME = re.compile(r"[A-Za-z_][\w.-]{2,80}\w")


@dataclass
class _Places:
    """Where one pattern matches."""

    files: set[str] = field(default_factory=set)
    # The first match in each of the first files.
    shown: list[str] = field(default_factory=list)


def second_look_calls(created: Mapping[int, Lesson], layout: Layout, budget: int) -> list[Call]:
    """`created` holds the run's new lessons, by the id of their proposal."""
    inferred = [pk for pk, lesson in created.items() if lesson.source in INFERRED]
    best = nlargest(budget * TASK.max_pieces, inferred, key=lambda pk: created[pk].score)
    sought = {pk: _sought(created[pk]) for pk in best}
    rules = (Rule(pk, tuple(sought[pk].values()), created[pk].content.scope_paths) for pk in best)
    places: dict[tuple[int, Check], _Places] = defaultdict(_Places)
    # A whole file is redacted, since what shows a value to be secret may be on another line.
    redacted = lru_cache(1)(lambda path: passage(layout.snapshot.text(path) or ""))
    for match in matches_in_tree(layout.snapshot, CheckIndex(rules), layout.paths):
        found, path, line = places[match.rule.id, match.check], match.path, match.line or 1
        if path not in found.files and len(found.files) < _LINES_SHOWN:
            text = "".join(redacted(path)[line - 1 : line])
            found.shown.append(f"  {path}: {shorten(text.strip(), _LINE_WIDTH)}")
        found.files.add(path)
    # Side by side, two wordings of one rule can be seen for what they are.
    groups = similar_groups([{*subject_words(created[pk].content.summary)} for pk in best])
    pieces = (
        [_piece(pk, created[pk], {name: places[pk, c] for name, c in sought[pk].items()})]
        for pk in (best[index] for index in chain.from_iterable(groups))
    )
    return list(islice(pack(Material(TASK, pieces), layout), budget))


def _sought(lesson: Lesson) -> dict[str, Check]:
    """The longest name in each piece of code that it quotes, and its checks, by their labels."""
    spans = map(_NAME.findall, CODE_SPAN.findall(lesson.content.summary))
    names = islice(dict.fromkeys(max(names, key=len) for names in spans if names), _NAMES)
    sought = {f"`{name}`": Check(CheckType.FORBID, re.escape(name)) for name in names}
    return sought | {f"Check: {check_line(check)}": check for check in lesson.content.checks}


def _piece(pk: int, lesson: Lesson, places: Mapping[str, _Places]) -> Piece:
    text = "\n".join(_lines(lesson, places))
    evidence = Evidence(Source.AGENT)
    return Piece(f"lesson {pk}", str(pk), "lesson", inert(text), "", evidence, lesson=(pk, lesson))


def _lines(lesson: Lesson, places: Mapping[str, _Places]) -> Iterator[str]:
    content = lesson.content
    yield f"{content.summary}\nWhy: {content.why}"
    yield f"Scope: {', '.join(content.scope_paths[:8]) or 'everywhere'}"
    for label, found in places.items():
        yield f"{label} is in {len(found.files)} file{'s' * (len(found.files) != 1)}"
        yield from found.shown
