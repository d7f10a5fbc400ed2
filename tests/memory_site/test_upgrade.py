"""A released version, taken from git, fills an installation. This one must open it whole."""

import io
import json
import subprocess
import sys
import tarfile

import pytest

from tests.gitrepo import GitRepo
from tests.installation import MANAGE, Installation, api_client
from tests.mcp_client import over_stdio
from tests.test_main_job import PAYMENTS

# One commit for each format version.
RELEASES = ["e7f5293"]
FILES = {
    "pay/client.py": PAYMENTS,
    "pay/refunds.py": """\
def refund(charge):
    # Refunds must wait for settlement, because the bank rejects a refund on the same day
    # and otherwise the customer never gets the money back.
    return schedule(charge, days=1)
""",
    "AGENTS.md": "# Rules\n\n- Always store times in UTC.\n- Never log a card number.\n",
    "docs/adr/0001-use-queues.md": "# 1. Use queues\n\n## Status\n\nAccepted\n\n## Context\n\n"
    "Mail is slow.\n\n## Decision\n\nWe will send all mail through a queue.\n",
}
FLAG = "The bank has idempotency keys now"


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """The command that runs it."""
    archive = subprocess.run(
        ["git", "archive", request.param], cwd=MANAGE.parent, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"needs commit {request.param} in this clone's history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return sys.executable, folder / "manage.py"


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request):
    """Gives the variables of another empty installation each time."""

    def variables():
        url = request.getfixturevalue("new_postgres_url")() if request.param != "sqlite" else ""
        return {"TEAMLORE_DATABASE_URL": url, "TEAMLORE_BACKGROUND_SCANS": "0"}

    return variables


def rows(api, route):
    return {row["id"]: row for row in api.get(route).raise_for_status().json()["results"]}


def knowledge(api):
    found = {"contexts": rows(api, "repos/1/contexts")}
    for status in ("pending", "approved", "rejected"):
        found[status] = rows(api, f"proposals?status={status}")
    for pk in found["contexts"]:
        found[f"revisions of {pk}"] = api.get(f"contexts/{pk}/revisions").json()["results"]
    return found


def fill(old, shop):
    """Approve, reject, reword, flag, outdate and take notes. Returns a token and what is stored."""
    old.run("org", "create", "Acme", "--owner", "owner@acme.test")
    old.run("connect", shop.path)
    token = old.run("token", "create", "tests", "--scope", "manage").stdout.strip()
    with old.serve() as url, api_client(url, token) as api:
        for pk, proposal in rows(api, "proposals").items():
            decision = "reject" if "card number" in proposal["summary"] else "approve"
            api.put(f"proposals/{pk}/{decision}").raise_for_status()
        ids = {row["summary"]: pk for pk, row in rows(api, "repos/1/contexts").items()}
        assert len(ids) == 4
        [charge] = (pk for summary, pk in ids.items() if "retry a charge" in summary)
        api.patch(f"contexts/{charge}", json={"summary": "No charge is retried"}).raise_for_status()
        api.post(f"contexts/{charge}/flag", json={"reason": FLAG}).raise_for_status()
        old.run("scan", cwd=shop.path)
        shop.commit({"pay/refunds.py": None}, "Drop refunds")
        old.run("scan", cwd=shop.path)
        stored = knowledge(api)
    assert [row["action"] for row in stored["pending"].values()] == ["recheck"] * 2
    with over_stdio(old, cwd=shop.path) as agent:
        agent.call("init_project", projectPath=str(shop))
        agent.call("update_memory", projectIdOrPath=str(shop), sections={"progress": "Halfway"})
    return token, stored


def includes(now, before):
    """Whether `now` says all that `before` did. A later release may add fields."""
    if isinstance(before, dict):
        return all(key in now and includes(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(includes, now, before))
    return now == before


def test_an_installation_and_its_archive_open_whole(release, new_database, tmp_path):
    shop = GitRepo(tmp_path / "shop", remote="git@github.com:acme/shop.git")
    shop.commit(FILES, "Add payments")
    old = Installation(tmp_path / "home", release, **(variables := new_database()))
    token, stored = fill(old, shop)
    old.run("backup", tmp_path / "old.zip")

    upgraded = Installation(tmp_path / "home", **variables)
    restored = Installation(tmp_path / "restored", **new_database())
    restored.run("restore", tmp_path / "old.zip")
    for teamlore in (upgraded, restored):
        with teamlore.serve() as url, api_client(url, token) as api:
            assert includes(now := knowledge(api), stored), json.dumps([now, stored], indent=1)
            # Nothing that was decided is offered again, and no open re-check is lost.
            teamlore.run("scan", "--full", cwd=shop.path)
            pending = rows(api, "proposals")
            assert pending.keys() == stored["pending"].keys()
            assert any(FLAG in row["note"] for row in pending.values())
        with over_stdio(teamlore, cwd=shop.path) as agent:
            assert "No charge is retried" in agent.call("get_context", paths=["pay/client.py"])
            assert "Halfway" in agent.call("load_memory", projectIdOrPath=str(shop))
    assert "newer teamlore" in old.error("backup", tmp_path / "downgraded.zip")
