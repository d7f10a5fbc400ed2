"""Turn a model's answer into lessons, keeping only what its material bears out."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from math import sqrt
from typing import Any, NamedTuple

from contexts.content import parse_content, shorten
from contexts.errors import Invalid
from contexts.quotes import find_quote
from contexts.scope import covers, normalise_scope
from contexts.values import MAX_EVIDENCE, MAX_SUMMARY, Content, Evidence, Kind, Source
from ingestion.checks.fixes import borne_out
from ingestion.learning.calls import Call
from ingestion.learning.material import Piece
from ingestion.learning.model import ModelError
from ingestion.learning.scrutiny import INFERRED, quiet_checks, scrutinised
from ingestion.miners.code import Code
from proposals.candidate import Excerpt
from proposals.lessons import Lesson, Revision
from proposals.models import Proposal

MAX_FACTS = 60
_MAX_OBJECTS_TRIED = 500
_MAX_CHECKS = 3
_MAX_SENTENCE = 500
_MAX_QUOTED_LINES = 40
# For each further piece that supports a fact.
_REPEAT_BONUS, _MAX_BONUS = 0.01, 0.03
# For a mined fact that reaches only those who can read it in place.
_NO_NEWS = 0.8
# Below this, a mined proposal keeps its wording, and below the next it leaves the queue.
_REWORDED, _QUEUED = 3, 4
# The weight of a second look beside the first, and the score of a lesson that repeats another.
_SECOND_LOOK, _REPEAT = 0.7, 0.05


class Unsupported(Exception):
    """The model cited a quote or file that it was not shown."""


class Verdict(NamedTuple):
    proposal: Proposal
    score: float
    content: Content | None
    set_aside: bool


@dataclass
class Findings:
    lessons: list[Lesson] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    # The keys of the pieces that need not be sent again.
    answered: list[str] = field(default_factory=list)
    dropped: int = 0


def read_answer(call: Call, answer: str) -> Findings:
    """Raises ModelError if nothing in it can be used."""
    first = call.pieces[0]
    return (_read_verdicts if first.proposal or first.lesson else _read_facts)(call, answer)


def _read_facts(call: Call, answer: str) -> Findings:
    findings = Findings(answered=[piece.key for piece in call.pieces])
    malformed = None
    for claim in listed_in(answer, "facts")[:MAX_FACTS]:
        try:
            if (value := _value_of(claim)) in call.task.scores:
                findings.lessons.append(_lesson(call, claim, call.task.scores[value]))
        except Unsupported:
            findings.dropped += 1
        except Invalid as error:
            malformed = error
    if malformed and not findings.lessons:
        raise ModelError(f"the answer has no usable fact ({malformed}).")
    return findings


def _read_verdicts(call: Call, answer: str) -> Findings:
    findings = Findings()
    listed = (each for each in listed_in(answer, "verdicts") if isinstance(each, dict))
    given = {str(each["id"]): each for each in listed if each.get("id") is not None}
    for number, piece in enumerate(call.pieces, 1):
        claim = given.get(str(number), {})
        try:
            if piece.lesson:
                better = given.get(str(claim.get("same_as")), {})
                findings.revisions.append(_revision(*piece.lesson, claim, better))
            else:
                findings.verdicts.append(_verdict(call, piece, claim))
        except Unsupported:
            findings.dropped += 1
        except Invalid:
            continue
        findings.answered.append(piece.key)
    if not findings.answered:
        raise ModelError("the answer has no usable verdict.")
    return findings


def _verdict(call: Call, piece: Piece, claim: Mapping[str, Any]) -> Verdict:
    assert piece.proposal
    value, content = _value_of(claim), None
    score = call.task.scores[value]
    if value >= _REWORDED:
        if not find_quote(claim.get("quote"), piece.quotable):
            raise Unsupported
        mined = piece.proposal.content
        content = _content(call, claim, mined.kind)
        content = replace(content, checks=quiet_checks(call.layout.snapshot, content))
        stated_in = {evidence.path for evidence in mined.evidence if evidence.start}
        if not content.scope_callers and {*(content.scope_paths or mined.scope_paths)} <= stated_in:
            score *= _NO_NEWS
    return Verdict(piece.proposal, score, content, set_aside=value < _QUEUED)


def _revision(
    pk: int, lesson: Lesson, claim: Mapping[str, Any], better: Mapping[str, Any]
) -> Revision:
    """`better` is the verdict on the lesson that this is said to repeat."""
    chance = claim.get("chance")
    if not isinstance(chance, int | float) or not 0 <= chance <= 100:
        raise Invalid("chance", "must be 0 to 100")
    # Models judge more harshly than reviewers do: of those given 60, most are approved.
    score = _SECOND_LOOK * sqrt(chance / 100) + (1 - _SECOND_LOOK) * lesson.score
    # Of two that name each other, neither goes.
    is_repeat = better and not better.get("same_as")
    return Revision(pk, _REPEAT if is_repeat else score, claim.get("checks") is not False)


def _lesson(call: Call, claim: Mapping[str, Any], score: float) -> Lesson:
    cited = _citations(call, claim)
    content = _content(call, claim, Kind.CONSTRAINT)
    evidence = tuple(found for _, found in cited)
    first, commits = cited[0][0], [found.commit for found in evidence if found.commit]
    if commits:
        checks = borne_out(call.layout.snapshot, content.checks, content.scope_paths, commits)
        content = replace(content, checks=checks)
    if call.task.source == "queue" and not content.scope_paths:
        content = replace(content, scope_paths=(first.ref,))
    if evidence[0].source == Source.DOCUMENT and not evidence[0].path:
        # Evidence has no place for a file outside the repository.
        content = replace(content, why=f"{content.why} (From {first.attributes['name']})".strip())
    said = tuple(
        piece.said._replace(typed=found.quote or "")
        if found.source == Source.CONVERSATION
        else piece.said
        for piece, found in cited
        if piece.said
    )
    lesson = Lesson(
        replace(content, evidence=evidence),
        score + min(_REPEAT_BONUS * (len(cited) - 1), _MAX_BONUS),
        call.task.source,
        excerpt=_excerpt(call, first, evidence[0]),
        said=said,
    )
    if call.task.source in INFERRED:
        return scrutinised(call.layout.snapshot, lesson, [piece for piece, _ in cited])
    return lesson


def _citations(call: Call, claim: Mapping[str, Any]) -> list[tuple[Piece, Evidence]]:
    """Each piece that really holds its quote. A model that miscounts ids is forgiven."""
    listed = claim.get("from")
    entries = listed if isinstance(listed, list) else [listed or claim]
    by_id = {str(number): piece for number, piece in enumerate(call.pieces, 1)}
    cited: dict[str, tuple[Piece, Evidence]] = {}
    for entry in (entry for entry in entries[:MAX_EVIDENCE] if isinstance(entry, Mapping)):
        named = by_id.get(str(entry.get("id")))
        for piece in (named, *call.pieces) if named else call.pieces:
            if spans := find_quote(entry.get("quote"), piece.quotable):
                cited.setdefault(piece.key, (piece, _evidence(piece, spans)))
                break
    if not cited:
        raise Unsupported
    return list(cited.values())


def _evidence(piece: Piece, spans: list[tuple[int, int]]) -> Evidence:
    """The source's own words are stored, never the model's copy of them."""
    text, evidence = piece.quotable, replace(piece.evidence, verified=True)
    if not (evidence.start or evidence.commit):
        sentence = " … ".join(text[start:end] for start, end in spans)
        return replace(evidence, quote=shorten(sentence, _MAX_SENTENCE))
    first = text.count("\n", 0, spans[0][0])
    last = min(text.count("\n", 0, spans[-1][1]), first + _MAX_QUOTED_LINES - 1)
    lines = text.split("\n")
    quote = "\n".join(lines[first : last + 1])
    if evidence.start:
        return replace(
            evidence, start=evidence.start + first, end=evidence.start + last, quote=quote
        )
    # A line of a diff means little without its commit's subject.
    return replace(evidence, quote=f"{lines[0]}\n\n{quote}" if first else quote)


def _excerpt(call: Call, piece: Piece, evidence: Evidence) -> Excerpt | None:
    code = Code(call.layout.snapshot)
    if evidence.path and evidence.start and evidence.end:
        return code.excerpt(evidence.path, evidence.start, evidence.end)
    return piece.place and code.excerpt(*piece.place, piece.place[1])


def _value_of(claim: object) -> int:
    value = str(claim.get("value")).removesuffix(".0") if isinstance(claim, Mapping) else ""
    if value not in ("1", "2", "3", "4", "5"):
        raise Invalid("value", "must be 1 to 5")
    return int(value)


def _content(call: Call, claim: Mapping[str, Any], kind: Kind) -> Content:
    """What the model says, fit to store. `kind` stands unless it names one of ours."""
    named, summary = str(claim.get("kind")).lower(), claim.get("summary")
    content = parse_content(
        {
            "kind": named if named in list(Kind) else kind,
            # Models count characters badly, and an overlong sentence can still be edited.
            "summary": shorten(summary, MAX_SUMMARY) if isinstance(summary, str) else summary,
            "why": claim.get("why"),
            "scope_paths": _real_paths(call, claim.get("paths")),
            "scope_symbols": claim.get("symbols"),
        }
    )
    words = {*re.findall(r"[\w$?!-]+", call.material), *re.findall(r"\w+", call.material)}
    symbols = tuple(s for s in content.scope_symbols if re.split(r"[.:#]", s)[-1] in words)
    callers = bool(symbols) and claim.get("callers") is True
    content = replace(content, scope_symbols=symbols, scope_callers=callers)
    # A bad end condition or check costs only itself.
    with suppress(Invalid):
        content = parse_content({"end_condition": claim.get("until") or None}, content)
    checks = claim.get("checks")
    for check in checks[:_MAX_CHECKS] if isinstance(checks, list) else ():
        with suppress(Invalid, Unsupported):
            content = _with_check(call, content, check)
    return content


def _with_check(call: Call, content: Content, check: object) -> Content:
    if not isinstance(check, dict):
        raise Unsupported
    given = {key: value for key, value in check.items() if value}
    paths = {key: _real_paths(call, given[key]) for key in ("paths", "with") if key in given}
    [parsed] = parse_content({"checks": [given | paths]}, content).checks
    # With no pattern, it would stop every change to the repository.
    if not parsed.pattern and any(
        covers(s, "-") for s in parsed.paths or content.scope_paths or "-"
    ):
        raise Unsupported
    return replace(content, checks=(*content.checks, parsed))


def _real_paths(call: Call, paths: object) -> list[str]:
    """The scopes that cover a file, or that a person named. Unsupported if none of them does."""
    listed = paths if isinstance(paths, list) else [paths]
    named = [path for path in listed if isinstance(path, str) and path.strip()]
    real = []
    for path in named:
        with suppress(Invalid):
            scope = normalise_scope(path)
            was_said = any(piece.said and scope in piece.quotable for piece in call.pieces)
            real.append(call.layout.resolve(scope) or (scope if was_said else ""))
    if named and not any(real):
        raise Unsupported
    return list(filter(None, real))


def listed_in(answer: str, key: str) -> list[Any]:
    """The list under `key` in an answer's JSON, whatever prose, fence or reasoning is around it."""
    answer = answer.rpartition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    found, position = None, 0
    for start in islice(re.finditer(r'\{\s*"', answer), _MAX_OBJECTS_TRIED):
        if start.start() < position:
            continue
        try:
            value, position = decoder.raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            # A draft that came before does not stand in for a final answer that was cut off.
            found = None if answer.startswith(f'{key}"', start.end()) else found
            continue
        if isinstance(value.get(key), list):
            found = value[key]
    if found is None:
        raise ModelError(f'the answer holds no complete JSON object with "{key}".')
    return found
