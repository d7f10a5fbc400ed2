import os
import shutil
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.test import Client
from hypothesis import settings as hypothesis_settings

from contexts.access import Actor
from contexts.accounts import create_organization
from contexts.models import Repository, Role
from tests.browser import chromium
from tests.factories import join
from tests.installation import Installation
from tests.services import PostgresServer, RedisServer, find_postgresql

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def need(found, what):
    """Skip without an outside part, except where all of them are required."""
    if not found and os.environ.get("TEAMLORE_TEST_REQUIRE_ALL"):
        pytest.fail(f"needs {what}")
    return found or pytest.skip(f"needs {what}")


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path_factory, monkeypatch):
    settings.DATA_DIR = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("TEAMLORE_HOME", str(settings.DATA_DIR))
    return settings.DATA_DIR


@pytest.fixture
def owner(db):
    return Actor.of(create_organization("Acme", "owner@acme.test"))


@pytest.fixture
def reviewer(owner):
    return join(owner.organization, "reviewer@acme.test", Role.REVIEWER)


@pytest.fixture
def member(owner):
    return join(owner.organization, "member@acme.test", Role.MEMBER)


@pytest.fixture
def stranger(owner):
    """The owner of another organization."""
    return Actor.of(create_organization("Other", "owner@other.test"))


@pytest.fixture
def repository(owner):
    return Repository.objects.create(
        organization=owner.organization, name="acme/shop", web_url="https://github.com/acme/shop"
    )


@pytest.fixture
def signed_in():
    def client_of(actor):
        client = Client()
        client.force_login(actor.user)
        return client

    return client_of


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parent.parent.parent / "shared"
    if not (folder / "yardstick").is_dir():
        pytest.skip("needs the evaluation sets in ../shared")
    return folder


@pytest.fixture(scope="session")
def _migrated_home(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("migrated") / "home")
    installation.run("migrate")
    return installation.home


@pytest.fixture
def installation(tmp_path, _migrated_home):
    """A laptop installation with an empty database."""
    return Installation(shutil.copytree(_migrated_home, tmp_path / "teamlore-home"))


@pytest.fixture(scope="session")
def postgres_server():
    """A server of the tests' own. One that stops it starts it again."""
    with PostgresServer(need(find_postgresql(), "PostgreSQL's initdb")) as server:
        yield server


@pytest.fixture
def new_postgres_url(postgres_server):
    """Makes a new, empty PostgreSQL database each time that it is called."""
    import psycopg

    def create():
        name = f"teamlore_{uuid.uuid4().hex}"
        with psycopg.connect(postgres_server.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return urlsplit(postgres_server.url)._replace(path=f"/{name}").geturl()

    return create


@pytest.fixture
def postgres_url(new_postgres_url):
    return new_postgres_url()


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(need(shutil.which("redis-server"), "redis-server"), tmp_path) as server:
        yield server


@pytest.fixture
def page():
    """A page in a real browser. Use it with `installation`: Playwright's loop bars the ORM."""
    with chromium(need) as browser:
        page = browser.new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
        assert not errors
