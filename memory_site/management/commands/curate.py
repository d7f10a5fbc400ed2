from argparse import ArgumentParser
from pathlib import Path

from ingestion.learning.curation import curation_prompt
from memory_site.management.repo_command import RepoCommand


class Command(RepoCommand):
    help = "Print a prompt with which your coding agent refines proposals and finds more"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--path", metavar="P", default="", help="only this file or folder")

    def run(self) -> None:
        self.print(curation_prompt(self.actor, self.located, self.options["path"], Path.cwd()))
