"""`check_diff` against a team server, and as an agent reads it. No code leaves the machine."""

from collections.abc import Sequence
from pathlib import Path

from contexts.errors import Invalid, UserError
from contexts.models import Context, Repository
from ingestion.checks.checkout import check_change
from ingestion.checks.report import text_lines
from ingestion.checks.transfer import anchored_context
from ingestion.git import Worktree, find_worktree
from ingestion.repositories.checkout import identify
from ingestion.uses.targets import Targets
from mcp_bridge.local_matching import local_matcher
from mcp_bridge.team_server import TeamServer

_BUDGET = 8_000
_VIOLATIONS_SHOWN = 10


def checkout_around(folder: Path | None) -> Worktree:
    worktree = find_worktree(folder) if folder else None
    if worktree is None or worktree.root == worktree.git_dir:
        raise UserError("check_diff reads a change from git. Run it inside a checkout.")
    return worktree


def download_contexts(
    server: TeamServer, worktree: Worktree, repo: str | None
) -> tuple[Repository, list[Context], Targets | None]:
    """None of it is saved: this machine need not have a database."""
    row = server.first_repository([repo] if repo else identify(worktree).remotes)
    fields = {field: row[field] for field in ("id", "name", "branch", "scanned_commit")}
    repository = Repository(**fields)
    rows = server.pages(f"repos/{repository.pk}/anchors")
    contexts = [anchored_context(row, repository) for row in rows]
    if not any(context.scope_callers for context in contexts):
        return repository, contexts, None
    return repository, contexts, local_matcher(server, str(repository.pk)).targets()


def diff_text(
    worktree: Worktree,
    repository: Repository,
    contexts: Sequence[Context],
    targets: Targets | None,
    base: str,
) -> str:
    impacts = check_change(worktree, repository, contexts, base.strip(), targets=targets).impacts
    heading, *items = "\n".join(text_lines(impacts, _VIOLATIONS_SHOWN)).split("\n\n")
    parts, room = [heading], _BUDGET
    for number, item in enumerate(items):
        if (room := room - len(item)) < 0 and number:
            parts.append(f"And {len(items) - number} more, which `teamlore check_diff` lists.")
            break
        parts.append(item)
    return "\n\n".join(parts)


def relayed_diff_text(server: TeamServer, folder: Path, repo: str | None, base: object) -> str:
    if not isinstance(base, str | None):
        raise Invalid("base", "must be text")
    worktree = checkout_around(folder)
    return diff_text(worktree, *download_contexts(server, worktree, repo), base or "")
