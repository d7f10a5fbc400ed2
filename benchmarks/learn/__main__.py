"""Measure `teamlore learn` with any model, through files.

Each of the first four commands writes the product's exact prompts, as OUT/SET/CASE/NN.prompt.txt.
Save a model's reply to each as NN.answer.txt. `replay` serves the replies to a real run, and
leaves its proposals in proposals.json. `sheets` writes what a judge needs, and `score` reads the
verdicts. `transcripts` needs no model.
"""

import argparse
from pathlib import Path

from benchmarks.learn import judging, sets
from benchmarks.learn.cases import Case
from benchmarks.learn.transcripts import transcripts


def replay(out: Path, only: str) -> None:
    for folder in sorted(out.glob(f"{only or '*'}/*/run")):
        if (case := Case(folder.parent)).is_answered:
            case.replay()


def main() -> None:
    def path(typed: str) -> Path:
        return Path(typed).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)

    def command(function: object, *paths: str) -> argparse.ArgumentParser:
        added = commands.add_parser(function.__name__)
        added.set_defaults(function=function)
        for name in ("out", *paths):
            added.add_argument(name, type=path)
        return added

    command(sets.messages, "file")
    document = command(sets.document, "file")
    document.add_argument("clone", type=path, nargs="?", help="the repository that it concerns")
    document.add_argument("--lesson", default="", help="what it teaches about code, if anything")
    command(sets.traps, "file", "clone")
    command(sets.application, "clone").add_argument("--calls", type=int, default=40)
    command(replay).add_argument("only", nargs="?", help="one set, such as traps")
    command(judging.sheets, "messages")
    command(judging.score, "messages")
    command(transcripts).add_argument("megabytes", type=int, nargs="+")
    options = vars(parser.parse_args())
    options.pop("function")(**options)


if __name__ == "__main__":
    main()
