"""Passages in Markdown and reStructuredText."""

import re
from collections.abc import Iterator

from ingestion.miners.blocks import MIN_WORDS
from ingestion.miners.files import place_traits
from ingestion.miners.prose import paragraphs, word_count
from ingestion.miners.ranking.passages import Origin, Passage

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
# A page or section on how the code is to be written.
_GUIDE = re.compile(
    r"(?<![a-z])(?:style|styleguide|conventions?|architecture|standards|guidelines|principles"
    r"|patterns|practices|invariants|gotchas|pitfalls|rules|hacking|internals|design)(?![a-z])",
    re.IGNORECASE,
)


def doc_passages(path: str, text: str) -> Iterator[Passage]:
    lines = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")
    place = place_traits(path)
    is_guide = bool(_GUIDE.search(path.rpartition("/")[2])) and "in_changelog" not in place
    # In markup, a line break is only a space.
    for paragraph in paragraphs(lines, " ".join):
        if word_count(paragraph.text) < MIN_WORDS or paragraph.text.startswith(("<", "[!", "![")):
            continue
        heading = ": ".join(filter(None, (paragraph.heading, paragraph.lead)))
        in_guide = is_guide or bool("in_contributor_doc" in place and _GUIDE.search(heading))
        yield Passage(
            Origin.DOC,
            paragraph.text,
            paragraph.first + 1,
            paragraph.last + 1,
            quote="\n".join(lines[paragraph.first : paragraph.last + 1]).strip(),
            path=path,
            heading=heading,
            block=f"{path}:{paragraph.first}",
            traits=(*place, *["list_item"] * paragraph.is_item, *["in_guide"] * in_guide),
        )
