import sys
from argparse import ArgumentParser
from pathlib import Path

from contexts.errors import UserError
from contexts.models import Freshness
from ingestion.checks import report
from ingestion.checks.checkout import Findings, check_change, check_tree
from ingestion.checks.rules import contexts_for
from ingestion.uses.callers import own_targets
from mcp_bridge.checking.diff import checkout_around, download_contexts
from memory_site.management.team_command import TeamCommand

# Each level also fails on a violation.
_FAILS_ON: dict[str, set[Freshness | None]] = {
    "violated": set(),
    "gone": {Freshness.GONE},
    "changed": {Freshness.GONE, Freshness.CHANGED},
    "touched": {Freshness.GONE, Freshness.CHANGED, None},
}


class Command(TeamCommand):
    help = "List the approved contexts that this checkout's changes violate, outdate or touch."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "base",
            nargs="?",
            default="",
            metavar="BASE",
            help="default: the default branch, or with --staged HEAD",
        )
        parser.add_argument("--format", choices=("text", "github", "json"), default="text")
        parser.add_argument(
            "--json", dest="format", action="store_const", const="json", help="as --format json"
        )
        parser.add_argument("--staged", action="store_true", help="leave out what is not staged")
        parser.add_argument(
            "--all", action="store_true", help="every match of a forbid check, old ones included"
        )
        parser.add_argument(
            "--fail-on", choices=tuple(_FAILS_ON), help="exit with 1 for this, or for worse"
        )

    def run(self) -> None:
        base, staged = self.options["base"], self.options["staged"]
        if base and self.options["all"]:
            raise UserError("--all reads the whole tree, so it takes no BASE.")
        worktree = checkout_around(Path.cwd())
        if server := self.server:
            repo = self.options["repo"]
            repository, contexts, targets = download_contexts(server, worktree, repo)
        else:
            repository, targets = self.repository, own_targets(self.repository)
            contexts = list(contexts_for(repository).prefetch_related("repository"))
        if self.options["all"]:
            findings = check_tree(worktree, contexts, staged=staged)
        else:
            findings = check_change(
                worktree, repository, contexts, base, targets=targets, staged=staged
            )
        self._show(repository.name, findings)
        failing = _FAILS_ON.get(self.options["fail_on"])
        if failing is not None and any(
            impact.violations or impact.becomes in failing for impact in findings.impacts
        ):
            sys.exit(1)

    def _show(self, repo: str, findings: Findings) -> None:
        if self.options["format"] == "json":
            found = [report.impact_json(impact) for impact in findings.impacts]
            self.print_json({"repo": repo, "base": findings.base, "contexts": found})
            return
        as_text = report.tree_lines if self.options["all"] else report.text_lines
        render = report.annotations if self.options["format"] == "github" else as_text
        for line in render(findings.impacts):
            self.print(line)
