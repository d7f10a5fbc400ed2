"""The ways to state a passage, one for each of its sentences, and the choice among them."""

import math
import re
from dataclasses import dataclass

from contexts.values import MAX_SUMMARY
from ingestion.miners.prose import OPENERS, word_count
from ingestion.miners.ranking.cues import REASONS, STRONG, cues, phrases, tokens
from ingestion.miners.ranking.model import Features, Model, log_odds
from ingestion.miners.ranking.passages import Passage
from ingestion.miners.ranking.substance import gives_grounds
from ingestion.miners.wording.clauses import claim_and_reason, fit
from ingestion.miners.wording.key_sentence import sentence_features, sentences_of
from ingestion.miners.wording.pointers import (
    BARE_CLAIM,
    CONCLUDES,
    EARLY_PRONOUN,
    FULL_CLAIM,
    HOLDS_POINTER,
    JUST_A_POINTER,
    OPENS_WITH_POINTER,
    SHORT_CLAIM,
    is_flawed,
    leans_on_the_last,
    stands,
)
from ingestion.miners.wording.subjects import label, resolved
from ingestion.miners.wording.tidy import bare, bare_subject, capitalized, without_marker

_EXPLAINS = REASONS | {"inability", "workaround", "hazard"}
_BECAUSE = re.compile(r"^(?:because(?! of)|since|as) ", re.IGNORECASE)
_FAULT_DISCOUNT = 0.7
_CHORE = re.compile(
    r"(?:fix|add|document|move|update|remove|drop|improve|refactor|rename|simplify|clean|tweak"
    r"|introduce|implement|support|include)(?:e?[sd])?\b",
    re.IGNORECASE,
)
# In a commit's body an imperative may be a rule, but "Added" or "Adds" is a changelog line.
_REPORT = re.compile(rf"(?=\w+(?:ed|s) ){_CHORE.pattern}", re.IGNORECASE)
_BRANCH = re.compile(r"If (?:we|no|there)\b")
_FIRST_CJK = "\u3000"
_MAX_WHY = 700
_THIS_IS_BECAUSE = re.compile(r"^(?:this is|that's) (?:\w+ )?(?:because(?! of)|since) ", re.I)


@dataclass(frozen=True, slots=True)
class Statement:
    summary: str
    why: str
    # For the model that says whether the summary can be kept as it is.
    features: Features
    # The chance that its sentence is the one that states the fact.
    key_chance: float
    # Below 1 for faults that a blind judge minds more than the training labels do.
    discount: float


def best_statement(options: list[Statement], wording: Model) -> Statement | None:
    return max(
        options,
        key=lambda statement: (
            statement.key_chance * statement.discount**2 * wording.chance(statement.features)
        ),
        default=None,
    )


def statements(passage: Passage, key_sentence: Model) -> list[Statement]:
    found = sentences_of(passage)
    chances = map(key_sentence.chance, sentence_features(passage, found))
    stated = (_statement(passage, found, index, chance) for index, chance in enumerate(chances))
    return [statement for statement in stated if statement]


def _statement(passage: Passage, found: list[str], index: int, chance: float) -> Statement | None:
    is_subject = index == 0 and passage.commit is not None
    sentence = bare_subject(found[index]) if is_subject else bare(found[index])
    sentence = resolved(sentence, passage, is_first=index == 0)
    if word_count(sentence) < 3:
        return None
    before, after = found[bool(passage.commit) : index], found[index + 1 :]
    marks = {"commit_subject": is_subject, "later": bool(before), "commit": bool(passage.commit)}
    if joined := _with_the_last(sentence, found[index], before, passage):
        sentence, before, after = joined[0], before[:-1], [joined[1], *after]
    # A few opening words without a cue are a title, not a reason.
    if before and word_count(before[0]) < 6 and not cues(before[0]):
        before = before[1:]
    room = MAX_SUMMARY - len(label(sentence, passage))
    sentence, reason = _parted(sentence, [*before, *after], room)
    sentence, overflow = fit(sentence, MAX_SUMMARY - len(label(sentence, passage)))
    sentence = capitalized(sentence)
    why = _why([_BECAUSE.sub("", reason), overflow, *before, *after])
    marks |= {
        "joined": bool(joined),
        "parted": bool(reason),
        "shortened": bool(overflow),
        "cut": sentence.endswith("…"),
        "no_why": not why,
        "reasoned": bool(reason or cues(f"{sentence} {why}") & REASONS),
    }
    prefix = label(sentence, passage)
    summary = prefix + sentence if len(prefix + sentence) <= MAX_SUMMARY else sentence
    tells_no_rule = _tells_no_rule(sentence, found[index], passage, is_first=index == 0)
    faults = is_flawed(sentence, is_joined=bool(joined)) + tells_no_rule
    features = _features(sentence, passage, marks, chance)
    return Statement(summary, why, features, chance, _FAULT_DISCOUNT**faults)


