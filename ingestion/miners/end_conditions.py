"""Reads an end condition from a comment or commit message."""

import re
from collections.abc import Iterator

from contexts.end_conditions import (
    ISSUE_PATTERN,
    RUNTIMES,
    Deadline,
    EndCondition,
    IssueClosed,
    read_date,
    version_condition,
)
from contexts.values import MAX_SUMMARY, MAX_WHY

# Stands for the one dependency that the context's own words name.
UPSTREAM = "upstream"

_ENDS = (
    r"remov\w+|delet\w+|drop\w*|revert\w*|replac\w+|simplif\w+|switch|unpin|re-?enable|revisit"
    r"|clean(?:ed)? ?up|get rid|go away|can go|no longer (?:be )?(?:needed|necessary|required)"
    r"|unnecessary|obsolete|todo|fixme"
)
_TEMPORARY = re.compile(
    rf"\b(?:{_ENDS}|work(?:s|ing)?[ -]?arounds?|temporar\w+|hack|for now|keep|kept|pin\w*"
    r"|needed|skip\w*|disabled?|shim|polyfill|backport\w*)\b"
)
_ENDING = re.compile(rf"\b(?:{_ENDS})\b")
_CUE = re.compile(r"\b(until|till|once|when(?:ever)?|after|as soon as|by|on|in|with|if)\b")
_WAITS = ("until", "till", "once", "as soon as")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+(?!\d)")
_ASIDE = re.compile(r"\b(?:because|since|so that|which)\b")
_REFUSAL = re.compile(r"\b(?:never|not|don't|cannot|can't) (?:be )?(?:remov|delet|drop)|\beven\b")

_NAME = r"(?<![\w@./-])(?P<name>@?[a-z][\w./-]{0,80}?)"
_NUMBER = r"v?(?P<version>\d{1,4}(?:\.\d{1,4}){0,3})(?![\w%]|\.\d)"
_LINK = (
    r"(?:'s)?(?: (?:version|support|dependency|is|to|at|least|reaches|hits|releases|ships|has"
    r"|been|bumped|upgraded|updated|raised|becomes|gets)){0,5}"
)
_VERSIONED = re.compile(rf"{_NAME}{_LINK}(?: ?(?P<sign>>=|<=|==|[<>@]) ?| ){_NUMBER}")
_JOINED_PYTHON = re.compile(r"\b(?:python|py)(?:(\d)\.?(\d{1,2})?)\b")
_MORE_VERSIONS = re.compile(r"(?:,? (?:and|or|&) |, ?|/)(?:python )?(\d{1,4}(?:\.\d{1,4})+)")
_DROPPED = re.compile(
    r"\b(?:drop\w*|no longer|stop\w* support\w*|(?:don't|do not) (?:need to )?support|eol"
    r"|end.of.life|unsupported|support (?:\S+ ){0,3}(?:is removed|ends))\b"
)
_FLOOR = re.compile(r"\b(?:minimum|min|requir\w+|oldest|lowest|only support\w*|baseline)\b")
_ARRIVES = re.compile(r"\b(?:upgrad|updat|bump|releas|migrat|mov|switch|ship|land|out\b|available)")
# Words that stand before a number without naming a package.
_NOT_NAMES = frozenset(
    """a about after all an and are as at be before by dependency drop dropped dropping drops for
    from has have in into is it least line minimum most next of on once only or our over past phase
    release released require requires rfc pep section step support supported supporting than that
    the this to until upgrade update use using v version we when with""".split()  # noqa: SIM905
)
_DATE = re.compile(
    r"\s(?:the )?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d\b"
    r"|(?:\d\d?(?:st|nd|rd|th)? )?[a-z]{3,9}\.?,? (?:\d\d?(?:st|nd|rd|th)?,? )?\d{4})\b"
)
_ISSUE = re.compile(rf"(?<![\w./-]){ISSUE_PATTERN}")
_SETTLED = re.compile(
    r"\b(?:fix(?:ed|es)|resolved|closed|closes|merged|lands|addressed|solved|implemented|done)\b"
)


def end_condition_in(prose: str) -> str:
    """The condition in text such as "remove once we drop Python 3.8", in stored form, or ""."""
    text = " ".join(prose[:MAX_WHY].lower().replace("`", "").replace("’", "'").split())
    if not _CUE.search(text):
        return ""
    text = _JOINED_PYTHON.sub(lambda m: f"python {'.'.join(filter(None, m.groups()))}", text)
    temporary = bool(_TEMPORARY.search(text))
    for sentence in _SENTENCE_END.split(text):
        for condition in _conditions(sentence, text, temporary):
            if len(line := str(condition)) <= MAX_SUMMARY:
                return line
    return ""


def _conditions(sentence: str, text: str, temporary: bool) -> Iterator[EndCondition]:
    ends = bool(_ENDING.search(sentence))
    for cue in _CUE.finditer(sentence):
        waits = cue[1] in _WAITS
        if not (waits or ends) or (cue[1] not in ("until", "till") and _REFUSAL.search(sentence)):
            continue
        clause = _ASIDE.split(sentence[cue.end() : cue.end() + 200])[0]
        # "Removed in 2.0" and "dropped on 2020-01-01" tell of the past.
        looks_ahead = waits or cue[1] in ("when", "whenever", "after")
        if not looks_ahead and not re.search(r"\b(?:remove|delete|be removed)\b", sentence):
            continue
        if temporary and (found := _DATE.match(clause)) and (day := read_date(found[1])):
            yield Deadline(day)
        if looks_ahead or _DROPPED.search(clause):
            yield from _versions(clause, temporary and waits)
            yield from _issues(clause, text, temporary and waits)


def _versions(clause: str, waits: bool) -> Iterator[EndCondition]:
    dropped, floor = bool(_DROPPED.search(clause)), bool(_FLOOR.search(clause))
    position = 0
    while found := _VERSIONED.search(clause, position):
        position = found.end("name")
        name, version, sign = found["name"], found["version"], found["sign"]
        if name in _NOT_NAMES or found.start() > 60 or "//" in name:
            continue
        moves = dropped or floor or bool(_ARRIVES.search(clause))
        # "until attempt 3" and "when python < 3.9" describe what the code does.
        if "." not in version and name not in RUNTIMES and not moves:
            continue
        if not (moves or waits or sign in (">=", ">")) or (sign in ("<", "<=") and not dropped):
            continue
        if dropped:
            end = found.end()
            while more := _MORE_VERSIONS.match(clause, end):
                version = max(version, more[1], key=lambda v: [int(n) for n in v.split(".")])
                end = more.end()
        beyond = sign != "<" if dropped else sign == ">"
        yield version_condition(name, version, beyond, dropped or floor)


def _issues(clause: str, text: str, waits: bool) -> Iterator[EndCondition]:
    settled = _SETTLED.search(clause)
    found = list(_ISSUE.finditer(clause))[:1] if settled or waits else []
    if settled and not found:  # "Works around <link>. Remove once that is fixed."
        found = list(_ISSUE.finditer(text))
    issues = {IssueClosed(m["linked"] or m["named"] or "", int(m["number"])) for m in found}
    if len(issues) == 1:
        yield issues.pop()
