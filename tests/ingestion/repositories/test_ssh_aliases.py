import pytest

from ingestion.git import find_worktree
from ingestion.repositories.checkout import identify
from tests.gitrepo import GitRepo


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / ".ssh/conf.d").mkdir(parents=True)
    (tmp_path / ".ssh/conf.d/a").write_text("Host work\nHostName included.example\n")

    def of(config, remote="git@work:acme/shop.git"):
        (tmp_path / ".ssh/config").write_bytes(config.encode())
        worktree = find_worktree(GitRepo(tmp_path / "shop", remote))
        return [identity.removesuffix("/acme/shop") for identity in identify(worktree).remotes]

    return of


@pytest.mark.parametrize(
    ("config", "host"),
    [
        ("Host work\n  HostName github.com\n", "github.com"),
        ('\ufeffhost=other WORK # Mine\r\n\thostname = "SSH.GitHub.com"\r\n', "github.com"),
        ("Host w*\nHostName %h.example\nHost work\nHostName later.example\n", "work.example"),
        ("Include conf.d/*\nInclude config\n", "included.example"),
        ("Include ~/.ssh/conf.d/a\n", "included.example"),
    ],
)
def test_an_alias_has_its_real_host_first(hosts, config, host):
    assert hosts(config) == [host, "work"]


@pytest.mark.parametrize(
    "config",
    [
        "Host other\nHostName github.com\n",
        "Host w* !work\nHostName github.com\n",
        "Host *\nHostName proxy.example\n",
        "Host work\nHostName localhost\n",
        "Host work\nHostName 10.0.0.5\n",
        "Host work\nMatch exec true\nHostName github.com\n",
    ],
)
def test_what_does_not_name_one_server_is_left_alone(hosts, config):
    assert hosts(config) == ["work"]


def test_a_full_host_name_stays_first_and_https_has_no_aliases(hosts):
    config = "Host git.example\nHostName gateway.example\n"
    assert hosts(config, "git@git.example:acme/shop") == ["git.example", "gateway.example"]
    assert hosts(config, "https://git.example/acme/shop") == ["git.example"]
