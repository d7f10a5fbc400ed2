from argparse import ArgumentParser
from pathlib import Path

from ingestion.scanning.credentials import undecryptable_credentials
from memory_site.backup.restore import restore_backup
from memory_site.management import command


class Command(command.Command):
    help = "Bring a backup into an empty installation, on either database."
    acts_as_member = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self) -> None:
        self.print(f"Restored {restore_backup(self.options['file']):,} rows.")
        for name in undecryptable_credentials():
            self.note(
                f"Cannot decrypt: {name}. Use the old TEAMLORE_SECRET_KEY, or enter it again."
            )
