import sys
from argparse import ArgumentParser
from pathlib import Path

from contexts.content import first_few
from contexts.errors import UserError
from contexts.models import Context, Repository
from contexts.redaction import REDACTED
from contexts.scope import FromRoot
from ingestion.repositories.locate import find_repository
from memory_site.management.embedding_progress import embed_in_view
from memory_site.management.repo_command import RepoCommand
from memory_site.scopes import absolute_paths
from proposals.importing import MAX_IMPORT_BYTES, import_contexts

# What is left after this long is embedded in the background by whichever process serves it.
EMBEDDING_SECONDS = 90


class Command(RepoCommand):
    help = "Read JSON Lines as proposals or, with --approve, as contexts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="or - for standard input")
        parser.add_argument("--approve", action="store_true", help="skip the review queue")

    def run(self) -> None:
        approve = self.options["approve"]
        if self.options["repo"]:
            # A wrong name is reported as such, not as a fault of the first line.
            self._locate(None)
        report = import_contexts(self.actor, self._read(), self._locate, approve=approve)
        noun = "context" if approve else "proposal"
        self.print(
            f"Imported {report.added} {noun}{'' if report.added == 1 else 's'}; "
            f"{report.known} already known."
        )
        if report.inactive:
            self.note(f"Left out {report.inactive} no longer active; --approve keeps those too.")
        if report.ignored_fields:
            self.note(f"Ignored unknown fields: {sorted(report.ignored_fields)[:20]}")
        if lines := list(map(str, report.redacted_lines)):
            where = first_few(lines, 20)
            self.note(f"What looked like a secret was stored as {REDACTED}, on line {where}.")
        if approve and report.added:
            imported = Context.objects.filter(organization=self.actor.organization)
            embed_in_view(imported, self.note, seconds=EMBEDDING_SECONDS)

    def _locate(self, name: str | None) -> tuple[Repository, FromRoot | None]:
        if name and not self.options["repo"]:
            repository, root = find_repository(self.actor, name), None
        else:
            repository, root = self.repository, self.located.root
        return repository, absolute_paths(self.actor, repository, root)

    def _read(self) -> bytes:
        name = self.options["file"]
        try:
            with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
                data = file.read(MAX_IMPORT_BYTES + 1)
        except OSError as error:
            raise UserError(f"Cannot read {name}: {error.strerror}.") from None
        if len(data) > MAX_IMPORT_BYTES:
            raise UserError(f"{name} is over {MAX_IMPORT_BYTES // 2**20} MB. Split it.")
        return data
