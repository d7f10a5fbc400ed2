import shutil

import pytest

from tests.gitrepo import GitRepo


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home with no transcripts, and a PATH with git and no coding agent."""
    home = tmp_path / "home"
    (home / "bin").mkdir(parents=True)
    (home / "bin/git").symlink_to(shutil.which("git"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(home / "bin"))
    return home


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    checkout = GitRepo(tmp_path / "my-shop", remote="https://git.example.com/acme/shop.git")
    checkout.commit({"pay/client.py": "def charge(order):\n    return post(order)\n"}, "feat: Pay")
    monkeypatch.chdir(checkout)
    return checkout
