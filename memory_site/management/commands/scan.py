from argparse import ArgumentParser

from contexts.access import Right
from contexts.errors import UserError
from ingestion.scanning.scanner import run_due_scans
from memory_site.management.repo_command import RepoCommand
from memory_site.management.scan_progress import scan_in_view


class Command(RepoCommand):
    help = "Rescan a repository now: new proposals, history and freshness."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--full", action="store_true", help="read unchanged files again too")
        parser.add_argument("--due", action="store_true", help="scan every repository that is due")

    def run(self) -> None:
        if not self.options["due"]:
            self.actor.require(Right.REVIEW)
            scan_in_view(self.repository, full=self.options["full"])
        elif self.options["full"] or self.options["repo"]:
            raise UserError("--due scans whatever is due, so it takes neither --repo nor --full.")
        else:
            self.print(f"Scans that were due: {run_due_scans()}.")
