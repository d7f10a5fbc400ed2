"""Which sentence of a passage states its fact."""

import math

from ingestion.miners.prose import sentences, word_count
from ingestion.miners.ranking.cues import REASONS, STRONG, cues, phrases, tokens
from ingestion.miners.ranking.model import Features
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.tidy import bare, bare_subject, plain

_MAX_SENTENCES = 10


def sentences_of(passage: Passage) -> list[str]:
    """For a commit, the subject comes first."""
    found = sentences(plain(passage.text))[:_MAX_SENTENCES]
    if passage.commit and "subject_only" not in passage.traits:
        return [passage.heading, *found]
    return found


def sentence_features(passage: Passage, found: list[str]) -> list[Features]:
    family = "log" if passage.commit else "api" if passage.origin == Origin.DOCSTRING else "prose"
    is_description = bool({"above_definition", "in_definition"} & {*passage.traits})
    named = [cues(sentence) for sentence in found]
    strengths = [len(these & STRONG) for these in named]
    described = []
    for index, sentence in enumerate(found):
        is_subject = index == 0 and passage.commit is not None
        words = tokens(bare_subject(sentence) if is_subject else sentence)
        size = word_count(bare(sentence))
        values = {
            f"{family}:position:{min(index, 3)}": 1.0,
            f"{family}:last": index == len(found) - 1,
            "choices": math.log(len(found)),
            "length": math.log(min(size, 30) / 15),
            "tiny": size < 5,
            "huge": size > 40,
            "leads_on": sentence.endswith(":"),
            "earlier_reason": any(earlier & REASONS for earlier in named[:index]),
            "weaker": min(max(strengths) - strengths[index], 3) / 2,
            "no_cue_unlike_others": not strengths[index] and any(strengths),
            "describes": index == 0 and not strengths[0] and len(found) > 1 and is_description,
        }
        values |= {f"cue:{cue}": 1 for cue in named[index]}
        if is_subject:
            values |= {f"subject:{cue}": 1 for cue in named[index]}
            values |= {f"subject:{trait}": 0.5 for trait in passage.traits}
        values |= {f"opens:{word}": 0.7 for word in words[:1]}
        values |= {f"opens:{' '.join(words[:2])}": 0.5}
        for following in found[index + 1 : index + 2]:
            values |= {f"next:{word}": 0.7 for word in tokens(following)[:1]}
            values |= {f"next_cue:{cue}": 0.5 for cue in named[index + 1]}
        described.append(Features(values, phrases(words)))
    return described
