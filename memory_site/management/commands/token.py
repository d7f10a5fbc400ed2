from argparse import ArgumentParser

from contexts.errors import UserError
from contexts.models import Token, TokenScope
from contexts.tokens import create_token, revoke_token
from memory_site.management import command


class Command(command.Command):
    help = "Create, list or revoke tokens for the API and remote MCP."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["create", "list", "revoke"])
        parser.add_argument("name", nargs="?", metavar="NAME", help="to revoke, a name or an id")
        parser.add_argument("--scope", choices=TokenScope.values, default=TokenScope.PROPOSE)
        parser.add_argument("--repo", metavar="R", help="the only repository that it may see")
        parser.add_argument("--days", type=command.positive, metavar="N", help="expire after N")

    def run(self) -> None:
        verb, name = self.options["verb"], self.options["name"]
        if verb == "list":
            self._list()
        elif name is None:
            raise UserError(f"Name the token: teamlore token {verb} NAME")
        elif verb == "create":
            self._create(name)
        else:
            self._revoke(name)

    def _create(self, name: str) -> None:
        repository = None
        if self.options["repo"] is not None:
            from ingestion.repositories.locate import resolve_repository

            repository = resolve_repository(self.actor, self.options["repo"], ".").repository
        scope, days = self.options["scope"], self.options["days"]
        self.print(create_token(self.actor, name, scope, repository, days)[1])

    def _list(self) -> None:
        # Only the web site's apps know of OAuth, and the other verbs start without them.
        from memory_site.remote_mcp.grants import live_grants

        tokens = Token.objects.listed_for(self.actor).order_by("pk")
        live = live_grants([token.grant for token in tokens if token.grant])
        for token in tokens:
            facts = [token.pk, token.name, token.membership, token.scope, token.reach]
            facts.append(f"used {token.last_used_at:%F %R}" if token.last_used_at else "never used")
            if token.expires_at:
                facts.append(f"{'expired' if token.expired else 'expires'} {token.expires_at:%F}")
            if token.grant:
                facts.append("OAuth login" if token.grant in live else "OAuth login, signed out")
            self.print("\t".join(map(str, facts)))

    def _revoke(self, name: str) -> None:
        named = Token.objects.visible_to(self.actor).filter(name=name)
        ids = [token.pk for token in named] + ([int(name)] if name.isdecimal() else [])
        if len(set(ids)) != 1:
            problem = "More than one token matches" if ids else "No token is named"
            raise UserError(f"{problem} {name!r}. Give an id from: teamlore token list")
        self.note(f"Revoked {revoke_token(self.actor, ids[0])}.")
