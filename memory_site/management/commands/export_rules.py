from argparse import ArgumentParser
from functools import cached_property
from pathlib import Path

from contexts.errors import UserError
from ingestion.git import Worktree, find_worktree
from mcp_bridge.clients import RULE_FORMATS, export_name
from mcp_bridge.rule_export.export import Export
from mcp_bridge.rule_export.knowledge import Knowledge, local_knowledge, remote_knowledge
from mcp_bridge.setup.installed import configured_server, repository_on
from mcp_bridge.team_server import TeamServer
from memory_site.management.team_command import TeamCommand

_NAMES_SHOWN = 3


class Command(TeamCommand):
    help = "Write approved contexts into this checkout as rule files for each coding agent"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--check", action="store_true", help="write nothing; fail if the files are out of date")
        add(
            "--client",
            action="append",
            default=[],
            choices=list(RULE_FORMATS),
            type=export_name,
            help="export for this client (repeatable; remembered in AGENTS.md)",
        )
        add("--force", action="store_true", help="replace what another installation exported")

    def run(self) -> None:
        worktree = find_worktree(Path.cwd())
        if worktree is None or worktree.root == worktree.git_dir:
            raise UserError("Run export_rules inside the checkout that is to hold the rule files.")
        knowledge = self._knowledge(worktree)
        export = Export(worktree.root, knowledge, self.options["client"], self.options["force"])
        changes = export.changes
        for note in export.notes:
            self.note(note)
        if changes and self.options["check"]:
            names = [change.name for change in changes]
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            raise UserError(
                f"Rule files are out of date: {', '.join(names[:_NAMES_SHOWN])}{more}. "
                "Run: teamlore export_rules"
            )
        export.write()
        for change in changes:
            self.print(f"{change.action.capitalize()}d {change.name}")
        if not knowledge.items:
            self.print("No contexts are approved, so there are no rules to write.")
        elif not changes:
            self.print("Rule files are up to date.")

    @cached_property
    def server(self) -> TeamServer | None:
        """A team's rule files never come from a database of one's own."""
        return configured_server(Path.cwd(), self.options["url"])

    def _knowledge(self, worktree: Worktree) -> Knowledge:
        if server := self.server:
            if repository := repository_on(server, worktree, self.options["repo"]):
                return remote_knowledge(server, repository["id"])
            raise UserError(
                f"{server.url} has no repository with this checkout's remote. "
                "Connect it there, or name it with --repo owner/name."
            )
        if self.located.root is None:
            raise UserError(
                f"{worktree.root} is not a checkout of {self.repository.name}. "
                "Run export_rules inside one."
            )
        return local_knowledge(self.actor, self.repository)
