"""What an agent is told about the rules that its user states."""

from contexts.access import Actor
from contexts.models import Repository
from proposals.mentions import own_sentences

PROPOSE_RULES = (
    "When the user states a lasting rule, call propose_context before your turn ends: say where "
    "it applies, quote only the sentence that states it, invent no reason, give a temporary one "
    "an end condition, and tell them that you did."
)
_OWN_WORDS = "The user's own words from earlier conversations (not reviewed by the team):"


def own_words(actor: Actor, repository: Repository, room: int) -> str:
    """For the briefing's personal part: the newest of their sentences that fit in `room`."""
    sentences, lines = own_sentences(actor, repository), [_OWN_WORDS]
    room -= len(f"{_OWN_WORDS}\n(999 more await review.)")
    for sentence in sentences:
        if (size := len(f"\n> {sentence}")) <= room:
            lines.append(f"> {sentence}")
            room -= size
    if left_out := len(sentences) + 1 - len(lines):
        lines.append(f"({left_out} more await review.)")
    return "\n".join(lines) if sentences else ""
