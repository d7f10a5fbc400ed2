"""Replay real history: approve the best proposals at an old commit, then scan forward in steps.

python -m benchmarks.freshness CLONE@COMMIT... [--rechecks FILE] [--misses]
"""

import argparse
import json
import os
import random
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.freshness_truth import Text, git, is_gone, new_places, subject_of
from benchmarks.harness import print_table, scratch


class Replay:
    def __init__(self, clone: Path, start: str, folder: Path, options: argparse.Namespace) -> None:
        from contexts.accounts import operator_actor
        from ingestion.repositories.connect import connect_repository

        self.name, self.options = clone.name, options
        self.start = git(clone, "rev-parse", start).strip()
        later = git(clone, "rev-list", "--first-parent", "--reverse", f"{self.start}..HEAD").split()
        if len(later) < options.commits:
            raise SystemExit(f"{clone} has only {len(later)} commits after {start}")
        self.stops = later[options.commits - 1 :: -options.step][::-1]
        self.copy = folder / f"{self.name}-{self.start[:7]}"
        git(folder, "clone", "--quiet", "--shared", "--no-checkout", str(clone), str(self.copy))
        git(self.copy, "remote", "remove", "origin")
        git(self.copy, "branch", "replay", self.start)
        self.actor = operator_actor(None, None)
        self.repository = connect_repository(self.actor, str(self.copy), branch="replay").repository
        self.rechecks: dict[int, dict[str, Any]] = {}
        self.states: list[list[Any]] = []

    def run(self) -> Counter[str]:
        from contexts.serialization import context_json
        from proposals.review import approve_proposal

        self.scan(self.start)
        best = self.repository.proposals.open().filter(action="add").order_by("-score", "pk")
        contexts = [approve_proposal(self.actor, p.pk) for p in best[: self.options.top]]
        start = Text(self.copy, self.start)
        subjects = {c.pk: subject_of(context_json(c), start, self.copy) for c in contexts}
        for stop in self.stops:
            self.scan(stop)
        end = Text(self.copy, self.stops[-1])
        counts = Counter(approved=len(contexts), rechecks=len(self.rechecks))
        for context in contexts:
            context.refresh_from_db()
            subject = subjects[context.pk]
            if places := new_places(subject, end):
                served = any(self.is_served(context, place, end) for place in places)
                moved = not set(places) & set(subject.paths)
                counts.update(survive=1, served=served, moved=moved, followed=moved and served)
                self.report(served, f"not served for {places}", context)
            if is_gone(subject, end):
                flagged = context.freshness in ("changed", "gone")
                counts.update(gone=1, flagged=flagged)
                self.report(flagged, "not flagged", context)
        self.states = [[c.summary, c.freshness, c.scope_paths, c.scope_symbols] for c in contexts]
        return counts

    def scan(self, commit: str) -> None:
        from ingestion.scanning.scanner import scan_now

        git(self.copy, "update-ref", "refs/heads/replay", commit)
        if errors := scan_now(self.repository).errors:
            raise SystemExit(errors[0])
        # Each as a reviewer would first have seen it.
        for recheck in self.repository.proposals.open().filter(action="recheck"):
            fields = ("summary", "why", "scope_paths", "scope_symbols", "note", "diff")
            seen = {"repo": self.name, "commit": commit} | {f: getattr(recheck, f) for f in fields}
            self.rechecks.setdefault(recheck.pk, seen)

    def is_served(self, context: Any, path: str, end: Text) -> bool:
        """For that file, and under a symbol that its files still have."""
        from contexts.retrieval import Query, find_matches

        matches = find_matches(self.actor, self.repository, Query(paths=[path]))
        names = [symbol.rpartition(".")[2] for symbol in context.scope_symbols]
        files = [file for file in (path, *context.scope_paths) if file in end.files]
        named = not names or any(end.has_word(name, file) for name in names for file in files)
        return named and context.pk in {match.context.pk for match in matches}

    def report(self, right: bool, problem: str, context: Any) -> None:
        if self.options.misses and not right:
            scope = context.scope_paths + context.scope_symbols
            print(
                f"{self.name} {context.pk} {problem}: {context.freshness} {scope} {context.summary}"
            )
            for revision in context.revisions.filter(number__gt=1).order_by("number"):
                print(f"    {revision.note}")


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "none"


def write_lines(file: Path, rows: list[Any]) -> None:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("starts", nargs="+", metavar="CLONE@COMMIT")
    parser.add_argument("--top", type=int, default=200, help="proposals to approve")
    parser.add_argument("--commits", type=int, default=500, help="on the first-parent line")
    parser.add_argument("--step", type=int, default=25, help="commits between scans")
    parser.add_argument("--rechecks", type=Path, help="write a sample of re-checks here, to judge")
    parser.add_argument("--sample", type=int, default=50, help="the size of that sample")
    parser.add_argument("--seed", type=int, default=1, help="for that sample")
    parser.add_argument("--misses", action="store_true", help="print each context that was missed")
    parser.add_argument("--states", type=Path, help="write what became of each context here")
    options = parser.parse_args()
    with scratch() as installation:
        os.environ.clear()
        os.environ.update(installation.env)
        from memory_site.startup import start

        start()
        from contexts.accounts import ensure_first_organization

        ensure_first_organization()
        results, rechecks, states = {}, [], []
        for named in options.starts:
            clone, _, commit = named.rpartition("@")
            replay = Replay(Path(clone).resolve(), commit, installation.folder, options)
            results[f"{replay.name} from {replay.start[:7]}"] = replay.run()
            rechecks += replay.rechecks.values()
            states += replay.states
    results["All"] = sum(results.values(), Counter())
    print_table(
        [
            "Repository",
            "Approved",
            "Survive, served",
            "Of those, moved",
            "Gone, flagged",
            "Re-checks",
        ],
        (
            [
                *(name, c["approved"], share(c["served"], c["survive"])),
                *(share(c["followed"], c["moved"]), share(c["flagged"], c["gone"]), c["rechecks"]),
            ]
            for name, c in results.items()
        ),
    )
    if options.rechecks:
        sample = random.Random(options.seed).sample(rechecks, min(options.sample, len(rechecks)))
        write_lines(options.rechecks, sample)
    if options.states:
        write_lines(options.states, states)


if __name__ == "__main__":
    main()
