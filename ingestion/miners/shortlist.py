"""From every passage to the few hundred that deserve a closer look."""

from collections import defaultdict
from collections.abc import Iterable

from contexts.values import MAX_EVIDENCE, fingerprint
from ingestion.miners.code import Code
from ingestion.miners.ranking.features import text_features
from ingestion.miners.ranking.model import model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.scopes import speaks_of_other_code, widened
from ingestion.miners.survival import Survival

_MIN_CHANCE = 0.06
_MAX_FROM_FILES = 900
# Each costs a few reads of old files.
_MAX_FROM_COMMITS = 250


def shortlist(code: Code, passages: Iterable[Passage], survival: Survival) -> list[list[Passage]]:
    """The most promising passages, scoped. Those with the same text are listed together."""
    screen = model("screen")
    best_of_block: dict[str, tuple[float, Passage]] = {}
    for passage in passages:
        if passage.origin in (Origin.TRAILER, Origin.REVERT):
            chance = 1 + screen.chance(text_features(passage))
        elif passage.commit and not survival.touches_code(passage.commit):
            continue
        else:
            chance = screen.chance(text_features(passage))
        if chance > best_of_block.get(passage.block, (_MIN_CHANCE,))[0]:
            best_of_block[passage.block] = chance, passage
    same_text: dict[str, list[Passage]] = defaultdict(list)
    for _, passage in sorted(best_of_block.values(), key=lambda pair: -pair[0]):
        same_text[fingerprint(passage.text)].append(passage)
    groups = [sorted(group, key=lambda p: bool(p.commit)) for group in same_text.values()]
    chosen = [group for group in groups if not group[0].commit][:_MAX_FROM_FILES]
    chosen += [group for group in groups if group[0].commit][:_MAX_FROM_COMMITS]
    code.look_for(f"{p.text} {p.heading}" for p, *_ in chosen if speaks_of_other_code(p))
    scoped = (
        [found for p in group[:MAX_EVIDENCE] if (found := scope(p, code, survival))]
        for group in chosen
    )
    return [group for group in scoped if group]


def scope(passage: Passage, code: Code, survival: Survival) -> Passage | None:
    """None if the code that it speaks of has gone."""
    return survival.trace(passage) if passage.commit else widened(passage, code)
