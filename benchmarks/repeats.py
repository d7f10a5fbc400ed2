"""Measure how often a reworded rule is joined, and how often another rule is joined by mistake.

python -m benchmarks.repeats

Each row of repeats.tsv has a rule, a rewording of it, and another rule in much the same words. A
model wrote them. The thresholds were set on the odd rows.
"""

import csv
import tempfile
from functools import cache
from pathlib import Path

from benchmarks.harness import print_table
from contexts.embedding.files import DEFAULT_MODEL, runnable_folder
from contexts.embedding.model import Model
from proposals.statements import say_the_same


def main() -> None:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    with tempfile.TemporaryDirectory() as store:
        embed = cache(Model(DEFAULT_MODEL, runnable_folder(DEFAULT_MODEL, Path(store))).embed)
    ways = {
        "Words and meaning": lambda one, other: float(embed(one) @ embed(other)),
        "Words alone": lambda one, other: 0,
    }
    table = [
        (
            f"{way}, {half} rows",
            len(chosen),
            sum(say_the_same(rule, reworded, closeness) for rule, reworded, _ in chosen),
            sum(say_the_same(rule, another, closeness) for rule, _, another in chosen),
        )
        for way, closeness in ways.items()
        for half, chosen in (("odd", rows[::2]), ("even", rows[1::2]))
    ]
    print_table(("", "Rules", "Rewordings joined", "Other rules joined"), table)


if __name__ == "__main__":
    main()
