"""How well the index of uses tells the files that use a symbol from those that only have its name.

`sample` draws definitions from a clone by the parser that mining uses, and for each some other
files that have its name as a word. `score` takes such rows with `uses` filled in, approves a
context for each symbol, and asks `get_context` about each file. `cost` times the scan's step.
"""

import json
import os
import random
import re
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import environment, print_table, read_lines, run, scratch
from ingestion.git import Snapshot
from ingestion.miners.files import is_teams_own, is_test_material
from ingestion.syntax import outline
from ingestion.uses.languages import language_of

LABELS = Path(__file__).parent / "uses_labels.jsonl"
_SYMBOLS_OF_EACH_KIND, _FILES_A_SYMBOL = 16, 4


def sample(clone: Path, language: str, seed: int = 0) -> Iterator[dict[str, Any]]:
    snapshot, chance = Snapshot.open(clone), random.Random(seed)
    sources = (p for p in snapshot.files if language_of(p) == language and is_teams_own(p))
    texts = dict(snapshot.read_texts(sources))
    words = {path: set(re.findall(r"\w+", text)) for path, text in texts.items()}
    definitions = [
        (path, symbol.name)
        for path, text in texts.items()
        if not is_test_material(path)
        for symbol in outline(path, text).symbols
        if symbol.end > symbol.start and not re.search(r"__$|\.constructor$", symbol.name)
    ]
    chance.shuffle(definitions)
    left = {True: _SYMBOLS_OF_EACH_KIND, False: _SYMBOLS_OF_EACH_KIND}
    for home, symbol in definitions:
        name, is_member = symbol.rpartition(".")[2], "." in symbol
        others = [path for path in texts if name in words[path] and path != home]
        if others and left[is_member]:
            left[is_member] -= 1
            row = {"repo": clone.name, "commit": snapshot.commit, "symbol": symbol, "home": home}
            for path in chance.sample(others, min(len(others), _FILES_A_SYMBOL)):
                yield row | {"path": path}


def served(clone: Path, rows: list[dict[str, Any]]) -> list[bool]:
    symbols = sorted({(row["symbol"], row["home"]) for row in rows})
    with scratch(TEAMLORE_EMBEDDING_MODEL="off") as installation:
        checkout = installation.folder / clone.name
        run(["git", "clone", "-q", "--shared", "--no-checkout", clone, checkout], environment())
        # A clone may lack its large files.
        patterns = ("/*", "!*.png", "!*.gz")
        run(["git", "sparse-checkout", "set", "--no-cone", *patterns], environment(), checkout)
        run(["git", "reset", "-q", "--hard", rows[0]["commit"]], environment(), checkout)
        run(["git", "remote", "remove", "origin"], environment(), checkout)
        installation.run("connect", checkout)
        contexts = (
            {"kind": "constraint", "summary": f"Rule for {symbol} in {home}", "scope_callers": True}
            | {"scope_paths": [home], "scope_symbols": [symbol]}
            for symbol, home in symbols
        )
        installation.approve(contexts, "--repo", checkout)
        with installation.server(checkout) as server:
            answers = [server.call("get_context", {"paths": [row["path"]]}) for row in rows]
    pairs = zip(rows, answers, strict=True)
    return [f"Rule for {row['symbol']} in {row['home']}" in answer for row, answer in pairs]


def score(clones: Path, labels: Path) -> None:
    results: dict[str, list[tuple[bool, bool]]] = {}
    rows = read_lines(labels)
    for repo in dict.fromkeys(row["repo"] for row in rows):
        own = [row for row in rows if row["repo"] == repo]
        results[repo] = []
        for row, got in zip(own, served(clones / repo, own), strict=True):
            results[repo].append((row["uses"], got))
            if got != row["uses"]:
                print("wrongly served" if got else "missed", row["symbol"], row["path"])
    results["All"] = [pair for pairs in results.values() for pair in pairs]

    def measures(pairs: list[tuple[bool, bool]]) -> list[object]:
        users, got = (sum(column) for column in zip(*pairs, strict=True))
        right = pairs.count((True, True))
        return [len(pairs), *(f"{right} of {n} ({right / n:.0%})" for n in (users, got))]

    header = ["Repository", "Files with the name", "Users that get it", "Served that use it"]
    print_table(header, ([name, *measures(pairs)] for name, pairs in results.items()))


def cost(clone: Path) -> list[object]:
    """In this process, so that one step's processor time can be told from the others'."""
    from contexts.accounts import operator_actor
    from ingestion.repositories.connect import connect_repository
    from ingestion.scanning.scanner import scan_now

    def processor_time() -> float:
        return sum(os.times()[:4])

    stages: dict[str, float] = {}
    repository = connect_repository(operator_actor(None, None), str(clone)).repository
    scan_now(repository, watch=lambda stage, *_: stages.setdefault(stage, processor_time()))
    starts = [*stages.values(), processor_time()]
    at = list(stages).index("Indexing uses")
    step, whole = starts[at + 1] - starts[at], starts[-1] - starts[0]
    return [clone.name, step, whole - step, f"{step / (whole - step):.0%}"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    drawing = commands.add_parser("sample")
    drawing.add_argument("clone", type=Path)
    drawing.add_argument("language", choices=("python", "javascript", "go"))
    scoring = commands.add_parser("score")
    scoring.add_argument("clones", type=Path, help="a folder with a clone of each repository")
    scoring.add_argument("--labels", type=Path, default=LABELS)
    commands.add_parser("cost").add_argument("clones", type=Path, nargs="+")
    options = parser.parse_args()
    if options.command == "sample":
        print(*map(json.dumps, sample(options.clone, options.language)), sep="\n")
    elif options.command == "score":
        score(options.clones, options.labels)
    else:
        from memory_site.startup import start

        with scratch(TEAMLORE_EMBEDDING_MODEL="off") as installation:
            installation.connect_empty("first/start")
            os.environ.update(installation.env)
            start()
            header = ["Repository", "Index of uses, s", "The rest of the scan, s", "Added"]
            print_table(header, (cost(clone.resolve()) for clone in options.clones))


if __name__ == "__main__":
    main()
