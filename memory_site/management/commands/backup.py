from argparse import ArgumentParser
from pathlib import Path

from memory_site.backup.write import write_backup
from memory_site.management import command


class Command(command.Command):
    help = "Write everything to one archive. Safe while the server runs."
    acts_as_member = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self) -> None:
        file = self.options["file"]
        self.print(f"Wrote {write_backup(file):,} rows to {file}.")
