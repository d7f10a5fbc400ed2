"""Say what `setup` did."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mcp_bridge.setup.changes import FileChange
from mcp_bridge.setup.launch import Launch

_WOULD = {"created": "would create", "updated": "would update", "deleted": "would delete"}


def shown(file: Path, root: Path | None) -> str:
    return file.relative_to(root).as_posix() if root and root in file.parents else str(file)


def report(
    changes: Sequence[FileChange], root: Path | None, launch: Launch | None, *, dry_run: bool
) -> Iterator[str]:
    for change in changes:
        name = shown(change.file, root)
        clients = " and ".join(dict.fromkeys(part.client.title for part in change.parts))
        what = f"{clients}: {', '.join(dict.fromkeys(part.title for part in change.parts))}"
        if change.problem:
            yield f"{'left alone':<12} {name}, because {change.problem}."
            if launch:
                yield f"Add this to it by hand ({what}):\n\n{change.applied_to('', launch)}"
        elif (launch and not change.kept) or change.outcome != "unchanged":
            outcome = _WOULD.get(change.outcome, change.outcome) if dry_run else change.outcome
            yield f"{outcome:<12} {name} ({what})"
        if change.kept:
            yield f"{'kept':<12} {name}: {change.kept}."
    changed = [part.client for c in changes if c.outcome != "unchanged" for part in c.parts]
    if launch is None and not changed and not any(c.problem or c.kept for c in changes):
        yield "Nothing of teamlore's was found to remove."
    if launch and not dry_run:
        steps = (f"{client.title}: {client.next_step}" for client in changed if client.next_step)
        yield from dict.fromkeys(steps)
        if changed and root and not launch.portable:
            yield "These files name paths on this machine. To share them, set up with --url."
