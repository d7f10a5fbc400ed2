import json
import shutil
from dataclasses import replace

import pytest

from contexts.access import Right
from contexts.models import Notebook, NotebookAlias, Remote, Repository
from notebooks.locate import active_context
from tests.gitrepo import GitRepo
from tests.mcp_client import over_stdio


def test_two_clients_in_two_clones_share_a_notebook(installation, tmp_path):
    origin = GitRepo(tmp_path / "origin")
    origin.commit({"a.py": ""})
    one, two = (str(origin.clone(tmp_path / name)) for name in ("one", "two"))
    with over_stdio(installation, cwd=one) as first, over_stdio(installation, cwd=two) as second:
        assert "Registered new project" in first.call("init_project", projectPath=one)
        first.call("update_memory", projectIdOrPath=one, sections={"decisions": "Use queues."})
        reconnected = second.call("init_project", projectPath=two)
        assert "Reconnected" in reconnected
        assert "fill the empty sections with update_memory: overview" in reconnected
        assert "Use queues." in second.call("load_memory", projectIdOrPath=two)
        first.call("update_memory", projectIdOrPath=one, sections={"decisions": "Use two."})
        stale = second.error("update_memory", projectIdOrPath=two, sections={"decisions": "No."})
        assert "Use two." in stale
        assert second.call("list_projects").count("\n- ") == 0


def test_the_tool_list_is_small_and_either_group_can_be_left_out(installation):
    def tools(*arguments):
        with over_stdio(installation, *arguments) as session:
            listed = session.ask("list_tools").tools
        return {t.name: t.model_dump(by_alias=True, exclude_none=True) for t in listed}

    everything = tools()
    assert len(json.dumps(list(everything.values()))) < 8000
    assert everything.keys() - tools("--tools", "context,notebook") == {"git_memory"}
    assert len(everything.keys() - tools("--tools", "context,history")) == 7


@pytest.mark.parametrize(
    "url",
    [
        "https://bo:s3cret@GitHub.com/Acme/shop/",
        "ssh://git@github.com/acme/shop",
        "github.com/acme/shop",
    ],
)
def test_a_remote_in_any_spelling_matches_and_moves_the_path(agent, tmp_path, url):
    first = agent.id()
    assert agent.at(tmp_path / "new/place").id(gitRemoteUrl=url) == first
    assert (tmp_path / "new/place").is_dir()
    assert Notebook.objects.get().path == str(tmp_path / "new/place")
    assert "s3cret" not in str([*Notebook.objects.values(), *NotebookAlias.objects.values()])


def test_namesakes_share_nothing(agent, tmp_path):
    agent.write(overview="Work.")
    hobby = agent.at(GitRepo(tmp_path / "hobby/shop"))
    assert "init_project" in hobby.error("load_memory")
    assert hobby.id() != agent.id()
    assert "Work." not in hobby.call("load_memory")
    assert "Several projects are named shop" in agent.at("shop").error("load_memory")


def test_subfolders_and_worktrees_are_the_project(client, owner, tmp_path):
    repo = GitRepo(tmp_path / "mono")
    repo.commit({"packages/web/a.js": ""})
    repo.git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    linked = client(owner, tmp_path / "linked/packages/web", folder=tmp_path / "linked")
    linked.init()
    linked.write(progress="Half done.")
    repo.git("worktree", "remove", str(tmp_path / "linked"))
    main = client(owner, ".", folder=repo.path / "packages/web")
    assert main.read("progress") == main.at(repo).read("progress") == "Half done."
    assert "No notebook matches" in main.at("0123456789ab").error("load_memory")


def test_a_home_folder_in_git_does_not_join_its_projects(agent, tmp_path, monkeypatch):
    home = GitRepo(tmp_path / "home").path
    monkeypatch.setenv("HOME", str(home))
    assert agent.at(home / "a").id() != agent.at(home / "b").id()


def test_a_different_remote_overrides_the_path_and_can_be_relinked(agent, repo):
    first = agent.id()
    agent.write(overview="Hats.")
    repo.set_remote("git@work-alias:acme/shop.git")
    assert f'projectId "{first}"' in agent.error("load_memory")
    assert f'projectId "{first}"' in agent.init()
    assert "Hats." not in agent.call("load_memory")
    repo.set_remote("https://github.com/acme/shop")
    assert agent.read("overview") == "Hats."
    repo.set_remote("git@work-alias:acme/shop.git")
    assert agent.id(projectId=first) == first
    assert agent.read("overview") == "Hats."


def test_a_moved_folder_without_a_remote_is_offered_its_notes(agent, tmp_path):
    first = agent.at(tmp_path / "a/notes").id()
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert f'projectId "{first}"' in agent.at(tmp_path / "b/notes").init()


def test_a_fork_gets_the_notebook_of_its_upstream(agent, tmp_path):
    fork = GitRepo(tmp_path / "fork", remote="git@github.com:bo/shop.git")
    fork.set_remote("https://github.com/acme/shop", "upstream")
    assert "Matched by the remote github.com/acme/shop" in agent.at(fork).init()


def test_a_submodule_names_its_parent(agent, repo, tmp_path):
    library = GitRepo(tmp_path / "library")
    library.commit({"a.py": ""})
    repo.git("submodule", "add", "--quiet", str(library), "lib")
    assert "submodule of shop" in agent.at(repo.path / "lib").error("load_memory")


