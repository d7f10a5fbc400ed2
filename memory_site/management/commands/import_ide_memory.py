from argparse import ArgumentParser
from pathlib import Path

from contexts.errors import UserError
from memory_site.management import command
from notebooks.ide_memory import import_ide_memory


class Command(command.Command):
    help = "Bring the projects of ide-memory-mcp into your notebook. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder", nargs="?", default="~/.ide-memory", metavar="DIR", help="default: %(default)s"
        )

    def run(self) -> None:
        report = import_ide_memory(self.actor, Path(self.options["folder"]).expanduser())
        for note in report.notes:
            self.note(note)
        self.print(
            f"Projects: {report.projects:,}. Sections imported: {report.sections:,}. "
            f"Already here: {report.unchanged:,}."
        )
        if report.problems:
            raise UserError(
                f"Left out, until fixed and imported again: {' '.join(report.problems)}"
            )
