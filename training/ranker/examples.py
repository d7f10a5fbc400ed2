"""Labels are references. This finds the passages that they refer to in local clones."""

import csv
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from contexts.values import fingerprint
from ingestion.git import Snapshot
from ingestion.miners.ageing import age_traits
from ingestion.miners.code import Code
from ingestion.miners.collect import file_passages
from ingestion.miners.commits import commit_passages
from ingestion.miners.ranking.passages import Message, Origin, Passage
from ingestion.miners.shortlist import scope
from ingestion.miners.survival import Survival

HERE = Path(__file__).parent
# Stands for the repository of a passage that comes from none.
WRITTEN = "written"


class Verdict(NamedTuple):
    """On a passage as it was worded and scoped."""

    # The digest of the summary that was judged.
    summary: str
    usable: bool
    news: bool


@dataclass(frozen=True)
class Example:
    repository: str
    # As the first model sees it, and with its scope and history.
    unscoped: Passage
    passage: Passage
    repeats: int
    # 0 reject, 1 marginal, 2 approve.
    label: int
    # Digests of the sentences that state its fact.
    key_sentences: frozenset[str]
    verdict: Verdict | None = None
    age: tuple[str, ...] = ()


def digest(text: str) -> str:
    return fingerprint(text)[:8]


def _rows(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def examples(clones: Path, more_labels: Path | None) -> Iterator[Example]:
    labels = [*_rows("verdicts.csv"), *_rows("labels.csv")]
    more = more_labels.read_text(encoding="utf-8").splitlines() if more_labels else []
    for repository in _rows("repositories.csv"):
        name = repository["repository"]
        with Snapshot.open(clones / name.partition("/")[2], repository["commit"]) as snapshot:
            yield from _of_repository(
                name,
                snapshot,
                [row for row in labels if row["repository"] == name],
                [row for row in map(json.loads, more) if row["repo"] == name],
            )


def _of_repository(
    name: str, snapshot: Snapshot, labels: list[dict[str, str]], more: list[dict]
) -> Iterator[Example]:
    code, commits = Code(snapshot), list(snapshot.history())
    survival = Survival(code, (change for commit in commits for change in commit.changes))
    by_place = defaultdict(list)
    repeats: Counter[str] = Counter()
    for passage in (*file_passages(code), *commit_passages(snapshot, commits)):
        by_place[passage.commit.hash[:12] if passage.commit else passage.path].append(passage)
        repeats[passage.text] += 1
    rows: dict[str, tuple[Passage, Passage, dict[str, str]]] = {}
    for row in [*labels, *(_as_reference(row, by_place) for row in more)]:
        line = int(row["line"])
        found = next((p for p in by_place[row["place"]] if p.start <= line <= p.end), None)
        if found and found.text in rows:
            rows[found.text][2].setdefault("key_sentences", row.get("key_sentences", ""))
        elif found and (scoped := scope(found, code, survival)):
            rows[found.text] = found, scoped, dict(row)
    ages = age_traits(snapshot, [found for found, _, _ in rows.values()])
    for (found, scoped, row), age in zip(rows.values(), ages, strict=True):
        keys = frozenset(row.get("key_sentences", "").split())
        verdict = None
        if "summary" in row:
            verdict = Verdict(row["summary"], row["usable"] == "1", row["news"] == "1")
        label = int(row["label"])
        yield Example(name, found, scoped, repeats[found.text], label, keys, verdict, age)


def _as_reference(row: dict, by_place: dict[str, list[Passage]]) -> dict[str, str]:
    """A label that gives `evidence` and `text`, as the reference that this folder would hold."""
    evidence = row["evidence"]
    place = evidence.get("path") or evidence["commit"][:12]
    opening = row["text"].lstrip("*- ")[:30]
    lines = (passage.start for passage in by_place[place] if opening in passage.text)
    line = evidence.get("start") or next(lines, 0)
    return {"place": place, "line": str(line), "label": str(row["label"])}


def written_examples() -> Iterator[Example]:
    """The passages of written.txt."""
    commit = Message("", 0, "", "", ())
    for section in (HERE / "written.txt").read_text(encoding="utf-8").split("\n[")[1:]:
        title, *lines = section.strip().split("\n")
        origin, label, *traits = title.rstrip("]").split()
        for line in lines:
            beside, _, text = line.rpartition(" | ")
            passage = Passage(Origin(origin), text, 1, 1, text, traits=tuple(traits))
            if passage.origin in (Origin.COMMIT, Origin.REVERT):
                passage.commit, passage.heading = commit, beside
            elif passage.origin == Origin.DOC:
                passage.heading = beside
            else:
                passage.code = beside
            yield Example(WRITTEN, passage, passage, 1, int(label), frozenset())
