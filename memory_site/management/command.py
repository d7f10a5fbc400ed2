"""What our commands share: who is acting, which repository, and how results are printed."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from functools import cached_property
from typing import Any, NoReturn

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from contexts.access import Actor
from contexts.accounts import ensure_first_organization, operator_actor
from contexts.errors import NotFound, UserError
from contexts.models import Organization


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)


class _Parser(CommandParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See: {self.prog} --help")


class Command(BaseCommand):
    """Subclasses define `add_arguments` and `run`, and raise `UserError` for a user's mistake."""

    requires_system_checks = []
    # Whether it acts as a member of an organization, and so takes --org and --user.
    acts_as_member = True
    options: dict[str, Any]

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # Django's own parser would add --settings and --pythonpath, which must have no effect.
        parser = _Parser(prog=f"teamlore {subcommand}", description=self.help)
        parser.set_defaults(force_color=False, no_color=True, skip_checks=True, traceback=False)
        self.add_arguments(parser)
        if self.acts_as_member:
            parser.add_argument("--org", metavar="NAME", help="the organization to act in")
            parser.add_argument("--user", metavar="EMAIL", help="the member to act as")
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        self.execute(**self.parse(argv))

    def parse(self, argv: list[str]) -> dict[str, Any]:
        return vars(self.create_parser(argv[0], argv[1]).parse_args(argv[2:]))

    def handle(self, *args: Any, **options: Any) -> None:
        self.options = options
        self.run()

    def run(self) -> None:
        raise NotImplementedError

    @cached_property
    def actor(self) -> Actor:
        organization, user = self.options.get("org"), self.options.get("user")
        if not settings.EMBEDDED:
            # On a shared server, "the first organization" would be somebody else's.
            candidates = Organization.objects.order_by("pk")
            if user:
                candidates = candidates.filter(memberships__user__email=user.strip().lower())
            if not organization and len(names := [o.name for o in candidates]) > 1:
                raise UserError(f"Name an organization with --org: {', '.join(names)}")
            return operator_actor(organization, user)
        try:
            return operator_actor(organization, user)
        except NotFound:
            ensure_first_organization()
            return operator_actor(organization, user)

    def print(self, text: str = "") -> None:
        """A result, on stdout."""
        self.stdout.write(f"{text}\n", ending="")

    def print_json(self, value: object) -> None:
        self.print(json.dumps(value, ensure_ascii=False, indent=2))

    def note(self, text: str) -> None:
        """Progress or advice, on stderr."""
        self.stderr.write(text)


def add_repo_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", metavar="R", help="owner/name; default: the current folder's")
