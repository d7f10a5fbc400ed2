import sys
from argparse import ArgumentParser
from pathlib import Path

from django.db.models import Q

from contexts.errors import UserError
from contexts.models import Context, Freshness, Repository, Status
from ingestion.checks import report
from ingestion.checks.impact import context_impacts, up_to_checkout
from ingestion.checks.transfer import anchored_context
from ingestion.git import Snapshot, Worktree, find_worktree
from ingestion.git.branches import has_default_branch
from ingestion.repositories.checkout import identify
from ingestion.repositories.sources import checkout_tip
from mcp_bridge.team_server import TeamServer, find_server
from memory_site.management.repo_command import RepoCommand

_FAILS_ON: dict[str, set[Freshness | None]] = {
    "gone": {Freshness.GONE},
    "changed": {Freshness.GONE, Freshness.CHANGED},
    "touched": {Freshness.GONE, Freshness.CHANGED, None},
}
_FETCH = "If this is a shallow clone, fetch its history (actions/checkout: fetch-depth: 0)."


class Command(RepoCommand):
    help = "List the approved contexts that this checkout's changes touch or would outdate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "base",
            nargs="?",
            metavar="BASE",
            help="default: the default branch, or with --staged HEAD",
        )
        parser.add_argument("--format", choices=("text", "github", "json"), default="text")
        parser.add_argument("--staged", action="store_true", help="leave out what is not staged")
        parser.add_argument(
            "--fail-on", choices=tuple(_FAILS_ON), help="exit with 1 for this, or for worse"
        )
        parser.add_argument("--url", help="a team server; default: TEAMLORE_URL")

    def run(self) -> None:
        worktree = find_worktree(Path.cwd())
        if worktree is None or worktree.root == worktree.git_dir:
            raise UserError("check_diff reads a change from git. Run it inside a checkout.")
        server = find_server(self.options["url"])
        repository, contexts = self._remote(server, worktree) if server else self._local()
        with Snapshot.open(worktree.root) as head:
            base = self._base(head, worktree, repository)
            change = up_to_checkout(base, head, worktree, staged=self.options["staged"])
            impacts = context_impacts(contexts, change, repository.scanned_commit)
        if self.options["format"] == "json":
            found = [report.impact_json(impact) for impact in impacts]
            self.print_json({"repo": repository.name, "base": base.commit, "contexts": found})
        else:
            render = report.annotations if self.options["format"] == "github" else report.text_lines
            for line in render(impacts):
                self.print(line)
        failing = _FAILS_ON.get(self.options["fail_on"], set())
        if any(impact.becomes in failing for impact in impacts):
            sys.exit(1)

    def _local(self) -> tuple[Repository, list[Context]]:
        ours = Q(repository=self.repository) | Q(repository=None)
        active = Context.objects.visible_to(self.actor).filter(ours, status=Status.ACTIVE)
        return self.repository, list(active.prefetch_related("repository"))

    def _remote(self, server: TeamServer, worktree: Worktree) -> tuple[Repository, list[Context]]:
        remotes = list(identify(worktree).remotes)
        row = server.first_repository([self.options["repo"]] if self.options["repo"] else remotes)
        fields = {field: row[field] for field in ("id", "name", "branch", "scanned_commit")}
        repository = Repository(**fields)
        rows = server.pages(f"repos/{repository.pk}/anchors")
        return repository, [anchored_context(row, repository) for row in rows]

    def _base(self, head: Snapshot, worktree: Worktree, repository: Repository) -> Snapshot:
        """Where the change left BASE: what BASE has done since is no part of it."""
        named = self.options["base"] or ("HEAD" if self.options["staged"] else "")
        if named:
            commit = head.git.resolve(named) or head.git.resolve(f"origin/{named}")
        else:
            commit = checkout_tip(worktree, repository.branch)
            # With no default branch in sight, HEAD would be compared with itself and always pass.
            if commit == head.commit != repository.scanned_commit and (
                head.shallow or not (repository.branch or has_default_branch(head.git))
            ):
                raise UserError(f"The default branch is not in this clone. Name a BASE. {_FETCH}")
        if commit is None:
            raise UserError(f"There is no branch or commit named {named!r}. {_FETCH}")
        if base := head.at(head.git.merge_base(commit, head.commit) or ""):
            return base
        raise UserError(f"HEAD shares no history with {named or 'the default branch'}. {_FETCH}")
