import uuid

import pytest

from tests.mcp_bridge.laptop import laptop, load_knowledge, shop


@pytest.fixture(scope="module")
def world(tmp_path_factory, _migrated_home):
    folder = tmp_path_factory.mktemp("hooks")
    machine, repo = laptop(folder, _migrated_home), shop(folder)
    load_knowledge(machine, repo)
    return machine, repo


@pytest.fixture
def session():
    return uuid.uuid4().hex
