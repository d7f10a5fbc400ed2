"""Measure redaction's two errors: secrets that it misses, and harmless text that it touches.

python -m benchmarks.redaction CLONE... [--shapes FILE] [--show]

A row is a commit message, a comment or a paragraph of Markdown. Each line of FILE is a JSON object
with a `text` and the `secret` in it.
"""

import argparse
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import print_table
from contexts.redaction import REDACTED, redact
from ingestion.git import Snapshot
from ingestion.syntax import outline

# A secret counts as caught if no run of this many of its characters is left.
RUN = 8


def rows_of(clone: Path) -> Iterator[str]:
    with Snapshot.open(clone) as snapshot:
        yield from (commit.message for commit in snapshot.history(changes=False))
        for path, text in snapshot.read_texts(snapshot.files):
            if path.endswith((".md", ".mdx", ".rst")):
                yield from re.split(r"\n\s*\n", text)
            elif len(text) < 200_000:
                yield from (comment.text for comment in outline(path, text).comments)


def is_caught(text: str, secret: str) -> bool:
    left, starts = redact(text), range(max(len(secret) - RUN, 0) + 1)
    return not any(secret[start : start + RUN] in left for start in starts)


def first_change(row: str) -> str:
    start = redact(row).index(REDACTED)
    return repr(row[max(start - 50, 0) : start + 50])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("clones", nargs="*", type=Path)
    parser.add_argument("--shapes", type=Path)
    parser.add_argument("--show", action="store_true", help="print each miss and touched row")
    options = parser.parse_args()
    if options.shapes:
        shapes = list(map(json.loads, options.shapes.read_text("utf-8").splitlines()))
        missed = [shape for shape in shapes if not is_caught(shape["text"], shape["secret"])]
        print(f"Caught {len(shapes) - len(missed)} of {len(shapes)} secrets.")
        print(*(repr(shape["text"]) for shape in missed if options.show), sep="\n")
    table = []
    for clone in options.clones:
        rows = list(dict.fromkeys(filter(str.strip, rows_of(clone))))
        started = time.process_time()
        touched = [row for row in rows if redact(row) != row]
        speed = sum(map(len, rows)) / 2**20 / (time.process_time() - started)
        table.append((clone.name, len(rows), len(touched), round(speed, 1)))
        print(*(first_change(row) for row in touched if options.show), sep="\n")
    print_table(("Repository", "Rows", "Touched", "MB a CPU second"), table)


if __name__ == "__main__":
    main()
