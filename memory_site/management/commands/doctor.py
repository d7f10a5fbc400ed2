import os
import sqlite3
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError

from contexts.errors import UserError
from contexts.redaction import redact
from ingestion.git import find_worktree
from mcp_bridge.doctor.findings import Finding
from mcp_bridge.doctor.knowledge import check_local, check_migrations, check_team
from mcp_bridge.doctor.timeouts import check_timeouts
from mcp_bridge.setup.installed import configured_server, first_entry, pinned_repo
from mcp_bridge.setup.server_part import variables_of
from mcp_bridge.team_server import find_server
from memory_site.management import command
from memory_site.management.agent_setup import prepare_database


class Command(command.Command):
    help = "Check that context would reach your coding agents here, and say how to fix what fails."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--url", metavar="U", help="default: the server that setup wrote")
        command.add_repo_argument(parser)

    def run(self) -> None:
        failures = 0
        for finding in self._findings(Path.cwd()):
            failures += finding.status == "FAIL"
            detail = redact(" ".join(finding.detail.split()))
            self.print(f"{finding.status:<5} {finding.subject}: {detail}")
            if finding.fix:
                self.print(f"      Fix: {finding.fix}")
            self.stdout.flush()
        if failures:
            raise UserError(f"{failures} of the checks failed.")

    def _findings(self, folder: Path) -> Iterator[Finding]:
        from mcp_bridge.doctor.agents import AgentChecks

        worktree = find_worktree(folder)
        root = worktree and worktree.root
        repo = self.options["repo"] or pinned_repo(root)
        try:
            named = find_server(self.options["url"])
            server = named or configured_server(folder)
        except UserError as error:
            yield Finding("FAIL", "token", str(error))
            return
        yield from check_team(server, worktree, repo) if server else self._local(folder, root, repo)
        yield from AgentChecks(folder, root, named.url if named else None).findings()
        yield from check_timeouts(["", _agents_home(root)])

    def _local(self, folder: Path, root: Path | None, repo: str | None) -> Iterator[Finding]:
        home = settings.DATA_DIR
        subject = "data directory" if settings.EMBEDDED else "database"
        try:
            prepare_database()
            check_migrations(embedded=settings.EMBEDDED)
            actor = self.actor
        except (UserError, DatabaseError, sqlite3.Error) as error:
            restore = "teamlore restore FILE, or set TEAMLORE_HOME"
            fix = restore if settings.EMBEDDED else "check TEAMLORE_DATABASE_URL; teamlore migrate"
            yield Finding("FAIL", subject, f"{home}: {error}", fix)
            return
        theirs = _agents_home(root)
        if not os.access(home, os.W_OK):
            yield Finding("FAIL", subject, f"{home} is read-only", "make it yours to write")
        elif theirs and Path(theirs) != home:
            detail = f"this shell uses {home}, but your agents use {theirs}"
            yield Finding("warn", subject, detail, "set TEAMLORE_HOME, or run: teamlore setup")
        else:
            yield Finding("ok", subject, f"{home}, as {actor.user.email}")
        yield from check_local(actor, folder, repo)


def _agents_home(root: Path | None) -> str:
    return str(variables_of(first_entry(root, None)).get("TEAMLORE_HOME", ""))
