"""A worded passage's score: the chance that it is approved, weighted by whether it is news."""

import math
import re

from ingestion.miners.prose import sentences, word_count
from ingestion.miners.ranking.cues import REASONS, STRONG, cues, tokens, words
from ingestion.miners.ranking.features import FAMILY, states_rule
from ingestion.miners.ranking.model import Features, log_odds, model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.statements import Statement
from proposals.spread import QUEUE_FLOOR

# What a fact is worth to an agent that would have seen it anyway, and to one that would not.
_WORTH_IF_SEEN = 0.75
_WORTH_IF_NEWS = 1.2
# A summary that may not stand alone waits in the backlog, however good its fact.
_MAX_IF_FLAWED = QUEUE_FLOOR - 0.01
# "To avoid errors" is not among them: a bare purpose mostly restates the code.
_GROUNDS = frozenset({"because", "consequence", "so", "sync", "outsider"})
_LIMITS = frozenset({"inability", "hazard", "platform", "workaround", "outsider", "spec"})
_RULES = frozenset({"prohibition", "obligation", "contrast"})
# "Do not reorder: the migration depends on it", "Must run first, or sessions leak".
_SECOND_CLAUSE = re.compile(r"\w \w+(?::|;|, or| [-–—]) \w+ \w")
_CHORE = re.compile(
    r"(?:fix|add|document|move|update|remove|drop|improve|refactor|rename|simplify|clean|tweak"
    r"|introduce|implement|support|include|replace|extract|switch|upgrade|wire|expose|map|make"
    r"|integrate|migrate|convert|create|define|centralize|cover|show)(?:e?[sd])?\b",
    re.IGNORECASE,
)
_THIN_WORDS = 12
_FULL_WORDS = 24
_REACH = ("reaches_named", "reaches_callers", "reaches_sort", "adds_comment")
_PLACE = words(
    """old dated large_change subject_only in_guide in_contributor_doc in_changelog in_migration
    in_stylesheet in_ci"""
)


def score(passage: Passage, statement: Statement, worth: float) -> float:
    approval = model("approval").chance(approval_features(passage, statement, worth))
    news = model("news").chance(news_features(passage))
    # A commit that only says what was done tells little that its code does not.
    is_bare = passage.origin == Origin.COMMIT and not cues(statement.summary) & STRONG
    if_news = 1.0 if is_bare else _WORTH_IF_NEWS
    weighted = approval * (_WORTH_IF_SEEN + (if_news - _WORTH_IF_SEEN) * news)
    return min(weighted, _MAX_IF_FLAWED if statement.flaws else 1.0)


def approval_features(passage: Passage, statement: Statement, worth: float) -> Features:
    """`worth` is the chance that the fact is worth keeping, however it is worded."""
    named, said = cues(passage.text), cues(statement.sentence)
    has_grounds = bool(named & _GROUNDS or (named & _RULES and _SECOND_CLAUSE.search(passage.text)))
    length, family = word_count(passage.text), FAMILY[passage.origin]
    values: dict[str, float] = {
        f"from:{passage.origin}": 1,
        "worth": log_odds(worth),
        "key_odds": log_odds(statement.key_chance) / 2,
        "grounds": has_grounds,
        "thin": length < _THIN_WORDS and not has_grounds,
        "full": length >= _FULL_WORDS and (has_grounds or family == "code"),
        "summary:length": math.log(min(word_count(statement.sentence), 24) / 14),
        "summary:reason": bool(said & REASONS),
        "summary:cue": bool(said & STRONG),
        "summary:names_code": "CODE" in tokens(statement.sentence),
        "summary:chore": bool(passage.commit and _CHORE.match(statement.sentence)),
        "summary:flawed": bool(statement.flaws),
        "no_why": not statement.why and not said & REASONS,
    }
    values |= {
        f"summary:{cue}": 1 for cue in said & {"author", "doubt", "past", "change", "reader"}
    }
    if passage.origin == Origin.DOC and {"in_guide", "in_contributor_doc"} & {*passage.traits}:
        words_said = tokens(statement.sentence)
        values["guide:rule"] = is_rule = states_rule(words_said, said)
        values["guide:rule_on_code"] = is_rule and "CODE" in words_said
        values["guide:ban"] = "prohibition" in said
    if passage.commit:
        told = sentences(passage.text)
        values["log:chores"] = sum(bool(_CHORE.match(line)) for line in told) / max(len(told), 1)
        values["log:tells_limit"] = bool(named & _LIMITS)
        values["log:grounds"] = has_grounds
    values |= {f"summary:{trait}": 1 for trait in statement.traits}
    values |= {trait: 1 for trait in (*_REACH, *_PLACE) if trait in passage.traits}
    return Features(values)


def news_features(passage: Passage) -> Features:
    """Whether it is delivered somewhere that its own words are not."""
    reach = [trait for trait in _REACH if trait in passage.traits]
    return Features(dict.fromkeys([f"from:{FAMILY[passage.origin]}", *reach], 1))
