from argparse import ArgumentParser

from contexts.accounts import create_organization
from memory_site.addresses import sign_in_link
from memory_site.management import command


class Command(command.Command):
    help = "Create an organization, and print its first owner's one-time sign-in link."
    acts_as_member = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["create"])
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--owner", required=True, metavar="EMAIL")
        parser.add_argument(
            "--vouch",
            action="store_true",
            help="confirm that an invited account with this address is its true owner's",
        )

    def run(self) -> None:
        options = self.options
        owner = create_organization(options["name"], options["owner"], vouch=options["vouch"])
        self.note(f"Created {owner.organization}. {owner.user} signs in with:")
        self.print(sign_in_link(owner.user))
