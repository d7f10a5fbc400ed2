import json

import pytest

from contexts.errors import UserError
from contexts.models import Context
from contexts.services import retire_context
from tests.factories import make_context
from tests.gitrepo import GitRepo
from tests.ingestion.checks.app import FILES, FORBID, MODELS, NEW_MODEL, SAVE, UNSAVED, checks
from tests.ingestion.freshness.test_check_diff import check
from tests.mcp_client import in_process, over_stdio

BREAKS_ALL = {
    "db/models/refund.py": NEW_MODEL,
    "db/store.py": UNSAVED,
    "app/settings.py": "DEBUG = False\nMAIL_SECRET = env()\n",
}


@pytest.fixture(autouse=True)
def on_a_branch(request, monkeypatch):
    if "app" in request.fixturenames:
        app = request.getfixturevalue("app")
        app.scan()
        app.git.git("switch", "--create", "feature")
        monkeypatch.chdir(app.git.path)


def violations(*arguments, field="violations"):
    contexts = json.loads(check("--json", *arguments))["contexts"]
    return {c["id"]: [tuple(v.values()) for v in c[field]] for c in contexts if c[field]}


def test_violations_come_first_for_unsaved_staged_and_committed_work(app):
    touched = app.approve("app/")
    Context.objects.filter(pk=touched.pk).update(summary="Only touched")
    app.git.write(BREAKS_ALL)
    expected = {
        app.forbid.pk: [("db/models/refund.py", 2, "paid_at = Field(DateTime(zone), null)")],
        app.together.pk: [("app/settings.py", 2, "MAIL_SECRET = env()")],
        app.keep.pk: [("db/store.py", None, "session.commit()")],
    }
    assert (violations(), violations("--staged")) == (expected, {})
    app.git.git("add", "--all")
    assert violations("--staged") == expected
    app.git.commit()
    assert violations() == expected

    text = check()
    assert text.startswith("This change violates 3 approved contexts and touches 1 more; 1 would")
    assert "app/settings.py:2: needs a change to app/log_filter.py too" in text
    assert text.index("db/store.py:3") < text.index("Only touched") and "allow" not in text
    assert "\n::error file=db/models/refund.py,line=2," in check("--format=github")
    for level in ("violated", "gone", "changed", "touched"):
        with pytest.raises(SystemExit, match="1"):
            check(f"--fail-on={level}")


def test_a_change_that_keeps_the_rules_passes(app):
    app.git.move("db/models/order.py", "db/models/sale.py")
    app.git.write(
        {
            "db/store.py": None,
            "db/saving.py": SAVE.replace("\n", "\r\n"),
            "app/settings.py": "MAIL_SECRET = env()\n",
            "app/log_filter.py": "HIDDEN = ['MAIL_SECRET']\n",
            "docs.md": NEW_MODEL,
        }
    )
    assert violations() == {}
    assert "violates" not in check("--fail-on=violated")


def test_only_checks_in_force_count_and_the_organizations_do(app):
    standard = make_context(app.owner, None, "No eval", checks=checks(r"forbid `eval\(`"))
    retire_context(app.owner, app.forbid.pk)
    Context.objects.filter(pk=app.keep.pk).update(end_condition_met=True)
    Context.objects.filter(pk=app.together.pk).update(freshness="gone")
    app.git.write(BREAKS_ALL | {"run.py": "eval(password='hunter2hunter2')\n"})
    [(context_id, [(_, _, text)])] = violations().items()
    assert context_id == standard.pk and "hunter2" not in text + check()


def test_a_new_excuse_is_listed_and_fails_nothing(app):
    excuse = f"# teamlore: allow #{app.forbid.pk}"
    app.git.write({"db/models/refund.py": f"{excuse}\nx = DateTime()\n"})
    assert violations() == {}
    assert violations(field="excuses") == {app.forbid.pk: [("db/models/refund.py", 1, excuse)]}
    assert "New excuse at db/models/refund.py:1" in check("--fail-on=violated")
    assert check("--format=github").startswith("::warning file=db/models/refund.py,line=1,")


def test_all_lists_old_matches_too(app):
    excused = f"x = DateTime()  # teamlore: allow #{app.forbid.pk}\n"
    app.git.write({"db/models/refund.py": NEW_MODEL + excused, "db/models/logo.png": b"\0"})
    places = [place[:2] for place in violations("--all")[app.forbid.pk]]
    assert places == [("db/models/order.py", 2), ("db/models/refund.py", 2)]
    assert len(violations("--all")) == len(violations("--all", "--staged")[app.forbid.pk]) == 1
    text = check("--all")
    assert text.startswith("2 places break 1 approved context.") and "Excused at" in text
    with pytest.raises(SystemExit):
        check("--all", "--fail-on=violated")
    with pytest.raises(UserError, match="takes no BASE"):
        check("--all", "main")


def test_a_branch_from_before_a_move_is_checked_under_the_old_names(app):
    app.git.git("switch", "main")
    app.git.move("db/models", "db/tables")
    app.scan()
    app.git.git("switch", "feature")
    app.git.write({"db/models/order.py": MODELS + NEW_MODEL})
    assert list(violations()) == [app.forbid.pk]


def test_the_tool_reads_the_agents_checkout(transactional_db, app):
    app.git.commit(BREAKS_ALL)
    with in_process(app.owner, app.git.path / "db") as agent:
        text = agent.call("check_diff")
        assert "Use NaiveDateTime" in text and "db/models/refund.py:2" in text
        assert "touches no approved context" in agent.call("check_diff", base="HEAD")
        assert "no branch or commit" in agent.error("check_diff", base="--output=x")
    with in_process(app.owner) as over_http:
        assert "run_mcp --url" in over_http.error("check_diff")


def test_with_a_team_server_the_command_and_the_tool_run_on_this_machine(installation, tmp_path):
    git = GitRepo(tmp_path / "shop", remote="https://github.com/acme/shop")
    git.commit(FILES)
    installation.run("connect", git)
    row = json.dumps({"kind": "constraint", "summary": "Use NaiveDateTime", "checks": FORBID})
    installation.run("import_contexts", "-", "--approve", cwd=git, input=row)
    token = installation.run("token", "create", "ci", "--scope", "read").stdout.strip()
    git.write(BREAKS_ALL)

    with installation.serve() as url:
        laptop = {"TEAMLORE_HOME": str(tmp_path / "laptop"), "TEAMLORE_TOKEN": token}
        installation.env |= laptop
        arguments = "check_diff", "--url", url, "--fail-on", "violated"
        done = installation.run(*arguments, cwd=git, check=False)
        with over_stdio(installation, "--url", url, cwd=git) as agent:
            assert agent.call("check_diff") == done.stdout.strip()
            assert "must be text" in agent.error("check_diff", base=3)
    assert done.returncode == 1 and "db/models/refund.py:2" in done.stdout
    assert not list((tmp_path / "laptop").glob("*.sqlite3"))


def test_the_other_side_of_an_unfinished_merge_violates_nothing(app):
    app.git.commit({"README": "x\n"})
    app.git.git("switch", "main")
    app.git.commit({"db/store.py": UNSAVED})
    app.git.git("switch", "feature")
    app.git.git("merge", "--no-commit", "main")
    app.git.write({"db/models/refund.py": NEW_MODEL})
    app.git.git("add", "--all")
    assert list(violations()) == list(violations("--staged")) == [app.forbid.pk]


def test_a_range_is_no_base(app):
    with pytest.raises(UserError, match="is a range"):
        check("main...feature")
