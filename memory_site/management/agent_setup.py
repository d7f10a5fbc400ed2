"""What `up`, `setup` and `doctor` share about attaching agents to this installation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings

from ingestion.git import find_worktree
from mcp_bridge.clients import CLIENTS
from mcp_bridge.setup.changes import make_changes
from mcp_bridge.setup.installed import first_entry
from mcp_bridge.setup.launch import Launch, own_program
from mcp_bridge.setup.places import is_installed
from mcp_bridge.setup.report import report
from memory_site import schema
from memory_site.management.terminal import agrees


def local_launch(root: Path | None, options: Mapping[str, Any]) -> Launch:
    """Start agents' servers and hooks on this data directory, as whom `options` name."""
    variables = {"TEAMLORE_HOME": str(settings.DATA_DIR)}
    if model := settings.EMBEDDING_MODEL:
        folder = Path(model).expanduser().absolute()
        variables["TEAMLORE_EMBEDDING_MODEL"] = str(folder) if folder.is_dir() else model
    who = [w for name in ("org", "user") if options.get(name) for w in (f"--{name}", options[name])]
    named = options.get("repo")
    return Launch(
        own_program(),
        tuple(who),
        variables,
        repo=named or str(root or ""),
        always_names_repo=bool(named),
    )


def offer_setup(folders: Sequence[str | Path], options: Mapping[str, Any]) -> None:
    """For `up`: offer to attach the installed agents to each of these checkouts."""
    roots = [worktree.root for worktree in map(find_worktree, folders) if worktree]
    clients = [client for client in CLIENTS.values() if is_installed(client)]
    titles = ", ".join(client.title for client in clients)
    for root in dict.fromkeys(roots):
        if first_entry(root, None):
            print(f"\nAgents are attached to {root}. `teamlore doctor` checks them.")
        elif clients and agrees(f"\nAttach {titles} to {root}?"):
            launch = local_launch(root, options)
            changes = make_changes(clients, root, launch, dry_run=False)
            print(*report(changes, root, launch, dry_run=False), sep="\n")
        else:
            print(f"\nTo attach your coding agents, run this in {root}:\n  teamlore setup")


def prepare_database() -> None:
    """For a command that learns only once it runs that it needs the local database."""
    if settings.EMBEDDED and not schema.embedded_is_current():
        schema.migrate()
