"""What the models see of a passage."""

import math
import re

from ingestion.miners.ranking.cues import REASONS, STRONG, cues, cues_among, phrases, tokens
from ingestion.miners.ranking.cues import words as word_set
from ingestion.miners.ranking.model import Features
from ingestion.miners.ranking.passages import Origin, Passage

FAMILY = {
    Origin.COMMENT: "code",
    Origin.CONFIG: "code",
    Origin.DOCSTRING: "api",
    Origin.DOC: "doc",
    Origin.COMMIT: "log",
    Origin.REVERT: "log",
    Origin.TRAILER: "log",
}
_TERSE_WORDS = 22
_RULES = {"prohibition", "obligation", "our_choice", "contrast", "intent", "inability", "outsider"}
_ORDERS = {"always", "never", "avoid", "prefer", "use", "do", "don't", "keep", "all", "every", "no"}
_ENGLISH = word_set("the to is of and for this we it be with not are on if")
_CODE_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]+[A-Z]*\b|[A-Z]{2,})")
_CODE_SHAPES = {
    name: re.compile(pattern)
    for name, pattern in {
        "branch": r"^(\} )?(if|elif|else|unless|case|when|match|switch)\b",
        "guard": r"^(\} )?(try|except|catch|rescue|begin|finally|defer)\b",
        "exit": r"^(return|continue|break|pass|raise|throw)\b",
        "import": r"^(import|from|require|use|using|#\s*include)\b",
        "conditional_build": r"^#\s*(if|\[cfg)|platform|GOOS|version_info|os\.name",
        "number": r"[=:] *-?\d[\d_. *]*\w{0,2}[,;]?$",
        "timing": r"(?i)sleep|timeout|retr(y|ies)|delay|lock|mutex",
        "pin": r"[=<~]=? ?[\"']?v?\d+\.\d|^[\"']?[\w.-]+(<=?|==|~=|!=)\d",
        "assertion": r"^(debug_)?(assert|expect)",
        "nothing": r"^[})\]]*[;,]?$|^end$",
    }.items()
}


def text_features(passage: Passage) -> Features:
    """What is cheap to know of every passage: its words and its place."""
    words = tokens(passage.text)
    found = phrases(words)
    named = cues_among(found, passage.text)
    family = FAMILY[passage.origin]
    strength = math.log1p(len(named & STRONG))
    length = math.log(min(max(len(words), len(passage.text) / 8, 4), 90) / 25)
    values = {
        f"from:{passage.origin}": 1.0,
        "strength": strength,
        f"{family}:strength": strength,
        "length": length,
        f"{family}:length": length,
        "short": max(0.0, -length - 0.5),
        "long": max(0.0, length - 0.7),
        "code_share": 3 * words.count("CODE") / (len(words) + 1),
    }
    if named & REASONS:
        values["reason"] = values[f"{family}:reason"] = 1
    if len(words) < _TERSE_WORDS:
        # A rule with its reason needs few words, which length alone would hold against it.
        values["terse:strength"] = strength
        values["terse:reasoned_rule"] = bool(named & REASONS and named & _RULES)
    if found.isdisjoint(_ENGLISH) and (len(words) > 6 or not passage.text.isascii()):
        # Only the cues know other languages.
        values |= {"foreign": 1, "foreign:strength": strength, "foreign:length": length}
        values["foreign:reason"] = bool(named & REASONS)
    if passage.origin == Origin.DOC:
        values["doc:rule"] = is_rule = states_rule(words, named)
        values["doc:rule_of_guide"] = is_rule and "in_guide" in passage.traits
    if passage.text.endswith(":"):
        values["leads_on"] = 1
    for cue in named:
        values[f"cue:{cue}"] = 1
        values[f"{family}:cue:{cue}"] = 0.5
    for trait in passage.traits:
        values[trait] = 1
        values[f"{family}:{trait}"] = 0.5
    return Features(values, found)


def states_rule(words: tuple[str, ...], named: frozenset[str]) -> bool:
    """Whether these tokens and cues tell the reader what to do."""
    is_order = not _ORDERS.isdisjoint(words[:1]) or "should" in words
    return is_order or bool(named & {"prohibition", "obligation", "contrast"})


def proper_names(text: str) -> float:
    """Names of browsers, vendors and libraries suggest a limit set by someone else."""
    return math.log1p(len(set(_PROPER_NAME.findall(text))))


def context_features(passage: Passage, repeats: int) -> Features:
    """Adds the code beside a passage, its heading, and what history says of it."""
    features = text_features(passage)
    values = features.values
    family = FAMILY[passage.origin]
    values["proper_names"] = proper_names(passage.text)
    values["repeats"] = math.log(min(repeats, 6))
    if passage.commit:
        values["survival"] = passage.survival - 0.7
        values["in_symbol"] = bool(passage.symbols)
        values["one_path"] = len(passage.paths) == 1
    elif passage.origin == Origin.DOC:
        values["doc:names_code"] = bool(passage.paths)
    else:
        for shape, pattern in _CODE_SHAPES.items():
            if pattern.search(passage.code, 0, 200):
                values[f"code:{shape}"] = 1
        nearby = {word.lower() for word in _CODE_WORD.findall(passage.code[:200])}
        # A comment that repeats its code's words narrates it.
        values["narrates"] = len(nearby & features.phrases) / (len(nearby) + 1)
    heading = tokens(passage.heading)
    for cue in cues(passage.heading):
        values[f"{family}:heading:{cue}"] = 0.5
    features.phrases |= {f"{family}>{word}" for word in heading}
    return features
