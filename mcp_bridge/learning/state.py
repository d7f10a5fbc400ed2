"""Small private files in the data directory, in which `learn` keeps its place."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from contexts.errors import Conflict, UserError
from contexts.values import fingerprint
from mcp_bridge.team_server import TeamServer


def state_file(kind: str, owner: str) -> Path:
    return settings.DATA_DIR / "learning" / f"{kind}-{fingerprint(owner.encode().hex())}.json"


def read_state(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise UserError(f"{file} is damaged. Delete it, and `learn` starts afresh.") from None


def write_state(file: Path, state: dict[str, Any]) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    # A temporary file has mode 0600 from its first moment.
    with NamedTemporaryFile("w", dir=file.parent, delete=False, encoding="utf-8") as draft:
        json.dump(state, draft)
    Path(draft.name).replace(file)


@contextmanager
def only_run(server: TeamServer | None, repository_id: int) -> Iterator[None]:
    """A second run at the same time would pay for the same calls."""
    owner = f"{server.url if server else 'local'} {repository_id}"
    lock = FileLock(state_file("run", owner).with_suffix(".lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise Conflict("Another `teamlore learn` is at work on this repository.") from None
    try:
        yield
    finally:
        lock.release()
