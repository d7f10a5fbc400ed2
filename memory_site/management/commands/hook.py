from argparse import ArgumentParser

from contexts.errors import UserError
from mcp_bridge.clients import CLIENTS
from memory_site.management import command


class Command(command.Command):
    """Only describes the command. The entry point answers a hook before Django starts."""

    help = "Answer a coding agent's hook: JSON on stdin, context on stdout. `setup` installs it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("client", choices=[c.name for c in CLIENTS.values() if c.hooks])
        parser.add_argument("--url", metavar="U", help="a team server; default: TEAMLORE_URL")
        parser.add_argument("--home", metavar="DIR", help="the data directory to use")
        parser.add_argument("--end-of-turn", choices=["off"], help="never make the agent go on")
        command.add_repo_argument(parser)

    def run(self) -> None:
        raise UserError("A hook runs only as: teamlore hook CLIENT")
