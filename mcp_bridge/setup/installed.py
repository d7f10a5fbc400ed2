"""Read back what `setup` has written."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from contexts.errors import UserError
from ingestion.git.worktree import Worktree, find_worktree
from ingestion.repositories.checkout import identify
from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.setup.files import read_exactly
from mcp_bridge.setup.parts import parts_of
from mcp_bridge.setup.server_part import ServerPart, option_of
from mcp_bridge.team_server import ServerError, TeamServer, base_url, find_server, stored_tokens


def server_entries(client: Client, root: Path | None) -> Iterator[dict[str, Any]]:
    """Our entries for a checkout or, given None, for the user. A broken file has none."""
    if root and not client.servers.place.project:
        return
    for part in parts_of(client, root):
        with suppress(UserError, OSError):
            if isinstance(part, ServerPart) and (entry := part.entry_in(read_exactly(part.file))):
                yield entry


def is_attached(client: Client, root: Path | None) -> bool:
    return any(server_entries(client, root))


def first_entry(*scopes: Path | None) -> dict[str, Any]:
    """Our first server entry in these scopes: checkouts, or None for the user's own config."""
    entries = (e for root in scopes for c in CLIENTS.values() for e in server_entries(c, root))
    return next(entries, {})


def pinned_repo(root: Path | None) -> str | None:
    """What `setup --repo` named. Only then do clients that start in the project carry a name."""
    clients = (client for client in CLIENTS.values() if client.servers.starts_in_project)
    names = (option_of(e, "--repo") for client in clients for e in server_entries(client, root))
    return next(filter(None, names), None)


def repository_on(
    server: TeamServer, worktree: Worktree, name: str | None
) -> dict[str, Any] | None:
    """The server's repository of that name or, without one, the one with the checkout's remote."""
    if name:
        return server.repository(name)
    remotes = list(identify(worktree).remotes)
    try:
        return server.first_repository(remotes) if remotes else None
    except ServerError as error:
        if error.status != 404:
            raise
        return None


def configured_server(folder: Path, url: str | None = None) -> TeamServer | None:
    """The team server that `url` or TEAMLORE_URL names, else the one set up for this checkout."""
    if server := find_server(url):
        return server
    worktree = find_worktree(folder)
    return server_in(first_entry(worktree and worktree.root, None))


def server_in(entry: dict[str, Any]) -> TeamServer | None:
    """Anyone may have committed the URL, so it gets no token but one that was stored for it."""
    if not (written := option_of(entry, "--url")):
        return None
    url = base_url(written)
    if token := stored_tokens().get(url):
        return TeamServer(url, token)
    raise UserError(
        f"This project is set up for {url}, and you have no token stored for it. If that is "
        f"your team's server, run: teamlore setup --url {url} --token TOKEN"
    )
