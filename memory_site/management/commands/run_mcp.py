import gc
import sys
from argparse import ArgumentParser
from pathlib import Path

from contexts.errors import Invalid
from mcp_bridge.hooks import channel
from mcp_bridge.hooks.listener import answering_hooks
from mcp_bridge.team_server import TeamServer, find_server
from memory_site.management import command


class Command(command.Command):
    help = "Serve MCP over stdio to a coding agent."

    def add_arguments(self, parser: ArgumentParser) -> None:
        command.add_repo_argument(parser)
        parser.add_argument("--url", help="relay to this team server; default: TEAMLORE_URL")
        parser.add_argument(
            "--tools",
            metavar="GROUPS",
            default="",
            help="the tool groups to offer, of context,notebook,history; default: all",
        )

    def run(self) -> None:
        if team_server := find_server(self.options["url"]):
            self._relay(team_server)
            return
        # The SDK's import is most of the start-up, and a third of that would be collection.
        gc.disable()
        from ingestion.scanning.background import keep_scanning
        from mcp_bridge.hooks.local import WarmUp
        from mcp_bridge.tools import Caller

        caller = Caller(self.actor, Path.cwd(), self.options["repo"])
        with answering_hooks("", WarmUp(caller).knowledge_for):
            from mcp_bridge.server import GROUPS, build_server, serve_stdio

            server = build_server(lambda request: caller, self._groups() or GROUPS)
            gc.freeze()
            gc.enable()
            keep_scanning()
            serve_stdio(server)

    def _relay(self, server: TeamServer) -> None:
        from mcp_bridge.hooks.remote import RemoteKnowledge
        from mcp_bridge.relay import Relay

        relay = Relay(server, Path.cwd(), self.options["repo"], self._groups())
        url = self.options["url"] or ""
        knowledge = RemoteKnowledge(server, channel.settings(url, "")[0])
        with answering_hooks(url, lambda options: knowledge):
            relay.serve(sys.stdin.buffer, sys.stdout.buffer)

    def _groups(self) -> list[str]:
        """The groups that --tools names; none if it is not given."""
        groups = self.options["tools"].lower().replace(",", " ").split()
        if groups:
            from mcp_bridge.server import GROUPS

            if unknown := [group for group in groups if group not in GROUPS]:
                raise Invalid("--tools", f"{unknown[0]!r} is not one of {', '.join(GROUPS)}")
        return groups
