from argparse import ArgumentParser

from contexts.accounts import operator_actor
from memory_site.addresses import sign_in_link
from memory_site.management import command


class Command(command.Command):
    help = "Print a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", nargs="?", metavar="EMAIL", help="default: the first owner")

    def run(self) -> None:
        email = self.options["email"]
        actor = operator_actor(self.options["org"], email) if email else self.actor
        self.print(sign_in_link(actor.user))
