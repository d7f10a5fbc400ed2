"""What hooks remember of a session's edits, in a private file on the agent's machine.

It is SQLite for the lock and the rollback: hooks run at the same moment, and are killed on time.
"""

import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from contexts.digests import digest

KEPT_SECONDS = 14 * 86_400
_LOCK_SECONDS = 1
_SCHEMA = """
PRAGMA synchronous = OFF;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS checkouts (root TEXT PRIMARY KEY, state TEXT);
CREATE TABLE IF NOT EXISTS copies (digest TEXT PRIMARY KEY, content BLOB);
"""


def state_file(home: Path, kind: str, *name: object) -> Path:
    return home / "checking" / f"{kind}-{digest(*name)}"


class SessionStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def checkouts(self) -> dict[Path, Any]:
        rows = self._database.execute("SELECT root, state FROM checkouts")
        return {Path(json.loads(root)): json.loads(state) for root, state in rows}

    def save(self, root: Path, state: object) -> None:
        row = json.dumps(str(root)), json.dumps(state)
        self._database.execute("REPLACE INTO checkouts VALUES (?, ?)", row)

    def keep_copy(self, content: bytes) -> str:
        name = hashlib.blake2b(content, digest_size=12).hexdigest()
        if not self._database.execute("SELECT 1 FROM copies WHERE digest = ?", [name]).fetchone():
            row = name, zlib.compress(content, 1)
            self._database.execute("INSERT INTO copies VALUES (?, ?)", row)
        return name

    def copy(self, name: str) -> bytes | None:
        found = self._database.execute("SELECT content FROM copies WHERE digest = ?", [name])
        return next((zlib.decompress(content) for (content,) in found), None)


@contextmanager
def open_session(home: Path, session: str) -> Iterator[SessionStore]:
    """Other hooks of the session wait until this one is done."""
    file = state_file(home, "session", session)
    if not file.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.parent.mkdir(mode=0o700, exist_ok=True)
        _forget_old(file.parent)
    with closing(sqlite3.connect(file, timeout=_LOCK_SECONDS, isolation_level=None)) as database:
        database.executescript(_SCHEMA)
        yield SessionStore(database)
        database.commit()


def _forget_old(folder: Path) -> None:
    for file in folder.iterdir():
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink()
