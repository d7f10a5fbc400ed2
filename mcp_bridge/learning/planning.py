"""From what a person asked `learn` for, to the calls that it would make."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from contexts.errors import UserError
from contexts.models import Repository
from ingestion.git import Snapshot, Worktree, find_worktree
from ingestion.github.link import github_link
from ingestion.learning.calls import Call, plan_calls
from ingestion.learning.layout import Layout
from ingestion.learning.material import Ledger
from ingestion.learning.sources import NEED_DATABASE, repository_material
from ingestion.learning.sources.documents import documents
from ingestion.repositories.sources import checkout_tip, latest_snapshot
from ingestion.scanning.lock import scan_lock
from mcp_bridge.headless.recipes import RECIPES
from mcp_bridge.learning import recipients
from mcp_bridge.learning.conversations import Conversations
from mcp_bridge.setup.installed import repository_on
from mcp_bridge.team_server import TeamServer
from proposals.lessons import SOURCES


class Request(NamedTuple):
    files: Sequence[Path]
    # Empty for the default: every source, or none if there are files.
    sources: Sequence[str]
    # Empty for the default: each conversation to its own client.
    recipient: str
    budget: int
    is_dry_run: bool


class Target(NamedTuple):
    # With a team server, it is not saved, and has only its id, name and branch.
    repository: Repository
    worktree: Worktree | None
    server: TeamServer | None = None


def target_on_server(server: TeamServer, folder: Path, name: str | None) -> Target:
    if (worktree := find_worktree(folder)) is None:
        raise UserError("With a team server, run `learn` inside a checkout.")
    if server.whoami()["right"] == "read":
        raise UserError(f"Your token for {server.url} may only read, so it cannot propose.")
    row = repository_on(server, worktree, name)
    if row is None:
        raise UserError(f"{server.url} has no repository for this checkout. Name it with --repo.")
    return Target(
        Repository(id=row["id"], name=row["name"], branch=row["branch"]), worktree, server
    )


@contextmanager
def planned_calls(
    request: Request, target: Target, ledger: Ledger, notice: Callable[[str], None]
) -> Iterator[list[Call]]:
    """However the block ends, transcripts are bookmarked as far as they have been answered."""
    repository, worktree, _ = target
    sources = _sources(request, target)
    if "reviews" in request.sources and not github_link(repository):
        notice(f"{repository.name} is not linked to GitHub, so it has no reviews to read.")
    with _snapshot(target) as snapshot, ExitStack() as afterwards:
        materials = repository_material(sources, repository, snapshot, ledger, notice)
        if request.files:
            root = worktree.root if worktree else None
            materials.insert(0, documents(request.files, root, snapshot, ledger, notice))
        if "conversations" in sources and worktree:
            conversations = Conversations(worktree, ledger, notice)
            held = conversations.materials()
            if not request.is_dry_run:
                afterwards.callback(conversations.save_bookmarks)
            if not request.recipient:
                runnable = RECIPES if request.is_dry_run else recipients.available()
                held = list(recipients.for_own_clients(held, runnable, notice))
            materials += held
        yield plan_calls(materials, Layout(snapshot), request.budget)


def _sources(request: Request, target: Target) -> Sequence[str]:
    elsewhere = NEED_DATABASE if target.server else ()
    for source in request.sources:
        if target.server and source in elsewhere:
            raise UserError(f"--from {source} runs where the database is: on {target.server.url}.")
        if source == "conversations" and not target.worktree:
            raise UserError("Conversations are found by their folder. Run this in a checkout.")
    if request.sources or request.files:
        return request.sources
    return [source for source in SOURCES if source not in elsewhere]


def _snapshot(target: Target) -> Snapshot:
    """The branch that is scanned: work in progress teaches nothing yet."""
    repository, worktree, _ = target
    if worktree:
        return Snapshot(worktree.git, checkout_tip(worktree, repository.branch))
    with scan_lock(repository.pk) as is_free:
        if not is_free:
            raise UserError(f"{repository.name} is being scanned. Try again when that is done.")
        return latest_snapshot(repository)
