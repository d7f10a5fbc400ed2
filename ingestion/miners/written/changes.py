"""Rules whose words stayed while their headings, scope or files changed."""

from collections.abc import Iterator
from typing import NamedTuple

from contexts.values import fingerprint
from ingestion.git import Snapshot
from ingestion.miners.code import Code
from ingestion.miners.written.rules import (
    StatedRule,
    joint_scope,
    overlapping_fingerprints,
    stated_rules,
)


class RuleChange(NamedTuple):
    # Those under which it may have been approved.
    fingerprints: set[str]
    # What it stands under now, if that has changed; else None.
    introductions: list[str] | None
    summaries: set[str]
    # Its scope now, if that has changed; else None.
    scope: tuple[str, ...] | None
    # The files that state it now, if there are more or fewer of them. A move is no change.
    files: list[str]


def changed_rules(older: Snapshot, newer: Snapshot) -> Iterator[RuleChange]:
    before = stated_rules(Code(older))
    for digest, now in stated_rules(Code(newer)).items():
        if not (then := before.get(digest)):
            continue
        is_moved = _introductions(then).keys() != _introductions(now).keys()
        scope = joint_scope(now) if {*joint_scope(then)} != {*joint_scope(now)} else None
        files = _files(now) if len(_files(then)) != len(_files(now)) else []
        if is_moved or scope is not None or files:
            digests = {d for place in then for d in overlapping_fingerprints(place.rule)}
            digests |= {fingerprint(f"{p.rule.introduction} {p.rule.passage}") for p in then}
            introductions = sorted(_introductions(now).values()) if is_moved else None
            summaries = {place.rule.summary for place in now}
            yield RuleChange(digests, introductions, summaries, scope, files)


def _files(places: list[StatedRule]) -> list[str]:
    return sorted({place.evidence.path or "" for place in places})


def _introductions(places: list[StatedRule]) -> dict[str, str]:
    """By their fingerprints, so that a change of case or punctuation is none."""
    return {fingerprint(place.rule.introduction): place.rule.introduction for place in places}
