import json
import zipfile

import pytest

from tests.gitrepo import GitRepo
from tests.gitserver import GitServer
from tests.installation import Installation
from tests.mcp_client import over_stdio

FILL = """
from contexts.accounts import create_organization
from contexts.access import Actor
from contexts.models import Repository
from contexts.services import edit_context
from proposals.intake import submit_candidates
from proposals.models import Proposal
from proposals.review import approve_proposal, reject_proposal
from tests.factories import candidate, content, join

owner = Actor.of(create_organization("Acme", "owner@acme.test"))
member = join(owner.organization, "member@acme.test", "member")
shop = Repository.objects.create(organization=owner.organization, name="acme/shop", restricted=True)
shop.members.add(member.user.memberships.get())
submit_candidates(shop, [candidate(text) for text in ("Kept", "Rejected", "Waiting 設定")])
kept, rejected, _ = Proposal.objects.order_by("pk")
edit_context(owner, approve_proposal(owner, kept.pk).pk, content("Kept, reworded", "app.py"))
reject_proposal(owner, rejected.pk, "Obvious")
"""


@pytest.fixture
def archive(installation, tmp_path):
    installation.run("shell", "-c", FILL)
    installation.run("backup", tmp_path / "first.zip")
    return tmp_path / "first.zip"


def tables(file):
    with zipfile.ZipFile(file) as archive:
        names = set(archive.namelist()) - {"manifest.json"}
        return {name: list(map(json.loads, archive.read(name).splitlines())) for name in names}


def test_a_laptop_moves_to_a_server_and_back_unchanged(archive, postgres_url, tmp_path):
    server = Installation(tmp_path / "server", TEAMLORE_DATABASE_URL=postgres_url)
    server.run("restore", archive)
    server.run("backup", tmp_path / "second.zip")
    laptop = Installation(tmp_path / "laptop")
    laptop.run("restore", tmp_path / "second.zip")
    laptop.run("backup", tmp_path / "third.zip")
    assert len(tables(archive)["contexts.revision.jsonl"]) == 2
    assert tables(archive) == tables(tmp_path / "second.zip") == tables(tmp_path / "third.zip")
    # New rows do not collide with restored ids.
    server.run("import_contexts", "-", "--approve", input='{"kind": "plan", "summary": "New"}')
    assert "Kept, reworded" in laptop.run("export_contexts").stdout


def test_notebook_files_edited_by_hand_come_back(installation, tmp_path):
    project = str(tmp_path / "project")
    with over_stdio(installation) as agent:
        agent.call("init_project", projectPath=project)
    [folder] = (installation.home / "projects").iterdir()
    (folder / "decisions.md").write_text("Typed in an editor\n")
    (installation.home / "config.json").write_text('{"scan_depth": 2}')
    installation.run("backup", tmp_path / "all.zip")
    copy = Installation(tmp_path / "copy")
    copy.run("restore", tmp_path / "all.zip")
    assert "in an editor" in (copy.home / "projects" / folder.name / "decisions.md").read_text()
    assert (copy.home / "config.json").read_text() == '{"scan_depth": 2}'


def test_a_credential_under_another_secret_is_named(installation, tmp_path):
    with GitServer(tmp_path) as server:
        server.repository("shop").commit({"README.md": "# Shop"})
        installation.run("connect", f"http://ada:a-token@{server.host}/shop", "--name", "acme/shop")
    installation.run("backup", tmp_path / "all.zip")
    assert "acme/shop" in Installation(tmp_path / "a").run("restore", tmp_path / "all.zip").stderr
    same_secret = {"TEAMLORE_SECRET_KEY_FILE": str(installation.home / "secret_key")}
    assert (
        not Installation(tmp_path / "b", **same_secret).run("restore", tmp_path / "all.zip").stderr
    )


def test_restore_never_overwrites(archive, installation):
    assert "already has data" in installation.error("restore", archive)


def test_backup_never_overwrites_another_kind_of_file(installation, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "not a teamlore backup" in installation.error("backup", notes)
    assert notes.read_text() == "mine"
    with zipfile.ZipFile(tmp_path / "extension.zip", "w") as other:
        other.writestr("manifest.json", "{}")
    assert "not a teamlore backup" in installation.error("backup", other.filename)


def test_a_damaged_or_newer_archive_changes_nothing(archive, tmp_path):
    empty = Installation(tmp_path / "empty")
    with zipfile.ZipFile(archive) as original, zipfile.ZipFile(tmp_path / "newer", "w") as newer:
        manifest = json.loads(original.read("manifest.json"))
        manifest["migrations"]["contexts"] = "0999_later"
        newer.writestr("manifest.json", json.dumps(manifest))
        inside_contexts = original.getinfo("contexts.context.jsonl").header_offset + 100
    data = bytearray(archive.read_bytes())
    (tmp_path / "cut").write_bytes(data[:-100])
    data[inside_contexts] ^= 0xFF
    (tmp_path / "flipped").write_bytes(data)
    assert "newer teamlore" in empty.error("restore", tmp_path / "newer")
    for name in ("cut", "flipped"):
        assert "damaged" in empty.error("restore", tmp_path / name)
    assert not list(empty.home.glob("*.sqlite3"))


def test_looking_at_a_new_installation_does_not_block_a_restore(archive, tmp_path):
    new = Installation(tmp_path / "new")
    new.run("doctor", check=False)
    new.run("login")
    (checkout := GitRepo(tmp_path / "unconnected")).commit({"a.py": ""})
    new.run("history", "search", "a", cwd=checkout.path)
    new.run("restore", archive)
    new.run("backup", tmp_path / "again.zip")
    assert tables(archive) == tables(tmp_path / "again.zip")


@pytest.mark.parametrize("dies_in", ["write.columns", "write.shutil.copyfileobj"])
def test_a_killed_backup_keeps_the_earlier_one_and_leaves_no_draft(installation, tmp_path, dies_in):
    (folder := tmp_path / "backups").mkdir()
    installation.run("backup", file := folder / "lore.zip")
    earlier = file.read_bytes()
    script = (
        "import os, pathlib; from memory_site.backup import write\n"
        f"{dies_in} = lambda *arguments: os._exit(9)\n"
        f"write.write_backup(pathlib.Path({str(file)!r}))"
    )
    assert installation.run("shell", "-c", script, check=False).returncode == 9
    assert file.read_bytes() == earlier
    if "copyfileobj" in dies_in:
        installation.run("backup", file)
    assert list(folder.iterdir()) == [file]
