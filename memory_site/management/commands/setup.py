import shutil
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from dataclasses import replace
from getpass import getpass
from pathlib import Path

from django.conf import settings

from contexts.errors import UserError
from ingestion.git import Worktree, find_worktree
from ingestion.repositories.connect import connect_repository
from ingestion.repositories.locate import Unconnected, resolve_repository
from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.setup.changes import make_changes
from mcp_bridge.setup.installed import first_entry, pinned_repo, repository_on, server_in
from mcp_bridge.setup.launch import Launch, own_program
from mcp_bridge.setup.places import is_installed
from mcp_bridge.setup.report import report, shown
from mcp_bridge.team_server import TeamServer, find_server, named_url, store_token, tokens_file
from memory_site.management import command
from memory_site.management.agent_setup import local_launch, prepare_database
from memory_site.management.scan_progress import scan_in_view
from memory_site.management.terminal import agrees


class Command(command.Command):
    help = "Attach coding agents to this project, or to all of them: MCP server, hooks and rules."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--client",
            action="append",
            type=str.lower,
            choices=list(CLIENTS),
            metavar="NAME",
            help=f"one of {', '.join(CLIENTS)}; may be repeated; default: those installed",
        )
        add("--global", action="store_true", help="every checkout, through your own config")
        add("--url", metavar="U", help="a team server; default: TEAMLORE_URL, else this machine")
        add("--token", metavar="T", help="for that server; default: TEAMLORE_TOKEN, or ask")
        add("--repo", metavar="R", help="the repository, if the checkout's remotes do not say")
        add("--connect", action="store_true", help="connect the repository without asking")
        add(
            "--end-of-turn",
            action=BooleanOptionalAction,
            help="make an agent go on when its changes violate a check; default: as before, or yes",
        )
        add("--dry-run", action="store_true", help="say what would change, and change nothing")
        add("--remove", action="store_true", help="take out what setup has written")

    def run(self) -> None:
        worktree = self._worktree()
        root = worktree and worktree.root
        dry_run = self.options["dry_run"]
        clients = self._clients()
        launch = None if self.options["remove"] else self._launch(worktree)
        launch = launch and replace(launch, end_of_turn=self.options["end_of_turn"])
        by_name = bool(self.options["client"])
        changes = make_changes(clients, root, launch, dry_run=dry_run, by_name=by_name)
        for line in report(changes, root, launch, dry_run=dry_run):
            self.print(line)
        if not launch and self.options["url"] and not dry_run:
            store_token(self.options["url"], None)
            self.print("That server's token is forgotten.")
        if failed := [change for change in changes if change.problem]:
            raise UserError("; ".join(f"{shown(c.file, root)}: {c.problem}" for c in failed) + ".")
        if launch and not dry_run:
            if root and "--url" not in launch.options:
                self._offer_to_connect(root)
            self.print("To check it all, run: teamlore doctor")

    def _worktree(self) -> Worktree | None:
        if self.options["global"]:
            if self.options["repo"]:
                raise UserError("--global serves every repository, so it takes no --repo.")
            return None
        if worktree := find_worktree(Path.cwd()):
            return worktree
        raise UserError(
            f"{Path.cwd()} is not in a git repository. Run this in a project, or add --global."
        )

    def _clients(self) -> list[Client]:
        if names := self.options["client"]:
            return [CLIENTS[name] for name in dict.fromkeys(names)]
        if found := [c for c in CLIENTS.values() if self.options["remove"] or is_installed(c)]:
            return found
        raise UserError(f"No coding agent was found. Name one with --client: {', '.join(CLIENTS)}")

    def _launch(self, worktree: Worktree | None) -> Launch:
        root = worktree and worktree.root
        if server := self._server(root):
            return self._team_launch(server, worktree)
        if self.options["token"]:
            raise UserError("A token is for a team server. Name it too, with --url.")
        if not settings.EMBEDDED:
            self.note("Agents will need TEAMLORE_DATABASE_URL in their environment.")
        if not self.options["dry_run"]:
            prepare_database()
            if self.options["repo"]:
                resolve_repository(self.actor, self.options["repo"], root)
            elif self.options["org"] or self.options["user"]:
                self.print(f"Agents will act as {self.actor.user.email}.")
        return local_launch(root, self.options)

    def _server(self, root: Path | None) -> TeamServer | None:
        url, token = self.options["url"] or named_url(), self.options["token"]
        if not url:
            # A teammate's plain `setup` must not turn the team's committed config into their own.
            server = server_in(first_entry(root))
            return server and find_server(server.url, token or server.token)
        try:
            return find_server(url, token)
        except UserError as error:
            if "no token" not in str(error) or not sys.stdin.isatty():
                raise
        return find_server(url, getpass(f"Token for {url}: "))

    def _team_launch(self, server: TeamServer, worktree: Worktree | None) -> Launch:
        who = server.whoami()
        self.print(f"The token is {who['user']}'s, in {who['organization']} at {server.url}.")
        root = worktree and worktree.root
        named = self.options["repo"] or pinned_repo(root)
        repository = worktree and repository_on(server, worktree, named)
        if worktree and not repository:
            self.note(
                f"This repository is not connected there, so agents will get nothing yet. "
                f"An owner can connect it at {server.url}/admin/"
            )
        if worktree and not shutil.which("teamlore"):
            self.note("`teamlore` is not on your PATH. Agents will need it to be.")
        if not self.options["dry_run"]:
            store_token(server.url, server.token)
            self.print(f"It is stored in {tokens_file()}, which only you can read.")
        return Launch(
            own_program(),
            ("--url", server.url),
            portable=worktree is not None,
            repo=repository["name"] if repository else "",
            always_names_repo=bool(named),
        )

    def _offer_to_connect(self, root: Path) -> None:
        try:
            resolve_repository(self.actor, self.options["repo"], root)
        except Unconnected as unconnected:
            # Relinking, or a submodule of a connected project, is the user's decision to spell out.
            plain = "is not connected. Run" in str(unconnected)
            if self.options["connect"] or (plain and agrees(f"Connect and scan {root} now?")):
                scan_in_view(connect_repository(self.actor, str(root)).repository)
            else:
                self.print(str(unconnected))
