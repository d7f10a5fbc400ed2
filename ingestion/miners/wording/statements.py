"""Choosing the sentence that states a passage's fact. It is quoted whole, never reworded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from contexts.content import shorten
from contexts.values import MAX_SUMMARY
from ingestion.miners.line_breaks import doubtful_joins, is_code, is_unfinished
from ingestion.miners.prose import word_count
from ingestion.miners.ranking.cues import REASONS, STRONG, cues, tokens
from ingestion.miners.ranking.features import states_rule
from ingestion.miners.ranking.model import Model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.scopes import binds_others, tells_callers
from ingestion.miners.wording.key_sentence import sentence_features, sentences_of
from ingestion.miners.wording.labels import code_pointed_at, label
from ingestion.miners.wording.tidy import bare, bare_subject, capitalized, without_marker

_MAX_WHY = 700
_MIN_WORDS = 4
_MIN_CLAUSE_WORDS = 7
# How much less a sentence is wanted for each of its flaws.
_FLAW_DISCOUNT = 0.25
_POINTS = re.compile(
    r"(?:[^\s`]+ ){0,4}?(?:this|these|those|they|them|their|"
    r"its?(?!(?:'s| is| was) (?!used)\w+ (?:to|that)\b))\b",
    re.IGNORECASE,
)
# One line of code cannot be "these".
_POINTS_AT_SEVERAL = re.compile(r"(?:\S+ ){0,4}?th[eo]se\b", re.IGNORECASE)
# It opens with its verb: "Must run first", "Needed for Safari", "Sent by the hook".
_NO_SUBJECT = re.compile(
    r"(?:must|should|needs|has to|needed|required|used)\b"
    r"|(?:[a-z]+[^e]ed|sent|kept) (?:by|on|in|to|for|as|so|here|because|when)\b",
    re.IGNORECASE,
)
# "Prevents overflow" and "Clients reconnect" look alike; naming the code harms neither.
_MAY_LACK_SUBJECT = re.compile(r"[A-Z][a-z]+[^isu]s (?!(?:are|have|can|must|do|will|of)\b)")
_CONTINUES = re.compile(
    r"(?:that|otherwise|so|but|and|or|also|then|instead(?! of)|however|therefore|thus|hence|which"
    r"|else|if (?:so|not)|for (?:example|instance)|e\.g|i\.e|in (?:that|particular|other)|such|both"
    r"|as (?:such|a result)|similarly|additionally|same|because(?!.*,)|(?:\S+ ){0,4}the (?:above"
    r"|former|latter|other|problem|issue|fix)|.*\b(?:th(?:at|is) (?:issue|case|way)|doing so)"
    r"|\w+ that \w+ (?:in|for|to|instead))\b",
    re.IGNORECASE,
)
_OF_DEFINITION = re.compile(r"(?:This|It) (?:must|should|function|method|class)\b")
_REFERS_ON = re.compile(
    r"\b(?:the following|as follows|below|above|like (?:so|this)|originally|previously)\b"
    r"|\?(?: |$)",
    re.IGNORECASE,
)
_CODE_MARKS = re.compile(r"[{}=<>|*#]|\.\.\.|: ")
_ASIDES = re.compile(r" \((?!not |but |unless |except |only )(?:[^()]|\([^()]*\))*\)")
_PROTECTED = re.compile(r"`[^`]*`|\((?:[^()]|\([^()]*\))*\)?|\"[^\"]*\"")
# What follows one of these explains what came before, and cannot take it back.
_EXPLANATION = re.compile(
    r"(?:[;:]| [-—–]+)\s(?!but\b|unless\b|except\b|however\b|only\b|not\b|.* [-—–]+ )"
    r"|, (?=(?:because|since|so|as|which|otherwise) )|(?<!\bis)(?<!\bnot)(?<!\bfor) (?=because )"
)
_STORY = frozenset({"author", "past", "change"})
_DASH = re.compile(r" [-—–]+ ")
_CONDITION = re.compile(r"(?:if|when|since|because|while|although|even|as|unless|to)\b[^,]*$", re.I)


@dataclass(frozen=True, slots=True)
class Statement:
    summary: str
    why: str
    # The summary without its label.
    sentence: str
    # The chance that its sentence is the one that states the fact.
    key_chance: float
    # What keeps it from standing alone, and how it was put together.
    flaws: tuple[str, ...]
    traits: tuple[str, ...]


def best_statement(passage: Passage, key_sentence: Model) -> Statement | None:
    best = max(statements(passage, key_sentence), key=_preference, default=None)
    return _with_reason(best, passage) if best and "commit_subject" in best.traits else best


def _with_reason(subject: Statement, passage: Passage) -> Statement:
    """A subject says what was done. A sentence of the body follows it, if one says why."""
    if cues(subject.sentence) & REASONS:
        return subject
    _, *body = sentences_of(passage)
    for index, written in enumerate(body):
        reason = capitalized(bare(written))
        summary, named = f"{subject.summary}. {reason}", cues(reason)
        # Only straight after the subject is "this" the commit.
        is_first = index == 0 and "later_paragraph" not in passage.traits
        if (
            named & (STRONG if is_first else REASONS)
            and not named & _STORY
            and (is_first or not _refers_back(reason))
            and len(summary) <= MAX_SUMMARY
            and word_count(reason) >= _MIN_CLAUSE_WORDS
            and _is_prose(reason)
            and not (written.endswith(":") or is_code(reason) or is_unfinished(reason))
            and not (_REFERS_ON.search(reason) or _may_run_on(reason, passage))
        ):
            return replace(subject, summary=summary, why=why_of(body[:index] + body[index + 1 :]))
    return subject


def _preference(statement: Statement) -> float:
    """A commit's subject is written to stand alone, and the sentences of its body are not."""
    traits = statement.traits
    flaws = len(statement.flaws) + ("describes" in traits) - ("commit_subject" in traits) / 2
    return statement.key_chance * _FLAW_DISCOUNT**flaws


