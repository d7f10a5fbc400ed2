"""Draft a proposal for the team from a passage of a personal notebook."""

import re
from textwrap import dedent

from markdown_it import MarkdownIt

from contexts.content import shorten
from contexts.errors import Invalid
from contexts.models import Repository
from contexts.values import MAX_SUMMARY, MAX_WHY, Content
from ingestion.miners.kinds import kind_of
from ingestion.miners.prose import sentences
from ingestion.models import FileTree
from notebooks.listing import ScannedListing
from notebooks.mentions import mentioned_paths

# Tick boxes, bold type, and the date line of an imported entry.
_MARKUP = re.compile(r"^\[[ xX]\] |\*\*(?![/.])|^_Added: .*_$", re.M)
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
# A field of an entry, such as "Why: …", which says nothing without the entry's heading.
_LABELLED = re.compile(r"\w+: ")


def draft_from_passage(repository: Repository | None, text: str, start: int, end: int) -> Content:
    """The passage is lines `start` to `end` of the Markdown. The files it names are the scope.

    Its first sentence is the summary, and the rest and any sub-items the reason. A heading is the
    summary of the paragraphs and fields under it, and leads the summary of any other list item.
    """
    lines = text.split("\n")
    own, *below = _paragraphs(dedent("\n".join(lines[start:end])[:MAX_WHY])) or [""]
    if not own:
        raise Invalid("passage", "is empty")
    heading, first = _entry_heading(lines[:start]), sentences(own)[0]
    rest = own if len(first) > MAX_SUMMARY else own.removeprefix(first).strip()
    if heading and (_LABELLED.match(own) or not _LIST_ITEM.match(lines[start])):
        first, rest = heading, own
    elif heading:
        first = f"{heading.rstrip(':')}: {first}"
    why = "\n".join(filter(None, [rest, *(f"- {item}" for item in below)]))
    whole = f"{first} {why}"
    return Content(kind_of(whole), shorten(first, MAX_SUMMARY), why, _paths(repository, whole))


def _plain(markdown: str) -> str:
    return " ".join(_MARKUP.sub("", markdown).split())


def _paragraphs(markdown: str) -> list[str]:
    """The text of each paragraph and list item, in order."""
    return [plain for token in MarkdownIt().parse(markdown) if (plain := _plain(token.content))]


def _entry_heading(lines_before: list[str]) -> str:
    """The nearest heading above, unless that is the section's own title."""
    tokens = MarkdownIt().parse("\n".join(lines_before))
    headings = [(t.tag, tokens[n + 1]) for n, t in enumerate(tokens) if t.type == "heading_open"]
    return _plain(headings[-1][1].content) if headings and headings[-1][0] != "h1" else ""


def _paths(repository: Repository | None, text: str) -> tuple[str, ...]:
    if not (tree := FileTree.objects.filter(repository=repository).first()):
        return ()
    listing = ScannedListing(tree)
    found = map(listing.ending_with, mentioned_paths(text, listing))
    return tuple(places[0] for places in found if len(places) == 1)
