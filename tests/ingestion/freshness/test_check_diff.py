import io
import json

import pytest
import yaml
from django.core.management import call_command

from contexts.errors import UserError
from ingestion.checks.impact import between_commits, context_impacts
from ingestion.git import Snapshot
from tests.factories import make_context
from tests.gitrepo import GitRepo
from tests.ingestion.freshness.shop import CLIENT, COMMENT, RULE, WITHOUT_CHARGE
from tests.installation import MANAGE

EDITED = CLIENT.replace("timeout=30", "timeout=45")


def check(*arguments):
    output = io.StringIO()
    call_command("check_diff", *arguments, stdout=output)
    return output.getvalue()


def found(*arguments):
    return {
        c["id"]: c["becomes"] for c in json.loads(check("--format=json", *arguments))["contexts"]
    }


@pytest.fixture
def rule(shop, monkeypatch):
    context = shop.approve_rule()
    shop.scan()
    shop.git.git("switch", "--create", "feature")
    monkeypatch.chdir(shop.git.path / "pay")
    return context.pk


def test_it_is_narrowed_to_the_changed_symbols(shop, rule):
    refund = shop.approve("pay/client.py", symbols=("Client.refund",))
    folder = shop.approve("pay/")
    standard = make_context(shop.owner, None, "Type everything", "**/*.py")
    shop.approve("pay/fees.py"), shop.approve()
    assert check() == "This change touches no approved context.\n"
    shop.git.commit({"pay/client.py": EDITED})
    assert found() == {rule: None, folder.pk: None, standard.pk: None}
    assert "At: pay/client.py:8 (Client.charge)" in check()
    shop.git.commit({"pay/client.py": "import os\n" + CLIENT.replace("refunds", "returns")})
    assert found() == {refund.pk: None, folder.pk: None, standard.pk: None}


@pytest.mark.parametrize(
    ("files", "becomes"),
    [
        ({"pay/client.py": CLIENT.replace(COMMENT, "")}, "changed"),
        ({"pay/client.py": WITHOUT_CHARGE}, "gone"),
        ({"pay/client.py": None}, "gone"),
        ({"pay/client.py": None, "api.py": EDITED}, None),
    ],
)
def test_it_foretells_the_scan_for_unsaved_staged_and_committed_work(shop, rule, files, becomes):
    shop.git.write(files)
    assert (found(), found("--staged")) == ({rule: becomes}, {})
    shop.git.git("add", "--all")
    assert found("--staged") == {rule: becomes}
    shop.git.commit()
    assert (found("main"), found("--staged")) == ({rule: becomes}, {})
    head, repository = Snapshot.open(shop.git.path), shop.repository
    change = between_commits(head.at("main"), head)
    [impact] = context_impacts(repository.contexts.all(), change, repository.scanned_commit)
    shop.git.git("branch", "--force", "main")
    shop.scan()
    assert (impact.becomes, repository.contexts.get().freshness) == (becomes, becomes or "fresh")


def test_what_the_default_branch_did_meanwhile_is_not_blamed_on_the_change(shop, rule):
    shop.git.git("switch", "main")
    shop.commit({"pay/client.py": None, "pay/api.py": CLIENT.replace(COMMENT, "")})
    shop.git.git("switch", "feature")
    shop.git.commit({"README.md": "Mine"})
    assert found() == {}
    shop.git.commit({"pay/client.py": EDITED})
    assert found() == {rule: None}


def test_it_fails_a_build_only_when_asked(shop, rule):
    shop.git.write({"pay/client.py": CLIENT.replace(COMMENT, "")})
    assert "would mark it changed" in check("--fail-on=gone")
    for level in ("changed", "touched"):
        with pytest.raises(SystemExit, match="1"):
            check(f"--fail-on={level}")


def test_annotations_keep_hostile_text_as_text(shop, rule):
    shop.git.write({"a,b:c.py": "x = 1\n"})
    context = shop.approve("a,b:c.py", summary="100% ##[error]sure", why="One\n::error::two")
    assert check("--format=github") == (
        f"::notice file=a%2Cb%3Ac.py,line=1,title=teamlore decision {context.pk}"
        "::100%25 ##[error]sure%0AOne%0A::error::two\n"
    )
    assert "##[" not in check()
    assert not any(line.strip().startswith("::") for line in check().splitlines())


def test_it_runs_no_filter_and_writes_nothing(shop, rule):
    shop.git.git("config", "filter.spy.clean", "touch ran; cat")
    shop.git.write({".gitattributes": "* filter=spy\n", "pay/client.py": None})
    shop.git.write({"pay/fees.py": "RATE = 4\n", "README.md": "Shop"})
    index = (shop.git.path / ".git/index").read_bytes()
    assert found() == {rule: "gone"}
    assert not (shop.git.path / "ran").exists()
    assert (shop.git.path / ".git/index").read_bytes() == index


def test_a_missing_base_is_an_error_and_never_a_pass(shop, rule, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="no branch or commit named 'nope'"):
        check("nope")
    shop.git.commit({"pay/client.py": None})
    clone = shop.git.clone(tmp_path / "ci", "--depth=1")
    clone.set_remote("https://github.com/acme/shop")
    monkeypatch.chdir(clone.path)
    with pytest.raises(UserError, match="fetch-depth"):
        check()


def test_a_clone_of_one_other_branch_is_not_compared_with_itself(shop, rule, tmp_path, monkeypatch):
    shop.git.commit({"pay/client.py": None})
    shop.git.git("switch", "main")
    clone = shop.git.clone(tmp_path / "ci", "--single-branch", "--branch=feature")
    clone.set_remote("https://github.com/acme/shop")
    monkeypatch.chdir(clone.path)
    with pytest.raises(UserError, match="Name a BASE"):
        check()


def test_against_a_team_server_and_as_a_hook_of_git_commit(installation, tmp_path):
    git = GitRepo(tmp_path / "shop", remote="https://github.com/acme/shop")
    git.commit({"client.py": CLIENT})
    installation.run("connect", git)
    rows = tmp_path / "rows.jsonl"
    evidence = [{"path": "client.py", "quote": RULE}]
    row = {"kind": "constraint", "summary": RULE, "scope_paths": ["client.py"]}
    rows.write_text(json.dumps(row | {"evidence": evidence}))
    installation.run("import_contexts", rows, "--approve", cwd=git)
    token = installation.run("token", "create", "ci", "--scope", "read").stdout.strip()
    git.write({"client.py": CLIENT.replace(COMMENT, "")})

    elsewhere = tmp_path / "runner"
    with installation.serve() as url:
        env = {"TEAMLORE_HOME": str(elsewhere), "TEAMLORE_URL": url, "TEAMLORE_TOKEN": token}
        done = installation.run("check_diff", "--format=github", cwd=git, env=env)
    assert done.stdout.startswith("::warning file=client.py,line=6,")
    assert not list(elsewhere.glob("*.sqlite3"))

    [hook] = yaml.safe_load((MANAGE.parent / ".pre-commit-hooks.yaml").read_text())
    entry = hook["entry"].replace("teamlore", " ".join(installation.command), 1)
    git.write({".git/hooks/pre-commit": f"#!/bin/sh\n{entry} --fail-on changed\n"})
    (git.path / ".git/hooks/pre-commit").chmod(0o755)
    with pytest.raises(AssertionError, match="would mark it changed"):
        git.git("commit", "--all", "--message=Tidy", env={"TEAMLORE_HOME": str(installation.home)})
