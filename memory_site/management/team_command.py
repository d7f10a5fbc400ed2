"""The base of commands that work on a team server's repository as well as on a local one."""

from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from contexts.errors import UserError
from ingestion.git import find_worktree
from mcp_bridge.setup.installed import configured_server, pinned_repo
from mcp_bridge.team_server import TeamServer, find_server
from memory_site import environment
from memory_site.management.agent_setup import prepare_database
from memory_site.management.repo_command import RepoCommand


class TeamCommand(RepoCommand):
    """Takes `--url`. Without it, a command goes where this checkout's agents go."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--url", help="a team server; default: TEAMLORE_URL, then as set up")
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        options = self.options = self.parse(argv)
        if not self.server:
            prepare_database()
        if not options["repo"] and (worktree := find_worktree(Path.cwd())):
            options["repo"] = pinned_repo(worktree.root)
        self.execute(**options)

    @cached_property
    def server(self) -> TeamServer | None:
        options = self.options
        if server := find_server(options["url"]):
            return server
        # An operator's checkout has the team's committed config too.
        if options["url"] == "" or options["org"] or options["user"] or not settings.EMBEDDED:
            return None
        try:
            server = configured_server(Path.cwd())
        except UserError:
            # Whoever has no token for that server goes on with a database of their own.
            if environment.database_file().exists():
                return None
            raise
        # The stored token is the agents', and a reviewer gives a stronger one in TEAMLORE_TOKEN.
        return server and find_server(server.url)
