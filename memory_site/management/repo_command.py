"""The base of commands that work on one repository."""

from functools import cached_property
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from contexts.models import Repository
from ingestion.repositories.locate import Located, resolve_repository
from memory_site.management.command import Command, add_repo_argument


class RepoCommand(Command):
    """Takes `--repo`, which defaults to the repository of the current folder."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        add_repo_argument(parser)
        return parser

    @cached_property
    def located(self) -> Located:
        located = resolve_repository(self.actor, self.options.get("repo"), Path.cwd())
        if located.note:
            self.note(located.note)
        return located

    @property
    def repository(self) -> Repository:
        return self.located.repository
