"""Work out what must change in each file, and change it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from contexts.errors import UserError
from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.setup.files import read_exactly, write_exactly
from mcp_bridge.setup.installed import is_attached
from mcp_bridge.setup.launch import Launch
from mcp_bridge.setup.parts import Part, parts_of
from mcp_bridge.setup.server_part import NAME, ServerPart


@dataclass
class FileChange:
    file: Path
    parts: list[Part] = field(default_factory=list)
    old: str = ""
    new: str = ""
    # Why the file is left as it is.
    problem: str = ""
    # Why our server entry in it is.
    kept: str = ""

    @property
    def outcome(self) -> str:
        if self.new == self.old:
            return "unchanged"
        if self.old and (self.new or self.file.is_symlink()):
            return "updated"
        return "created" if self.new else "deleted"

    def applied_to(self, text: str, launch: Launch | None) -> str:
        for part in self.parts:
            text = part.apply(text, launch)
        return text


def make_changes(
    clients: Sequence[Client],
    root: Path | None,
    launch: Launch | None,
    *,
    dry_run: bool,
    by_name: bool = False,
) -> list[FileChange]:
    """Attach the clients or, with no `launch`, detach them. One bad file stops no other.

    A client with no config for each project is detached from all if the user chose it `by_name`.
    """
    parts: list[Part] = []
    for client in clients:
        from_all = by_name and not launch and not client.servers.place.project
        parts += parts_of(client, None if from_all else root, earlier_too=not launch)
    if launch is None:
        staying = (c for c in CLIENTS.values() if c not in clients and is_attached(c, root))
        shared = {part.file for client in staying for part in parts_of(client, root)}
        parts = [part for part in parts if part.file not in shared]
    changes = _by_file(parts)
    for change in changes:
        try:
            change.old = change.new = read_exactly(change.file)
            # A broken file that we were never in is no obstacle to removal.
            if launch or NAME in change.old or "manage.py" in change.old:
                change.new = change.applied_to(change.old, launch)
                servers = (part for part in change.parts if isinstance(part, ServerPart))
                change.kept = next((part.why_kept(change.new, launch) for part in servers), "")
            if not dry_run:
                _write(change, root)
        except (UserError, OSError) as error:
            change.new, change.problem = change.old, getattr(error, "strerror", "") or str(error)
    return changes


def _by_file(parts: Iterable[Part]) -> list[FileChange]:
    changes: dict[str, FileChange] = {}
    for part in parts:
        changes.setdefault(os.path.realpath(part.file), FileChange(part.file)).parts.append(part)
    return list(changes.values())


def _write(change: FileChange, root: Path | None) -> None:
    if change.outcome == "deleted":
        change.file.unlink()
        with suppress(OSError):  # The first folder that is not empty ends it.
            for folder in change.file.parents:
                if root is None or root not in folder.parents:
                    break
                folder.rmdir()
    elif change.outcome != "unchanged":
        write_exactly(change.file, change.new)
