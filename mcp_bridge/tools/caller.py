from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from contexts.access import Actor
from contexts.paths import plain_path
from ingestion.repositories.locate import Located, resolve_repository


@dataclass(frozen=True)
class Caller:
    """Who is calling a tool, and from where."""

    actor: Actor
    # The launch folder under stdio. Over HTTP it is None: a path is then only a label, and
    # this machine's disk must not be read.
    folder: Path | None = None
    # From `run_mcp --repo` or `/mcp?repo=`.
    repo: str | None = None
    # See `Query.as_of`.
    as_of: int | None = None
    # What a relay found by reading its own files; see `Query.also`.
    also: Mapping[int, str] = field(default_factory=dict)
    # A relay has set `verified` on the evidence, so it is not the agent's own word.
    looked_up_quotes: bool = False

    def locate(self, repo: str = "", paths: Iterable[str] = ()) -> Located:
        """The connected repository that a call means; raises `NotFound` with the way out."""
        name = repo.strip() or self.repo
        return resolve_repository(self.actor, name, self.folder, map(plain_path, paths))