def _tells_no_rule(summary: str, written: str, passage: Passage, *, is_first: bool) -> bool:
    """It reports a chore, narrates a branch, or describes a definition."""
    if passage.commit:
        return bool((_CHORE if is_first else _REPORT).match(summary))
    if _BRANCH.match(summary) and not gives_grounds(passage):
        return True
    describes = is_first and not {"above_definition", "in_definition"}.isdisjoint(passage.traits)
    return describes and not cues(written) & STRONG


def _parted(sentence: str, others: list[str], room: int) -> tuple[str, str]:
    """The claim and its reason, or the whole sentence if the claim would be too thin alone."""
    claim, reason = claim_and_reason(sentence)
    claim = bare(claim)
    if JUST_A_POINTER.match(reason):
        return claim, ""
    if len(sentence) > room:
        needed = SHORT_CLAIM
    elif sentence.startswith(reason) or any(cues(other) & _EXPLAINS for other in others):
        # What follows "so" tends to lean on what came before; or the why is already provided for.
        needed = FULL_CLAIM
    else:
        needed = SHORT_CLAIM if any(others) else BARE_CLAIM
    return (claim, reason) if reason and stands(claim, needed) else (sentence, "")


def _with_the_last(
    sentence: str, written: str, before: list[str], passage: Passage
) -> tuple[str, str] | None:
    """A sentence joined to the one that it leans on, and its reason if that did not fit."""
    concludes = bool(CONCLUDES.match(written))
    if not before or not leans_on_the_last(sentence, concludes=concludes):
        return None
    lead = resolved(bare(before[-1]), passage, is_first=len(before) == 1)
    for second, rest in ((sentence, ""), claim_and_reason(sentence)):
        joined = _joined(lead, second, concludes=concludes)
        fits = len(label(joined, passage) + joined) <= MAX_SUMMARY
        if fits and word_count(lead) > 3 and word_count(second) > 4:
            return joined, rest
    return None


def _joined(lead: str, sentence: str, *, concludes: bool) -> str:
    """Only a word known to be no name can lose its capital."""
    first = sentence.partition(" ")[0]
    if lead.endswith("?"):
        return f"{lead} {sentence}"
    if first in OPENERS:
        sentence = sentence[0].lower() + sentence[1:]
    elif first.istitle():
        return f"{lead}. {sentence}"
    return f"{lead}{', so' if concludes else ';'} {sentence}"


def _why(parts: list[str]) -> str:
    kept = [without_marker(part).strip() for part in parts]
    kept = [_THIS_IS_BECAUSE.sub("", part) for part in kept]
    # Links go last, so that the reason is read first.
    kept = [part for part in kept if any(map(str.isalpha, part))]
    kept = sorted(kept, key=lambda part: "://" in part and word_count(part) < 4)
    why = ""
    for part in kept:
        if why and len(why) + len(part) > _MAX_WHY:
            break
        ends = part[-1] in ".!?。！？" or "://" in part.rpartition(" ")[2] or part[-1] >= _FIRST_CJK
        why += f" {capitalized(part if ends else part.rstrip(':,;') + '.')}"
    return why.strip()


def _features(sentence: str, passage: Passage, marks: dict[str, bool], chance: float) -> Features:
    words = tokens(sentence)
    values: dict[str, float] = {
        **marks,
        f"from:{passage.origin}": 1,
        "key_odds": log_odds(chance),
        "length": math.log(min(word_count(sentence), 24) / 14),
        "tiny": word_count(sentence) < 6,
        "opens_with_pointer": bool(OPENS_WITH_POINTER.match(sentence)),
        "holds_pointer": bool(HOLDS_POINTER.search(sentence)),
        "early_pronoun": bool(EARLY_PRONOUN.match(sentence)),
        "pronouns": sum(word in ("it", "them", "they", "one", "that") for word in words) / 2,
        "definite": words[:6].count("the") / 2,
        "has_place": bool(passage.symbols),
        "names_code": "CODE" in words,
        "has_link": "URL" in words or "ISSUE" in words,
        "unbalanced": sentence.count("(") != sentence.count(")") or sentence.count("`") % 2,
        "symbols": min(3, len(re.findall(r"[{}=<>|\\#]", re.sub("`[^`]*`", "", sentence)))) / 3,
    }
    values |= dict.fromkeys(passage.traits, 0.5)
    values |= {f"cue:{cue}": 0.7 for cue in cues(sentence)}
    values |= {f"opens:{word}": 0.7 for word in words[:1]}
    values |= {f"ends:{word}": 0.7 for word in words[-1:]}
    return Features(values, phrases(words))
