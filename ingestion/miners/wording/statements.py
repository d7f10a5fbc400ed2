"""Choosing the sentence that states a passage's fact. It is quoted whole, never reworded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from contexts.values import MAX_SUMMARY
from ingestion.miners.line_breaks import doubtful_joins, is_code, is_unfinished
from ingestion.miners.prose import word_count
from ingestion.miners.ranking.cues import REASONS, STRONG, cues, tokens
from ingestion.miners.ranking.features import states_rule
from ingestion.miners.ranking.model import Model
from ingestion.miners.ranking.passages import Origin, Passage, held
from ingestion.miners.scopes import binds_others, tells_callers
from ingestion.miners.wording import fitting, pointers
from ingestion.miners.wording.key_sentence import sentence_features, sentences_of
from ingestion.miners.wording.labels import code_pointed_at, labels
from ingestion.miners.wording.tidy import bare, bare_subject, capitalized

_MIN_WORDS = 4
# How much less a sentence is wanted for each of its flaws.
_FLAW_DISCOUNT = 0.25
_CAUSES = frozenset({"because", "consequence", "so", "inability", "platform", "outsider"})
_STORY = frozenset({"author", "past", "change"})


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
    if best and "commit_subject" in best.traits:
        return _with_reason(best, passage)
    is_among_code = not {"in_body", "top_level"}.isdisjoint(passage.traits)
    return _with_opening(best, passage) if best and is_among_code else best


def _with_opening(reason: Statement, passage: Passage) -> Statement:
    """Among code, a comment's first sentence tends to say what the second speaks of."""
    found = sentences_of(passage)
    if len(found) < 2 or reason.sentence != capitalized(bare(found[1])):
        return reason
    both = _statement(passage, found, 0, 2, reason.key_chance)
    return both if both and not both.flaws else reason


def _with_reason(subject: Statement, passage: Passage) -> Statement:
    """A subject says what was done. The body's first sentence follows it, if that says why."""
    _, *body = sentences_of(passage)
    if not body or cues(subject.sentence) & REASONS or "later_paragraph" in passage.traits:
        return subject
    reason = capitalized(bare(body[0]))
    summary, named = f"{subject.summary}. {reason}", cues(reason)
    if (
        named & _CAUSES
        and not (named & _STORY or subject.sentence[1:] in reason)
        and len(summary) <= MAX_SUMMARY
        and word_count(reason) >= fitting.MIN_CLAUSE_WORDS
        and fitting.is_prose(reason)
        and not (fitting.CONDITION.match(reason) or pointers.REFERS_ON.search(reason))
        and not (reason[0].islower() or body[0].endswith(":") or is_unfinished(reason))
        and not (is_code(reason) or _may_run_on(reason, passage))
    ):
        return replace(subject, summary=summary, why=fitting.why_of(body[1:]))
    return subject


def _preference(statement: Statement) -> float:
    """A commit's subject is written to stand alone, and the sentences of its body are not."""
    flaws = len(statement.flaws) - ("commit_subject" in statement.traits) / 2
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
            if not pointers.refers_back(bare(found[first])):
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
    is_definition = bool({"above_definition", "in_definition", "file_header"} & {*passage.traits})
    # At the start of a comment, or after a definition's description, "this" is the code.
    goes_on = first == 1 and is_definition and bool(pointers.OF_DEFINITION.match(text))
    is_comment = not passage.commit and passage.origin != Origin.DOC
    is_on_code = is_comment and (first == 0 or goes_on)
    points_at_code = is_on_code and pointers.needs_subject(text)
    may_lack_subject = is_on_code and bool(pointers.MAY_LACK_SUBJECT.match(text))
    # Neither a file's name nor an outer definition's says what such a comment speaks of.
    is_placeless = not passage.symbols or passage.origin == Origin.DOCSTRING or " this " in text
    is_on_line = is_comment and is_placeless and "stands_apart" not in passage.traits
    wants_code = points_at_code or may_lack_subject or is_on_line
    named = labels(text, passage, with_code=wants_code and not is_definition)
    prefix = next((name for name in named if len(name + text) <= MAX_SUMMARY), named[-1])
    head = fitting.whole_clause(text, MAX_SUMMARY - len(prefix))
    is_unnamed = head is None and len(text) <= MAX_SUMMARY and passage.origin != Origin.DOC
    if is_unnamed:
        prefix, head = "", text
    if head is None or (head != text and len(chosen) > 1) or not fitting.is_prose(head):
        return None
    shows_code = bool((code := code_pointed_at(passage)) and code in prefix)
    is_that_line = shows_code and not pointers.POINTS_AT_SEVERAL.match(text)
    is_resolved = points_at_code and (bool(prefix) if is_definition else is_that_line)
    said = cues(head)
    flaws = {
        "refers_back": pointers.refers_back(text) and not (is_resolved or is_subject),
        "refers_on": bool(pointers.REFERS_ON.search(head)) or is_lead_in,
        "no_main_clause": bool(fitting.CONDITION.match(head)) and word_count(head) < 12,
        "tells_story": bool(said & (_STORY if passage.commit else {"author"})),
        "may_run_on": not is_subject and _may_run_on(head, passage),
        "no_subject": (may_lack_subject and not (passage.symbols or is_definition or shows_code))
        or (bool(pointers.PARTICIPLE.match(text)) and "above_value" not in passage.traits),
        "unnamed": is_unnamed,
        "half_of_list": "list_item" in passage.traits and _leans_on_list(found[first], passage),
        "leaves_out_point": not passage.commit and _leaves_out_point(head, passage),
        "describes": is_definition and len(found) > 1 and _only_describes(head, passage, first),
    }
    traits = {
        "commit_subject": is_subject,
        "later_sentence": first > bool(passage.commit),
        "two_sentences": len(chosen) > 1,
        "shortened": head != text,
        "points_at_code": is_resolved,
    }
    # A sentence that was shortened stands whole in the why.
    others = found[bool(passage.commit) : first] + found[first if head != text else end :]
    return Statement(prefix + head, fitting.why_of(others), head, chance, held(flaws), held(traits))


def _leans_on_list(sentence: str, passage: Passage) -> bool:
    """An item of a doc's list stands alone only as a rule, its own or its lead-in's."""
    if passage.origin != Origin.DOC or "prohibition" in cues(passage.heading):
        return False
    is_sentence = sentence[0].isupper() or sentence[0] == "`" or not sentence.isascii()
    said = cues(sentence)
    return not (is_sentence and (states_rule(tokens(sentence), said) or said & REASONS))


def _only_describes(sentence: str, passage: Passage, position: int) -> bool:
    """It says what a definition is, and leaves the rule to another sentence."""
    if "reaches_callers" in passage.traits:
        return not tells_callers(sentence, passage)
    return position == 0 and not cues(sentence) & STRONG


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
