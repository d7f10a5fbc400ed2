"""The uses in a change's files, for `check_diff`. No Django here."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from ingestion.uses.facts import Facts
from ingestion.uses.languages import MAX_SOURCE_BYTES, read_facts
from ingestion.uses.modules import SourceTree, by_folder
from ingestion.uses.targets import Targets


class Use(NamedTuple):
    context_id: int
    path: str
    symbol: str
    # The first line that has the symbol's name, unless the file calls it something else.
    line: int | None


def uses_in_change(
    targets: Targets,
    paths: Iterable[str],
    files: Collection[str],
    read: Callable[[str], str | None],
) -> list[Use]:
    """In changed `paths`. `files` and `read` give the change's new side."""

    def facts(path: str) -> Facts | None:
        text = read(path)
        return None if text is None or len(text) > MAX_SOURCE_BYTES else read_facts(path, text)

    def line_of(path: str, name: str) -> int | None:
        text = read(path) or ""
        word = re.escape(name)
        found = re.search(rf"\b{word}\(", text) or re.search(rf"\b{word}\b", text)
        return found and text.count("\n", 0, found.start()) + 1

    tree = SourceTree.listed(targets.roots, by_folder(files), facts)
    return [
        Use(target.context_id, path, target.symbol, line_of(path, target.name))
        for path, target in targets.used_in(tree, paths)
    ]
