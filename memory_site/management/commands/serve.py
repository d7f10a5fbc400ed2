from argparse import ArgumentParser

from django.conf import settings

from memory_site.addresses import site_url
from memory_site.management import command
from memory_site.server import listen, serve


class Command(command.Command):
    help = "Serve the admin, the API and MCP over HTTP."
    acts_as_member = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", metavar="H")
        parser.add_argument("--port", type=int, default=settings.DEFAULT_PORT, metavar="N")

    def run(self) -> None:
        listener = listen(self.options["host"], self.options["port"])
        self.note(f"Serving {site_url()}. `teamlore login` prints a sign-in link.")
        serve(listener)
