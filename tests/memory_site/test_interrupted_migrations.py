"""A migration that is killed at any point leaves a database that the next command finishes."""

import sqlite3
import sys
from contextlib import closing

import pytest

from tests.installation import MANAGE, Installation

# Runs `teamlore migrate` in one child after another. Each dies as it is about to record a
# migration that no earlier child died at, so every migration is killed once with its work done.
KILLED_AT_EVERY_MIGRATION = f"""
import os, sys
sys.path.insert(0, {str(MANAGE.parent)!r})
from memory_site import schema, startup
startup.start(web=True, prepare=False)
from django.db.migrations.recorder import MigrationRecorder

record, killed = MigrationRecorder.record_applied, set()
while True:
    reader, writer = os.pipe()
    if not os.fork():
        def die_once(self, app, name):
            if f"{{app}}.{{name}}" not in killed:
                os.write(writer, f"{{app}}.{{name}}".encode())
                os._exit(9)
            record(self, app, name)
        MigrationRecorder.record_applied = die_once
        schema.migrate()
        os._exit(0)
    os.close(writer)
    if (code := os.waitstatus_to_exitcode(os.wait()[1])) != 9:
        print(len(killed))
        sys.exit(code)
    killed.add(os.read(reader, 200).decode())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_every_migration_survives_a_kill(database, tmp_path, request):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else ""
    home, variables = tmp_path / "home", {"TEAMLORE_DATABASE_URL": url}
    killer = Installation(home, (sys.executable, "-c", KILLED_AT_EVERY_MIGRATION), **variables)
    kills = int(killer.run().stdout)
    teamlore = Installation(home, **variables)
    assert kills == teamlore.run("showmigrations").stdout.count("[X]") > 20
    teamlore.run("backup", tmp_path / "lore.zip")
    assert not list(home.glob("*unfinished*"))


def test_tables_whose_migration_was_never_recorded_are_taken_up(installation, tmp_path):
    with closing(sqlite3.connect(installation.home / "teamlore.sqlite3")) as database, database:
        database.execute("DELETE FROM django_migrations WHERE app = 'sessions'")
    installation.run("backup", tmp_path / "lore.zip")
    assert "[X] 0001_initial" in installation.run("showmigrations", "sessions").stdout
