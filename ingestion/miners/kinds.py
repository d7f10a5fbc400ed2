"""Which of the five kinds a statement is."""

import re

from contexts.values import Kind
from ingestion.miners.ranking.cues import cues

_PLAN = re.compile(
    r"\A\W*(todo|fixme)\b|\bwe (plan|intend|hope) to\b|\b(will|should|to) be (removed|dropped"
    r"|replaced) (in|with|after) (the next|a future|v?\d|version)|\b(is|are) planned\b",
    re.IGNORECASE,
)
_WORKAROUND = re.compile(
    r"\bwork(s|ing|ed)?[- ]?around|\b(hack|kludge|stopgap|monkey.?patch|hotfix)|\bbugs? (in|with)\b"
    r"|\b(a|known|upstream|this) (\w+ )?(bug|regression)\b|\bbuggy\b|\btemporary (fix|solution)"
    r"|\b(remove|drop|revert|unpin)\w*\b.{0,40}\b(once|when|after) (we|upstream|https?:|#\d)"
    r"|\b(until|once)\b.{0,80}\b(fixed|released|resolved|lands)\b|回避|绕过|костыль|우회",
    re.IGNORECASE,
)
_CONVENTION = re.compile(
    r"\b(by convention|convention is|naming|style guide|pull requests?|commit messages?"
    r"|(all|every|any) new|when adding|we (always|never))\b|\A(always|prefer)\b",
    re.IGNORECASE,
)
_CHOSEN = re.compile(
    r"\b(we (chose|decided|prefer)|us(e|ing) \S+ (instead of|rather than))\b", re.I
)
_CHOICES = {"intent", "contrast", "performance"}
_LIMITS = {"spec", "sync", "platform", "outsider", "inability", "prohibition", "obligation"}


def kind_of(text: str, *, is_guideline: bool = False) -> Kind:
    """`is_guideline`: it comes from a page that tells contributors how to work."""
    if _WORKAROUND.search(text):
        return Kind.WORKAROUND
    if _PLAN.search(text):
        return Kind.PLAN
    named = cues(text)
    if _CONVENTION.search(text) or (is_guideline and not named & {"intent", "our_choice"}):
        return Kind.CONVENTION
    if _CHOSEN.search(text) or "intent" in named or len(named & _CHOICES) >= len(named & _LIMITS):
        return Kind.DECISION
    return Kind.CONSTRAINT
