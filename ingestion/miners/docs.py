"""Passages in Markdown and reStructuredText."""

import re
from collections.abc import Iterator

from ingestion.miners.blocks import MIN_WORDS
from ingestion.miners.files import place_traits
from ingestion.miners.prose import paragraphs, word_count
from ingestion.miners.ranking.passages import Origin, Passage

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def doc_passages(path: str, text: str) -> Iterator[Passage]:
    lines = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")
    place = place_traits(path)
    for paragraph in paragraphs(lines):
        if word_count(paragraph.text) < MIN_WORDS or paragraph.text.startswith(("<", "[!", "![")):
            continue
        yield Passage(
            Origin.DOC,
            paragraph.text,
            paragraph.first + 1,
            paragraph.last + 1,
            quote="\n".join(lines[paragraph.first : paragraph.last + 1]).strip(),
            path=path,
            heading=paragraph.heading,
            block=f"{path}:{paragraph.first}",
            traits=(*place, "list_item") if paragraph.is_item else place,
        )
