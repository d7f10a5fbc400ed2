"""Score the status of decision records and the scope of rule files against labelled samples.

    python -m benchmarks.written_sources DATA

DATA holds `adr/` and `rules/`, each with an `expected.jsonl` and the files that it lists.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ingestion.git import Snapshot
from ingestion.miners.code import Code
from ingestion.miners.written import mine_written
from ingestion.miners.written.records import read_records
from proposals.candidate import Candidate
from tests.gitrepo import GitRepo

Check = tuple[str, bool, str]


def mined(folder: Path) -> Iterator[tuple[dict, str, list[Candidate]]]:
    """Each row with its text and its candidates, mined in a repository with its own kin."""
    by_repo = defaultdict(list)
    for line in (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        by_repo[row["repo"]].append(row | {"path": row.get("place_at", row["path"])})
    for rows in by_repo.values():
        with tempfile.TemporaryDirectory() as scratch:
            GitRepo(scratch).commit({r["path"]: (folder / r["file"]).read_bytes() for r in rows})
            with Snapshot.open(scratch) as snapshot:
                found = mine_written(Code(snapshot))
                for row in rows:
                    own = [c for c in found if row["path"] in {e.path for e in c.content.evidence}]
                    yield row, snapshot.text(row["path"]), own


def loosely(text: str) -> str:
    return re.sub(r"[\s`*]", "", text).casefold()


def check_adrs(folder: Path) -> Iterator[Check]:
    for row, text, found in mined(folder):
        record, name = read_records(row["path"], text)[0], row["file"]
        status = row["status"] in (record.standing, "ambiguous")
        yield "ADR status", status, f"{name}: {record.standing}"
        yield "ADR title", loosely(record.title) == loosely(row["title"]), f"{name}: {record.title}"
        proposed = [candidate.content for candidate in found if not candidate.obsolete]
        if row["status"] not in ("ambiguous", "rejected"):
            in_force = row["status"] in ("accepted", None)
            yield "ADR proposed only if in force", bool(proposed) == in_force, name
        for content in proposed:
            phrase = loosely(row["decision_phrase"])
            yield "ADR decision in the summary", phrase in loosely(content.summary), name
            yield (
                "ADR decision in the summary or why",
                phrase in loosely(content.summary + content.why),
                name,
            )


def check_rules(folder: Path) -> Iterator[Check]:
    for row, text, found in mined(folder):
        # Our scopes are anchored at the root, so a client's `*.go` is our `**/*.go`.
        expected = {glob if "/" in glob else f"**/{glob}" for glob in row["globs"]}
        expected = expected or ({f"{row['base_dir']}/"} if row["base_dir"] else set())
        scopes = {frozenset(candidate.content.scope_paths) for candidate in found}
        only_imports = all(word.lstrip("@") in row["imports"] for word in text.split())
        right = scopes == (set() if only_imports else {frozenset(expected)})
        yield "Rule file scope", right, f"{row['file']}: {[sorted(scope) for scope in scopes]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    results = defaultdict(list)
    for measure, passed, detail in (*check_adrs(data / "adr"), *check_rules(data / "rules")):
        results[measure].append(passed)
        if not passed:
            print(f"missed ({measure}) {detail}")
    for measure, passes in results.items():
        print(f"{measure}: {sum(passes)} of {len(passes)} ({sum(passes) / len(passes):.0%})")


if __name__ == "__main__":
    main()