def statements(passage: Passage, key_sentence: Model) -> Iterator[Statement]:
    """Each sentence as the summary: alone and, if it refers back, after those before it."""
    found = sentences_of(passage)
    body = 1 if passage.commit else 0
    for index, features in enumerate(sentence_features(passage, found)):
        chance = key_sentence.chance(features)
        for first in range(index, max(index - 3, min(body, index) - 1), -1):
            if statement := _statement(passage, found, first, index + 1, chance):
                yield statement
            if not _refers_back(bare(found[first])):
                break


def _statement(
    passage: Passage, found: list[str], first: int, end: int, chance: float
) -> Statement | None:
    is_subject = first == 0 and passage.commit is not None
    chosen = [bare_subject(found[0])] if is_subject else [bare(s) for s in found[first:end]]
    text = ". ".join(map(capitalized, chosen)).replace("?. ", "? ")
    if word_count(text) < _MIN_WORDS or any(is_code(s) or is_unfinished(s) for s in chosen):
        return None
    is_lead_in = found[end - 1].endswith(":")
    if is_lead_in and passage.origin == Origin.DOC:
        return None
    refers_back = _refers_back(text)
    is_definition = not {"above_definition", "in_definition", "file_header"}.isdisjoint(
        passage.traits
    )
    # At the start of a comment, or after a definition's description, "this" is the code.
    is_opening = first == 0 or (first == 1 and is_definition and bool(_OF_DEFINITION.match(text)))
    is_on_code = is_opening and not passage.commit and passage.origin != Origin.DOC
    points_at_code = is_on_code and _needs_subject(text)
    may_lack_subject = is_on_code and bool(_MAY_LACK_SUBJECT.match(text))
    wants_code = points_at_code or may_lack_subject
    prefix = label(text, passage, with_code=wants_code and not is_definition)
    if len(prefix + text) > MAX_SUMMARY and not points_at_code:
        prefix = label(text, passage)
    if len(prefix + text) > MAX_SUMMARY and passage.origin != Origin.DOC:
        prefix = prefix if len(text) > MAX_SUMMARY or points_at_code else ""
    head = whole_clause(text, MAX_SUMMARY - len(prefix))
    if head is None or (head != text and len(chosen) > 1) or not _is_prose(head):
        return None
    shows_code = bool((code := code_pointed_at(passage)) and code in prefix)
    is_resolved = points_at_code and (
        bool(prefix) if is_definition else shows_code and not _POINTS_AT_SEVERAL.match(text)
    )
    said = cues(head)
    flaws = {
        "refers_back": refers_back and not (is_resolved or is_subject),
        "refers_on": bool(_REFERS_ON.search(head)) or is_lead_in,
        "no_main_clause": bool(_CONDITION.match(head)) and word_count(head) < 12,
        "tells_story": bool(said & (_STORY if passage.commit else {"author"})),
        "may_run_on": not is_subject and _may_run_on(head, passage),
        "no_subject": may_lack_subject and not (passage.symbols or is_definition or shows_code),
        "leaves_out_point": not passage.commit and _leaves_out_point(head, passage),
    }
    traits = {
        "commit_subject": is_subject,
        "describes": is_definition and _only_describes(head, passage, is_first=first == 0),
        "later_sentence": first > bool(passage.commit),
        "two_sentences": len(chosen) > 1,
        "shortened": head != text,
        "points_at_code": is_resolved,
    }
    # A sentence that was shortened stands whole in the why.
    others = found[bool(passage.commit) : first] + found[first if head != text else end :]
    return Statement(prefix + head, why_of(others), head, chance, _held(flaws), _held(traits))


