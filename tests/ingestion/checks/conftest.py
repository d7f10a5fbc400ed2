import pytest

from tests.ingestion.checks.app import App


@pytest.fixture
def app(owner, tmp_path):
    return App(owner, tmp_path / "shop")
