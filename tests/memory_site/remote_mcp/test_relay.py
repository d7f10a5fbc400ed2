"""`run_mcp --url` on a machine that has no database."""

import json

import pytest

from tests.gitrepo import GitRepo
from tests.installation import Installation, free_port
from tests.mcp_client import over_stdio

eras = pytest.mark.parametrize("era", ["legacy", "auto"])


@pytest.fixture(scope="module")
def token(team):
    return team.token()


@pytest.fixture
def laptop(tmp_path, token):
    installation = Installation(tmp_path / "home", TEAMLORE_TOKEN=token)
    yield installation
    assert not list(installation.home.glob("*.sqlite3"))


def clone(folder, remote):
    repo = GitRepo(folder, remote=remote)
    repo.commit({"pay/client.py": "x = 1\n"})
    return repo


@eras
def test_it_names_the_checkout_and_makes_paths_relative(team, laptop, tmp_path, era):
    shop = clone(tmp_path / "my copy", "https://user:secret@github.com/acme/shop").path
    docs = clone(tmp_path / "other", "git@github.com:acme/docs.git").path
    with over_stdio(laptop, "--url", f"{team.url}/mcp", cwd=shop / "pay", mode=era) as session:
        assert (session.client.protocol_version == "2026-07-28") == (era == "auto")
        for paths in ([str(shop / "pay/client.py")], ["client.py"], '["pay/client.py"]'):
            assert "Rule of shop" in session.call("get_context", paths=paths)
        assert "Rule of shop" in session.call("get_context", paths=f"a.py, {shop}/pay/client.py")
        assert "Rule of docs" in session.call("get_context", paths=[str(docs / "pay/client.py")])
        assert "Change files" in session.call("git_memory", action="files", files=["client.py"])
        fields = {"kind": "plan", "summary": f"Relayed {era}", "why": "Why"}
        assert "outside" in session.error("propose_context", **fields, scope={"paths": ["/etc/x"]})
        file = str(shop / "pay/client.py")
        session.call(
            "propose_context", **fields, scope={"paths": [file]}, evidence=[{"path": file}]
        )
    proposals = team.installation.json("proposals", "--repo", "acme/shop")
    [stored] = [each for each in proposals if each["summary"] == fields["summary"]]
    assert stored["scope_paths"] == [stored["evidence"][0]["path"]] == ["pay/client.py"]


def test_a_notebook_follows_its_project_and_not_the_launch_folder(team, laptop, tmp_path):
    one, two = (clone(tmp_path / n, "git@github.com:me/unconnected.git").path for n in "ab")
    (plain := tmp_path / "no git").mkdir()
    with over_stdio(laptop, "--url", team.url, cwd=team.shop) as session:
        for project in (team.shop, one, plain):
            assert "Registered new" in session.call("init_project", projectPath=str(project))
        session.call(
            "update_memory", projectIdOrPath=str(one / "pay"), sections={"progress": "Half"}
        )
        package = {"projectPath": str(one / "pay"), "projectName": "Package"}
        assert "Package" not in session.call("init_project", **package)
        assert "Reconnected" in session.call("init_project", projectPath=str(two))
        assert "Half" in session.call("load_memory", projectIdOrPath=str(two))
        assert "Half" not in session.call("load_memory", projectIdOrPath=".")


def test_a_fork_gets_its_upstreams_context(team, laptop, tmp_path):
    fork = clone(tmp_path / "fork", "git@github.com:someone/shop.git")
    fork.git("remote", "add", "upstream", "https://github.com/acme/shop.git")
    laptop.env["TEAMLORE_URL"] = team.url
    with over_stdio(laptop, cwd=fork.path) as session:
        assert "Rule of shop" in session.call("get_context", paths=["pay/client.py"])


@pytest.mark.parametrize("remote", [None, "git@github.com:hobby/shop.git"])
def test_another_checkout_never_gets_the_only_visible_repository(team, laptop, tmp_path, remote):
    laptop.env["TEAMLORE_TOKEN"] = team.token("--repo", "acme/shop")
    with over_stdio(
        laptop, "--url", team.url, cwd=clone(tmp_path / "shop", remote).path
    ) as session:
        assert "No repository is connected as" in session.error("get_context", paths=["pay"])


@eras
def test_an_unreachable_server_is_a_tool_error(laptop, era):
    url = f"http://127.0.0.1:{free_port()}"
    with over_stdio(laptop, "--url", url, mode=era) as session:
        assert "get_context" in [tool.name for tool in session.ask("list_tools").tools]
        assert f"{url} cannot be reached" in session.error("get_context")


def test_a_refused_or_missing_token_says_where_to_get_one(team, laptop, tmp_path):
    laptop.env["TEAMLORE_TOKEN"] = "tlore_revoked"
    with over_stdio(laptop, "--url", team.url, "--tools", "history") as session:
        assert [tool.name for tool in session.ask("list_tools").tools] == ["git_memory"]
        assert f"{team.url}/admin/settings/" in session.error("git_memory", action="summary")
    laptop.env |= {"TEAMLORE_TOKEN": "${TEAMLORE_TOKEN}", "XDG_CONFIG_HOME": str(tmp_path)}
    assert "There is no token" in laptop.error("run_mcp", "--url", team.url)


def test_garbage_gets_an_error_and_the_relay_goes_on(team, laptop):
    requests = ["{", "[]", "", '{"id": 1, "method": "tools/call", "params": 7}']
    requests.append('{"jsonrpc": "2.0", "id": 2, "method": "ping"}')
    lines = laptop.run(
        "run_mcp", "--url", team.url, input="\r\n".join(requests)
    ).stdout.splitlines()
    replies = sorted(
        (str(reply["id"]), "error" in str(reply).lower()) for reply in map(json.loads, lines)
    )
    assert replies == [("1", True), ("2", False), ("None", True), ("None", True)]


def test_a_file_that_only_the_laptop_has_gets_its_callees_context(team, laptop, tmp_path):
    lib = GitRepo(tmp_path / "lib", remote="git@github.com:acme/tools.git")
    lib.commit({"pay.py": "def charge(): ...\n"})
    rule = {"kind": "constraint", "summary": "Never retry", "scope_callers": True}
    rule |= {"scope_paths": ["pay.py"], "scope_symbols": ["charge"]}
    (tmp_path / "rule.jsonl").write_text(json.dumps(rule))
    team.installation.run("connect", lib.path)
    team.installation.run("import_contexts", tmp_path / "rule.jsonl", "--approve", cwd=lib.path)
    lib.write({"job.py": "import pay\npay.charge()\n", "other.py": "battery.charge()\n"})
    with over_stdio(laptop, "--url", team.url, cwd=lib.path) as session:
        assert "Applies here: job.py uses charge" in session.call("get_context", paths=["job.py"])
        assert "Never retry" not in session.call("get_context", paths=["other.py"])
