from argparse import ArgumentParser
from pathlib import Path

from django.conf import settings

from contexts.accounts import ensure_first_organization
from ingestion.repositories.connect import connect_repository
from memory_site.addresses import sign_in_link, site_url
from memory_site.management import command
from memory_site.management.agent_setup import offer_setup
from memory_site.management.learning_offer import offer_learning
from memory_site.management.scan_progress import scan_in_view
from memory_site.server import listen, serve


class Command(command.Command):
    help = "Connect and scan repositories, then serve the review queue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="*", metavar="PATH", help="default: the current folder")
        parser.add_argument("--port", type=int, default=settings.DEFAULT_PORT, metavar="N")

    def run(self) -> None:
        listener = listen("127.0.0.1", self.options["port"])
        ensure_first_organization()
        paths = self.options["paths"] or ["."]
        connected = [connect_repository(self.actor, path) for path in paths]
        for each in connected:
            if each.note:
                self.note(each.note)
            scan_in_view(each.repository)
        folders = [path for path in paths if Path(path).is_dir()]
        offer_setup(folders, self.options)
        offer_learning(folders, self.options)
        self.print(
            f"\nReview the proposals (the link works once):\n  {sign_in_link(self.actor.user)}"
        )
        self.print(f"\nServing {site_url()}. Ctrl+C stops it; agents do not need it running.")
        self.stdout.flush()
        serve(listener)
