"""The base of commands that work on one repository."""

from functools import cached_property
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from contexts.errors import UserError
from contexts.models import Repository
from ingestion.git import find_worktree
from ingestion.repositories.locate import Located, Unconnected, resolve_repository
from memory_site.management.command import Command, add_repo_argument


class RepoCommand(Command):
    """Takes `--repo`, which defaults to the repository of the current folder."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        add_repo_argument(parser)
        return parser

    @cached_property
    def located(self) -> Located:
        try:
            located = resolve_repository(self.actor, self.options.get("repo"), Path.cwd())
        except Unconnected:
            _refuse_a_teams_checkout()
            raise
        if located.note:
            self.note(located.note)
        return located

    @property
    def repository(self) -> Repository:
        return self.located.repository


def _refuse_a_teams_checkout() -> None:
    """Connecting it here would start a second queue, which the team never sees."""
    from mcp_bridge.setup.installed import first_entry
    from mcp_bridge.setup.server_part import option_of

    worktree = find_worktree(Path.cwd())
    if url := option_of(first_entry(worktree and worktree.root, None), "--url"):
        raise UserError(
            f"This checkout is set up for the team server at {url}, and is not connected in the "
            "local database, which this command used. Open that address, or see: teamlore doctor"
        )
