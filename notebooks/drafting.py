"""Fill a notebook from its project's files."""

from contexts.access import Actor
from contexts.models import Notebook, Writer
from notebooks.config import Config
from notebooks.listing import Listing
from notebooks.sections import Saved, read_notebook, save_sections
from notebooks.structure import Drawn, draw_structure


def save_structure(
    actor: Actor, notebook: Notebook, listing: Listing, config: Config
) -> tuple[Drawn, Saved]:
    section = read_notebook(notebook).sections["structure"]
    drawn = draw_structure(listing, config, section.text)
    seen = {section.name: section.revision}
    [saved] = save_sections(actor, notebook, {section.name: drawn.text}, Writer.SCAN, seen=seen)
    return drawn, saved


def fill_empty_sections(
    actor: Actor, notebook: Notebook, listing: Listing, config: Config
) -> list[Saved]:
    """Scan the tree, and draft the overview unless somebody has written one."""
    saved = [save_structure(actor, notebook, listing, config)[1]]
    overview = read_notebook(notebook).sections["overview"]
    if overview.is_empty and (draft := listing.overview()):
        seen = {overview.name: overview.revision}
        saved += save_sections(actor, notebook, {overview.name: draft}, Writer.SCAN, seen=seen)
    return saved
