"""What a miner hands to the queue."""

from dataclasses import dataclass

from contexts.values import Content


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The code around the first evidence, stored so that review pages never run git."""

    path: str
    start: int
    text: str


@dataclass(frozen=True, slots=True)
class Candidate:
    content: Content
    # One `contexts.values.fingerprint` for each source passage: its identity across scans.
    fingerprints: tuple[str, ...]
    # The chance that a reviewer approves it.
    score: float
    excerpt: Excerpt | None = None
    # The rule file or ADR folder that it came from. A group is approved in one step, outside
    # the cap, because someone already wrote it on purpose.
    group: str = ""
    # Why it no longer holds, where its source says so, as a superseded ADR does. It is not
    # proposed; if it was approved earlier, its retirement is.
    obsolete: str = ""
    # The fingerprints of passages that hold this one or lie within it. If a reviewer has decided
    # on one of those, it is not proposed anew.
    overlaps: tuple[str, ...] = ()
