from argparse import ArgumentParser

from ingestion.repositories.connect import connect_repository
from memory_site.management import command
from memory_site.management.scan_progress import scan_in_view


class Command(command.Command):
    help = "Register a repository and scan it. Repeating it rescans."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", metavar="PATH|URL", nargs="?", default=".")
        parser.add_argument(
            "--name", default="", metavar="OWNER/NAME", help="its name, or the one to relink it to"
        )
        parser.add_argument("--branch", metavar="B", help="default: its default branch")

    def run(self) -> None:
        options = self.options
        connected = connect_repository(
            self.actor, options["source"], name=options["name"], branch=options["branch"]
        )
        if connected.note:
            self.note(connected.note)
        scan_in_view(connected.repository)
