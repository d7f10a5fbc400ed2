"""Place the absolute paths of a scope that comes from an import, a page or the API."""

from pathlib import Path

from contexts.access import Actor
from contexts.errors import Invalid
from contexts.models import Repository
from contexts.scope import FromRoot
from ingestion.models import Layout
from ingestion.repositories.locate import Located
from mcp_bridge.answers import path_reader


def absolute_paths(
    actor: Actor, repository: Repository | None, root: Path | None = None
) -> FromRoot | None:
    """For `parse_content`. `root` is the caller's checkout, if that is on this machine."""
    if repository is None:
        return None

    def from_root(path: str) -> str:
        try:
            return path_reader(actor, Located(repository, root)).to_store([path], "paths")[0]
        except Invalid:
            # As in CODEOWNERS, `/src/app.py` may start at the root of the repository.
            layout = Layout.objects.filter(repository=repository).first()
            if layout and path.startswith("/") and path.split("/")[1] in layout.folders:
                return path
            raise

    return from_root
