from argparse import ArgumentParser

from contexts.access import Right
from contexts.models import Context
from contexts.store import rebuild_index
from memory_site.management import command
from memory_site.management.embedding_progress import embed_in_view


class Command(command.Command):
    help = "Rebuild the search index from the stored contexts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--missing", action="store_true", help="only embed the contexts that have no vector"
        )

    def run(self) -> None:
        self.actor.require(Right.MANAGE)
        if not self.options["missing"]:
            rebuild_index(self.actor.organization.pk)
        contexts = Context.objects.filter(organization=self.actor.organization)
        embed_in_view(contexts, self.note)
        self.print(f"Contexts indexed: {contexts.count()}.")
