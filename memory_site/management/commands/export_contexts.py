import json
from argparse import ArgumentParser
from pathlib import Path

from contexts.errors import UserError
from contexts.models import Context, Repository
from contexts.serialization import context_json
from ingestion.git import find_worktree
from ingestion.repositories.locate import locate_checkout
from memory_site.management.repo_command import RepoCommand


class Command(RepoCommand):
    help = "Print a repository's contexts, whatever their status, as JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--all", action="store_true", help="every repository's, and the organization's own"
        )

    def run(self) -> None:
        contexts = Context.objects.visible_to(self.actor).select_related("repository")
        if repository := self._chosen():
            contexts = contexts.filter(repository=repository)
        for context in contexts.defer("anchor").order_by("pk").iterator():
            self.print(json.dumps(context_json(context), ensure_ascii=False))

    def _chosen(self) -> Repository | None:
        if self.options["repo"] and self.options["all"]:
            raise UserError("Give either --repo or --all.")
        if self.options["all"]:
            return None
        if self.options["repo"]:
            return self.repository
        worktree = find_worktree(Path.cwd())
        if located := worktree and locate_checkout(self.actor, worktree):
            return located.repository
        self.note(f"This folder is not connected, so all of {self.actor.organization} follows.")
        return None