def _only_describes(sentence: str, passage: Passage, *, is_first: bool) -> bool:
    """It says what a definition is, and leaves the rule to another sentence."""
    if "reaches_callers" in passage.traits:
        return not tells_callers(sentence, passage)
    return is_first and not cues(sentence) & STRONG


def _leaves_out_point(sentence: str, passage: Passage) -> bool:
    """It gives no rule, limit or reason, while the rest of its passage does."""
    if "binds_others" in passage.traits and "reaches_named" in passage.traits:
        return not binds_others(sentence)
    said = cues(sentence)
    # A platform's name alone makes no point.
    if said & STRONG - {"platform"} or states_rule(tokens(sentence), said):
        return False
    is_for_callers = "reaches_callers" in passage.traits and tells_callers(sentence, passage)
    return not is_for_callers and bool(cues(passage.text) & STRONG - said)


def _may_run_on(sentence: str, passage: Passage) -> bool:
    return any(join in sentence for join in doubtful_joins(passage.quote))


def _needs_subject(sentence: str) -> bool:
    return bool(_POINTS.match(sentence) or _NO_SUBJECT.match(sentence))


def _refers_back(sentence: str) -> bool:
    return _needs_subject(sentence) or bool(_CONTINUES.match(sentence))


def _is_prose(text: str) -> bool:
    is_balanced = text.count("(") <= text.count(")") and not text.count("`") % 2
    return is_balanced and len(_CODE_MARKS.findall(_PROTECTED.sub("", text))) < 4


def _held(marks: dict[str, bool]) -> tuple[str, ...]:
    return tuple(name for name, holds in marks.items() if holds)


def whole_clause(sentence: str, limit: int) -> str | None:
    """The sentence if it fits; else without its brackets or its explanation; else None."""
    if len(sentence) > limit:
        sentence = _ASIDES.sub("", sentence)
    if len(sentence) <= limit:
        return sentence
    masked = _PROTECTED.sub(lambda found: "_" * len(found[0]), sentence)
    heads = (sentence[: joint.start()].rstrip(",") for joint in _EXPLANATION.finditer(masked))
    whole = [
        head
        for head in heads
        if len(head) <= limit and word_count(head) >= _MIN_CLAUSE_WORDS
        if not (_CONDITION.match(head) or is_unfinished(head) or _DASH.search(head))
    ]
    return whole[-1] if whole else None


def why_of(sentences: list[str]) -> str:
    """Whole sentences in their order, without code or what only introduces code."""
    why = ""
    for number, written in enumerate(sentences, 1):
        sentence = capitalized(without_marker(written).strip())
        is_dangling = sentence.endswith(":") and number == len(sentences)
        if is_code(sentence) or is_dangling or not any(map(str.isalpha, sentence)):
            continue
        if why and len(why) + len(sentence) > _MAX_WHY:
            break
        is_open = sentence[-1].isascii() and (sentence[-1].isalnum() or sentence[-1] in "`)")
        why += f" {sentence}{'.' * (is_open and '://' not in sentence.rpartition(' ')[2])}"
    return shorten(why.strip(), 2 * _MAX_WHY)
