"""Connecting from a page: again, twice, and wrongly."""

import subprocess
from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from contexts.errors import Conflict, Invalid
from contexts.models import AuditEvent, Membership, Repository
from ingestion.git import GitError, find_worktree
from ingestion.models import Scan
from ingestion.repositories import registry
from ingestion.repositories.connect import connect_from_page, connect_repository
from ingestion.repositories.sources import clone_path
from ingestion.scanning.scanner import run_due_scans, scan_now
from tests.factories import make_context
from tests.gitrepo import GitRepo

REMOTE = "https://github.com/acme/shop.git"


@pytest.fixture
def operator(owner):
    return replace(owner, is_operator=True)


@pytest.fixture
def from_page(operator):
    def connect(source, existing=None, **options):
        repository = connect_from_page(operator, str(source), existing, **options)
        run_due_scans()
        return Repository.objects.get(pk=repository.pk)

    return connect


@pytest.fixture
def loopback(server, monkeypatch):
    """Lets a page give the test server's address, which is not HTTPS."""
    monkeypatch.setattr("ingestion.repositories.connect.vet_address", lambda address: None)
    return server.url


@pytest.mark.parametrize("remote", [None, REMOTE])
def test_a_disconnected_folder_is_connected_again(operator, shop, from_page, remote):
    if remote:
        shop.set_remote(remote)
    repository = from_page(shop)
    registry.disconnect_repository(operator, repository)
    newest = shop.commit()

    again = from_page(shop)
    assert (Repository.objects.get(), again.name) == (repository, repository.name)
    assert (again.scanned_commit, again.scan.error) == (newest, "")


def test_a_disconnected_repository_is_connected_to_another_clone_by_its_name(
    operator, shop, from_page, tmp_path
):
    shop.set_remote(REMOTE)
    repository = from_page(shop)
    registry.disconnect_repository(operator, repository)
    moved = shop.path.rename(tmp_path / "moved")

    assert "Connect it under that name" in from_page(moved).scan.error
    assert from_page(moved, name="acme/shop").scan.error == ""
    assert Repository.objects.get() == repository


@pytest.mark.parametrize("change", [{"name": "acme/other"}, {"branch": "old"}])
def test_a_page_does_not_rename_or_repoint_what_is_connected(shop, from_page, change):
    shop.set_remote(REMOTE)
    shop.git("branch", "old")
    shop.commit({"docs/a.md": "x"})
    repository = from_page(shop)

    for source in (shop, shop.path / "docs", REMOTE):
        with pytest.raises(Conflict, match="already connected as acme/shop"):
            from_page(source, **change)
    assert from_page(shop) == repository
    assert Repository.objects.values_list("name", "branch").get() == ("acme/shop", "")


def test_the_command_says_that_it_renames_and_repoints(operator, shop):
    shop.git("branch", "old")
    connect_repository(operator, str(shop))
    assert connect_repository(operator, str(shop), name="acme/store", branch="old").note == (
        "This was connected as local/shop, which is now named acme/store. "
        "Scans now read old instead of its default branch."
    )


def test_a_mistyped_folder_is_refused_at_once(from_page, tmp_path, monkeypatch):
    monkeypatch.setattr("ingestion.repositories.connect.settings", Mock(EMBEDDED=True))
    with pytest.raises(Invalid, match="There is no folder"):
        from_page(tmp_path / "shpo")
    assert not Repository.objects.exists()


def test_a_failed_connect_is_not_retried_and_then_goes(owner, from_page, loopback):
    failed, in_use = from_page(f"{loopback}/shpo"), from_page(f"{loopback}/blgo")
    make_context(owner, in_use, "Posts are Markdown")
    assert (failed.scan.status, failed.scan.retry_at) == ("failed", None)

    Scan.objects.update(finished_at=timezone.now() - timedelta(hours=2))
    assert run_due_scans() == 0
    assert Repository.objects.get() == in_use
    assert not clone_path(failed).exists()


def test_a_corrected_address_corrects_the_name(shop, from_page, loopback):
    repository = from_page(f"{loopback}/shop", from_page(f"{loopback}/shpo"))

    assert (repository.name, repository.scanned_commit) == ("127.0.0.1/shop", shop.head)
    assert [remote.identity for remote in repository.remotes.all()] == ["127.0.0.1/shop"]
    assert repository.web_url == f"{loopback}/shop"


def test_a_failed_connect_does_not_hold_its_name(shop, from_page, loopback):
    from_page(f"{loopback}/shpo", name="acme/shop")
    assert from_page(f"{loopback}/shop", name="acme/shop") == Repository.objects.get()


def test_a_repository_that_was_read_once_is_retried(shop, server, from_page, loopback):
    repository = from_page(f"{loopback}/shop")
    server.token = "now-private"
    assert scan_now(repository).errors
    assert Scan.objects.get().retry_at


def test_the_audit_says_what_was_configured(owner, member, repository):
    def configure(**changes):
        AuditEvent.objects.all().delete()
        same = {"name": "", "branch": "", "interval": repository.scan_interval, "members": None}
        registry.configure_repository(owner, repository, **same | changes)
        return [f"{event.action} {event.subject}" for event in AuditEvent.objects.all()]

    assert configure() == []
    assert configure(members=Membership.objects.filter(user=member.user)) == [
        f"restricted repository acme/shop to owners, {member.user.email}"
    ]
    assert configure() == ["opened repository acme/shop to every member"]
    assert configure(name="acme/store") == ["renamed repository acme/shop to acme/store"]


@pytest.mark.parametrize("remote_hash", ["sha1", "sha256"])
def test_a_url_is_read_whatever_the_hash_and_git_config(
    server, connect, tmp_path, monkeypatch, remote_hash
):
    folder = server.root / "blog"
    options = ["--quiet", "--initial-branch=main", f"--object-format={remote_hash}"]
    subprocess.run(["git", "init", *options, folder], check=True)
    blog = GitRepo(folder)
    blog.commit({"post.md": "x"})
    config = tmp_path / "gitconfig"
    config.write_text(
        "[safe]\nbareRepository = explicit\n"
        "[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))

    repository = connect(f"{server.url}/blog", name="acme/blog")
    assert scan_now(repository).commit == blog.head
    assert blog.commit({"post.md": "y"}) == scan_now(repository).commit
    folder.rename(server.root / "journal")
    assert scan_now(connect(f"{server.url}/journal", name="acme/blog")).unchanged


def test_a_mistyped_branch_is_forgotten_when_the_next_try_names_none(shop, from_page):
    assert "no branch named mian" in from_page(shop, branch="mian").scan.error
    again = from_page(shop)
    assert (again.branch, again.scanned_commit) == ("", shop.head)


def test_a_bare_folder_that_is_named_is_read_where_git_refuses_to_find_one(
    shop, connect, tmp_path, monkeypatch
):
    shop.git("clone", "--quiet", "--bare", ".", str(bare := tmp_path / "shop.git"))
    (config := tmp_path / "gitconfig").write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    assert scan_now(connect(bare)).commit == shop.head
    with pytest.raises(GitError, match="bare repository"):
        find_worktree(bare).git.run("remote")
