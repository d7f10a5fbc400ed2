"""Find a definition's text by indentation alone, which is much quicker than parsing."""

import re
from collections.abc import Iterable

# How the lines start that open nested blocks, outermost first.
Headings = tuple[str, ...]


def distinct_lines(lines: Iterable[str]) -> set[str]:
    return set(filter(None, map(str.strip, lines)))


class Blocks:
    """The blocks of one version of a file."""

    def __init__(self, text: str) -> None:
        self._texts: dict[Headings, str] = {(): text}
        self._lines: dict[Headings, set[str]] = {}

    def text(self, headings: Headings) -> str:
        """Each block that the last heading opens inside the others. Empty if there is none."""
        if headings not in self._texts:
            outer, heading = self.text(headings[:-1]), headings[-1]
            indent = len(heading) - len(heading.lstrip())
            next_block, blocks, end = re.compile(rf"\n[ \t]{{0,{indent}}}[\w@]"), [], 0
            while heading and (start := outer.find(heading, end)) >= 0:
                found = next_block.search(outer, start + len(heading))
                end = found.start() if found else len(outer) + 1
                blocks.append(outer[start:end])
            self._texts[headings] = "\n".join(blocks)
        return self._texts[headings]

    def lines(self, headings: Headings) -> set[str]:
        if headings not in self._lines:
            self._lines[headings] = distinct_lines(self.text(headings).split("\n"))
        return self._lines[headings]
