"""A worded passage's score: the chance that it is approved, weighted by whether it is news."""

import math
import re

from ingestion.miners.prose import sentences, word_count
from ingestion.miners.ranking.cues import REASONS, STRONG, cues, tokens, words
from ingestion.miners.ranking.features import FAMILY, proper_names, states_rule
from ingestion.miners.ranking.model import Features, log_odds, model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.statements import Statement
from proposals.spread import QUEUE_FLOOR

# What a fact is worth to an agent that would have seen it anyway, and to one that would not.
_WORTH_IF_SEEN = 0.7
_WORTH_IF_NEWS = 1.2
# A summary that may not stand alone waits in the backlog, however good its fact.
_MAX_IF_FLAWED = QUEUE_FLOOR - 0.01
_WORTH_IF_REWORDED = 0.8
# A summary that was cut, or that leans on its line of code, is more often rewritten.
_LEANING = frozenset({"shortened", "points_at_code"})
_IF_LEANING = 0.88
# "To avoid errors" is not among them: a bare purpose mostly restates the code.
_GROUNDS = frozenset({"because", "consequence", "so", "sync", "outsider"})
_LIMITS = frozenset({"inability", "hazard", "platform", "workaround", "outsider", "spec"})
_RULES = frozenset({"prohibition", "obligation", "contrast"})
_TELLING = REASONS | _RULES | {"inability"}
_FIX_TAG = re.compile(r"\W*(?:bug|hot)?fix(?:e[sd])?(?:\([^)]*\))?!?[:\]]", re.IGNORECASE)
# "Do not reorder: the migration depends on it", "Must run first, or sessions leak".
_SECOND_CLAUSE = re.compile(r"\w \w+(?::|;|, or| [-–—]) \w+ \w")
_CHORE = re.compile(
    r"(?:fix|add|document|move|update|remove|drop|improve|refactor|rename|simplify|clean|tweak"
    r"|introduce|implement|support|include|replace|extract|switch|upgrade|wire|expose|map|make"
    r"|integrate|migrate|convert|create|define|centralize|cover|show)(?:e?[sd])?\b",
    re.IGNORECASE,
)
_NO_FIX = re.compile(r"feat|refactor|chore|test|perf|style")
# What one source alone teaches is trusted less than what all do.
_OWN_SHARE = 0.7
_THIN_WORDS = 12
_FULL_WORDS = 24
_REACH = ("reaches_named", "reaches_callers", "reaches_sort", "adds_comment")
_PLACE = words(
    """old dated large_change subject_only in_guide in_contributor_doc in_changelog in_migration
    in_stylesheet in_ci"""
)


def score(passage: Passage, statement: Statement, worth: float) -> float:
    features = approval_features(passage, statement, worth)
    approval = model("approval").chance(features)
    if not _LEANING.isdisjoint(statement.traits):
        approval *= _IF_LEANING
    news = model("news").chance(news_features(passage))
    # A commit that only says what was done tells little that its code does not, and an attempt
    # of years ago has mostly been overtaken.
    is_bare = passage.origin == Origin.COMMIT and not cues(statement.summary) & _TELLING
    if is_bare or (passage.origin == Origin.REVERT and "old" in passage.traits):
        news /= 4
    weighted = approval * (_WORTH_IF_SEEN + (_WORTH_IF_NEWS - _WORTH_IF_SEEN) * news)
    is_flawed = statement.flaws or _may_be_symptom(passage, statement, features)
    # Whoever opens the backlog is ready to reword, so there a file's fact counts however it reads.
    in_backlog = 0 if passage.commit else min(_WORTH_IF_REWORDED * worth, _MAX_IF_FLAWED)
    return max(in_backlog, min(weighted, _MAX_IF_FLAWED if is_flawed else 1.0))


def _may_be_symptom(passage: Passage, statement: Statement, features: Features) -> bool:
    """Without its tag, "fix: crash on an empty cart" tells of a bug as if it were still there.

    A subject is safe if it opens with a word that training saw open many, which are verbs.
    """
    is_fix = "commit_subject" in statement.traits and _FIX_TAG.match(passage.heading)
    return bool(is_fix and features.phrases.isdisjoint(model("approval").phrases))


def approval_features(passage: Passage, statement: Statement, worth: float) -> Features:
    """`worth` is the chance that the fact is worth keeping, however it is worded."""
    named, said = cues(passage.text), cues(statement.sentence)
    words_said = tokens(statement.sentence)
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
        "summary:names_code": "CODE" in words_said,
        "summary:chore": bool(passage.commit and _CHORE.match(statement.sentence)),
        "summary:flawed": bool(statement.flaws),
        "no_why": not statement.why and not said & REASONS,
    }
    values |= {f"summary:{trait}": 1 for trait in statement.traits}
    values |= {trait: 1 for trait in (*_REACH, *_PLACE) if trait in passage.traits}
    if passage.origin == Origin.DOC and {"in_guide", "in_contributor_doc"} & {*passage.traits}:
        values["guide:rule"] = is_rule = states_rule(words_said, said)
        values["guide:rule_on_code"] = is_rule and "CODE" in words_said
        values["guide:ban"] = "prohibition" in said
    # A commit, a doc and a comment go wrong in different ways.
    source = "code" if family == "api" else family
    own = values | dict.fromkeys([*passage.traits, *(f"said:{cue}" for cue in said)], 1)
    values |= {f"{source}:{name}": _OWN_SHARE * value for name, value in own.items()}
    if passage.commit:
        values |= _commit_values(passage, statement, named)
    # "Never", "Ensure" and "Ignore" open a rule; "Add" and "Fixed" open a piece of news.
    return Features(values, {f"{source}^{word}" for word in words_said[:1]})


def _commit_values(
    passage: Passage, statement: Statement, named: frozenset[str]
) -> dict[str, float]:
    told, words_said = sentences(passage.text), tokens(statement.sentence)
    return {
        "log:chores": sum(bool(_CHORE.match(line)) for line in told) / max(len(told), 1),
        "log:tells_limit": bool(named & _LIMITS),
        "log:proper_names": proper_names(passage.text),
        "log:why_length": math.log1p(word_count(statement.why) / 10),
        "log:typed_as_no_fix": bool(_NO_FIX.match(passage.heading)),
        "log:inflected": "".join(words_said[:1]).endswith(("ed", "ing", "s")),
        "log:several_topics": "and" in words_said or ";" in words_said,
        "log:paths": len(passage.paths) / 2,
        "log:with_reason": not statement.summary.endswith(statement.sentence),
    }


def news_features(passage: Passage) -> Features:
    """Whether it is delivered somewhere that its own words are not."""
    reach = [trait for trait in _REACH if trait in passage.traits]
    return Features(dict.fromkeys([f"from:{FAMILY[passage.origin]}", *reach], 1))