def test_spellings_of_a_path(client, owner, tmp_path):
    remote = client(owner, "C:\\Work\\Shop")
    assert len({remote.at(p).id() for p in (remote.path, "c:/work/shop/", "/mnt/c/Work/Shop")}) == 1
    assert remote.at("\\\\wsl$\\Ubuntu\\home\\bo\\x").id() == remote.at("/home/bo/x/").id()
    assert remote.at("/home/bo/X").id() != remote.at("/home/bo/x").id()
    assert client(owner, remote.path, folder=tmp_path).id() == remote.id()
    assert list(tmp_path.iterdir()) == []


def test_over_http_a_path_is_only_a_label(client, owner, repo, tmp_path):
    remote = client(owner, repo.path)
    assert "github.com" not in remote.init(autoInitialize=True)
    assert "cannot see your folder" in remote.error("scan_project_structure")
    assert "app.py" not in remote.call("load_memory") + remote.call("prune_memory")
    remote.at(tmp_path / "missing").init()
    assert not (tmp_path / "missing").exists()


def test_containers_at_one_path_get_the_project_opened_last(client, owner):
    remote = client(owner, "/workspace")
    for name in ("a", "b"):
        remote.init(gitRemoteUrl=f"git@github.com:acme/{name}")
        remote.write(overview=name)
    remote.init(gitRemoteUrl="git@github.com:acme/a")
    assert remote.read("overview") == "a"


def test_a_notebook_is_its_users_alone(client, owner, member, stranger):
    mine = client(member, "/work/shop")
    mine.init(gitRemoteUrl="git@github.com:acme/shop")
    mine.write(overview="Private.")
    for other in (owner, stranger):
        for name in (mine.path, mine.id(), "shop", "git@github.com:acme/shop"):
            assert "No notebook matches" in client(other, name).error("load_memory")
        theirs = client(other, mine.path)
        assert "no notebook" in theirs.session.error(
            "init_project", projectPath="/x", projectId=mine.id()
        )
        assert "No projects" in theirs.session.call("list_projects")


def test_tokens_narrow_what_is_read_and_written(client, owner, repository):
    Remote.objects.create(
        organization=owner.organization, repository=repository, identity="github.com/acme/shop"
    )
    shop, other = client(owner, "/work/shop"), client(owner, "/work/other")
    shop.init(gitRemoteUrl="git@github.com:acme/shop")
    shop.write(overview="Hats.")
    bound = client(replace(owner, repository_id=repository.pk), "/ci/checkout")
    assert bound.read("overview") == "Hats."
    assert "No notebook" in bound.at(other.id()).error("load_memory")
    assert "bound" in bound.session.error(
        "init_project", projectPath="/x", gitRemoteUrl="git@x.test:a/b"
    )
    assert "No notebook" in bound.at("other").error("update_memory", sections={"overview": "x"})
    reader = client(replace(owner, right=Right.READ), "/work/shop")
    assert "Reconnected" in reader.init()
    assert "right" in reader.error("update_memory", sections={"overview": "x"})
    assert "right" in reader.session.error("init_project", projectPath="/new")
    assert Notebook.objects.count() == 2


def test_the_url_names_the_repository_of_a_new_path(client, owner):
    Repository.objects.create(organization=owner.organization, name="local/tool")
    first, second = (client(owner, path, repo="local/tool") for path in ("/a", "/b"))
    assert first.id() == second.id()


def test_active_context_for_hooks(agent, owner, repo, tmp_path):
    assert active_context(owner, path=str(repo), local=True) == ""
    agent.write(active_context="Fixing carts.\n")
    assert active_context(owner, path=str(repo.path / "src"), local=True) == "Fixing carts."
    assert active_context(owner, path=None, remotes=["github.com/acme/shop"]) == "Fixing carts."
    assert active_context(owner, path=str(repo), remotes=["github.com/acme/other"]) == ""
    assert active_context(owner, path=str(tmp_path), local=True) == ""


def test_a_remote_that_the_caller_names_overrules_the_detected_one(agent):
    first = agent.id()
    named = agent.id(gitRemoteUrl="https://github.com/acme/other")
    assert named != first
    assert named in agent.call("load_memory")


def test_what_cannot_be_a_project_folder_is_refused(agent, repo):
    for path, cause in {
        "https://github.com/acme/shop": "gitRemoteUrl",
        str(repo.path / "README.md"): "is a file",
        "/" + "x" * 300: "cannot be made",
        "a\0b": "not a path",
    }.items():
        assert cause in agent.session.error("init_project", projectPath=path)
    assert "No notebook matches" in agent.at("x" * 300).error("load_memory")
    assert repo.git("status", "--porcelain") == ""


def test_a_package_does_not_rename_its_monorepos_notebook(agent, repo, client, owner):
    assert "Reconnected to Shop." in agent.init(projectName="Shop")
    assert "Reconnected to Shop." in agent.at(repo.path / "packages/web").init(projectName="web")
    remote = client(owner, "/srv/shop/packages/api")
    reply = remote.init(projectName="api", gitRemoteUrl="git@github.com:acme/shop.git")
    assert "Reconnected to Shop." in reply
    assert "Reconnected to Store." in remote.init(projectName="Store", projectId=agent.id())


def test_folders_whose_names_look_like_secrets_stay_apart(agent, tmp_path):
    one, other = (agent.at(tmp_path / f"password=hunter{number}") for number in (22, 23))
    assert one.id() != other.id()
    assert one.path in one.init()
