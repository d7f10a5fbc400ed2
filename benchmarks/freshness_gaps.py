"""CPU time of a rescan with 1,000 contexts, by the number of commits since the last scan.

python -m benchmarks.freshness_gaps CLONE [--gaps 1 25 499] [--beside OTHER_TEAMLORE]
"""

import argparse
import json
import shutil
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.freshness_speed import comments_of, commits_to_code, timed
from benchmarks.freshness_truth import git
from benchmarks.harness import TEAMLORE, environment, print_table, run, scratch

CONTEXTS = 1000


class Installation:
    """Has scanned `gap` commits before the latest change to source files."""

    def __init__(self, program: Sequence[object], clone: Path, gap: int, folder: Path) -> None:
        self.program, self.checkout = program, folder / "checkout"
        self.home, self.saved = folder / "home", folder / "saved"
        [last] = commits_to_code(clone, 1)
        git(clone, "clone", "--quiet", ".", str(self.checkout))
        git(self.checkout, "checkout", "--quiet", "-B", "replay", f"{last}~{gap}")
        self.run("connect", ".", "--branch", "replay", "--name", "benchmark/replay")
        comments = enumerate(islice(cycle(comments_of(self.checkout)), CONTEXTS))
        rows = (row | {"kind": "constraint", "summary": f"Rule {n}"} for n, row in comments)
        file = folder / "rows.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        self.run("import_contexts", file, "--approve", "--repo", "benchmark/replay")
        self.run("scan")
        shutil.copytree(self.home, self.saved)
        git(self.checkout, "reset", "--quiet", "--hard", last)

    def run(self, *arguments: object) -> None:
        env = environment(TEAMLORE_HOME=str(self.home), TEAMLORE_BACKGROUND_SCANS="0")
        run([*self.program, *arguments], env, self.checkout)

    def rescan(self) -> float:
        shutil.rmtree(self.home)
        shutil.copytree(self.saved, self.home)
        return timed(partial(self.run, "scan"))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--gaps", type=int, nargs="+", default=[1, 25, 499])
    parser.add_argument("--beside", type=lambda path: Path(path).absolute())
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    programs = [TEAMLORE, *([[options.beside]] if options.beside else [])]

    def measure(gap: int) -> list[object]:
        with scratch() as work:
            installations = [
                Installation(program, options.clone, gap, work.folder / str(number))
                for number, program in enumerate(programs)
            ]
            runs = [[each.rescan() for each in installations] for _ in range(options.runs)]
        return [gap, *map(median, zip(*runs, strict=True))]

    header = ["Commits", "CPU, s", "The other"][: 1 + len(programs)]
    print_table(header, map(measure, options.gaps))


if __name__ == "__main__":
    main()
