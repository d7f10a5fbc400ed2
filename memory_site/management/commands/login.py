from argparse import ArgumentParser

from contexts.accounts import operator_actor
from contexts.members import invited_user
from memory_site.addresses import sign_in_link
from memory_site.management import command


class Command(command.Command):
    help = "Print a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", nargs="?", metavar="EMAIL", help="default: the first owner")

    def run(self) -> None:
        email, organization = self.options["email"], self.options["org"]
        if not email:
            user = self.actor.user
        else:
            user = invited_user(email) or operator_actor(organization, email).user
        self.print(sign_in_link(user))
