"""How much of a comment or commit message makes one passage."""

from collections.abc import Iterator
from typing import NamedTuple

from ingestion.miners.prose import Paragraph, word_count
from ingestion.miners.ranking.passages import held

MIN_WORDS = 4
# A short block makes one point, however it is laid out.
_ONE_POINT_WORDS = 110
_ONE_POINT_LINES = 25


class Part(NamedTuple):
    first: int
    last: int
    text: str
    traits: tuple[str, ...]


def split_block(found: list[Paragraph], *, whole: bool) -> Iterator[Part]:
    """One part for each paragraph or, if `whole` and the block is short, one for them all."""
    if whole and len(found) > 1:
        text = "\n".join(paragraph.text for paragraph in found)
        first, last = found[0].first, found[-1].last
        if word_count(text) <= _ONE_POINT_WORDS and last - first < _ONE_POINT_LINES:
            has_list = any(paragraph.is_item for paragraph in found)
            yield Part(first, last, text, ("several_paragraphs", *["has_list"] * has_list))
            return
    for index, paragraph in enumerate(found):
        if word_count(paragraph.text) >= MIN_WORDS:
            traits = {
                "later_paragraph": index > 0,
                "part_of_block": len(found) > 1,
                "part_of_long_block": len(found) > 5,
                "list_item": paragraph.is_item,
                "api_tag": paragraph.is_tag,
            }
            yield Part(paragraph.first, paragraph.last, paragraph.text, held(traits))
