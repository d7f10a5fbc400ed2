"""Turn a passage of a personal notebook into a proposal for the team."""

import re

from contexts.access import Actor
from contexts.content import shorten
from contexts.errors import Invalid
from contexts.models import Repository
from contexts.values import MAX_SUMMARY, MAX_WHY, Content
from ingestion.miners.kinds import kind_of
from ingestion.miners.prose import sentences
from ingestion.models import FileTree
from notebooks.listing import ScannedListing
from notebooks.mentions import mentioned_paths
from proposals.models import Origin
from proposals.submission import Submission, submit_proposal

# List markers, tick boxes, bold type, and the date line of an imported entry.
_MARKUP = re.compile(
    r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?:\[[ xX]\] )?|\*\*(?![/.])|^_Added: .*_$", re.M
)


def propose_passage(actor: Actor, repository: Repository | None, passage: str) -> Submission:
    """Its first sentence is the summary, the rest the reason, and the files it names the scope."""
    text = " ".join(_MARKUP.sub("", passage[:MAX_WHY]).split())
    if not text:
        raise Invalid("passage", "is empty")
    first = sentences(text)[0]
    why = text if len(first) > MAX_SUMMARY else text.removeprefix(first).strip()
    paths: list[str] = []
    if tree := FileTree.objects.filter(repository=repository).first():
        listing = ScannedListing(tree)
        found = map(listing.ending_with, mentioned_paths(text, listing))
        paths = [places[0] for places in found if len(places) == 1]
    content = Content(kind_of(text), shorten(first, MAX_SUMMARY), why, tuple(paths))
    return submit_proposal(actor, repository, content, Origin.PERSON)
