"""Which branch of which checkout a scan reads."""

import shutil

import pytest

from ingestion.scanning.scanner import scan_now

REMOTE = "https://github.com/acme/shop.git"


@pytest.mark.parametrize(
    ("new", "renamed_here", "pruned"),
    [
        *[("main", True, False), ("main", False, False), ("next", True, False)],
        *[("dev", True, True), ("stable", False, False), ("release/3", False, True)],
    ],
)
def test_a_renamed_default_branch_is_followed(shop, connect, tmp_path, new, renamed_here, pruned):
    shop.git("branch", "--move", "master")
    clone = shop.clone(tmp_path / "clone")
    repository = connect(clone)
    scan_now(repository)
    shop.git("branch", "--move", new)
    shop.commit({"new.py": "x"})
    clone.git("fetch", *["--prune"] * pruned)
    if renamed_here:
        clone.git("branch", "--move", new)
    clone.git("switch", "--create", "feature")

    assert scan_now(repository).commit == shop.head


def test_a_new_name_is_kept_and_never_guessed(shop, connect, tmp_path):
    clone = shop.clone(tmp_path / "clone")
    repository = connect(clone)
    shop.git("branch", "--move", "stable")
    shop.commit({"a.py": "x"})
    shop.git("branch", "feature")
    clone.git("fetch")
    assert "git remote set-head origin --auto" in scan_now(repository).errors[0]
    shop.git("branch", "--delete", "feature")
    clone.git("fetch")
    assert scan_now(repository).commit == shop.head
    shop.git("branch", "later")
    clone.git("fetch", "origin", "later")
    assert scan_now(repository).commit == shop.head


@pytest.mark.parametrize("named", [(), ("origin", "feature")])
def test_a_fetch_of_other_branches_is_no_rename(shop, connect, tmp_path, named):
    default, clone = shop.head, shop.clone(tmp_path / "clone")
    shop.git("switch", "--create", "feature")
    shop.commit({"a.py": "x"})
    clone.git("fetch", *named)
    assert scan_now(connect(clone)).commit == default


def test_a_branch_that_is_only_ahead_of_the_default_is_not_taken_for_it(shop, connect, tmp_path):
    default = shop.head
    shop.git("branch", "--move", "master")
    shop.git("switch", "--create", "develop")
    shop.commit({"new.py": "x"})
    shop.git("switch", "master")
    clone = shop.clone(tmp_path / "clone")
    clone.git("switch", "develop")
    clone.git("branch", "--delete", "master")

    assert scan_now(connect(clone)).commit == default


@pytest.mark.parametrize("name", ["dev", "production"])
def test_without_origin_head_a_feature_branch_is_not_the_default(shop, connect, name):
    default = shop.head
    shop.git("branch", "--move", name)
    for feature in ("one", "two"):
        shop.git("switch", "--create", feature)
        shop.commit({f"{feature}.py": "x"})

    assert scan_now(connect(shop)).commit == default


@pytest.fixture
def clones(shop, tmp_path):
    """An old clone and a current one, of one remote."""
    old = shop.clone(tmp_path / "old")
    shop.commit({"new.py": "x"})
    current = shop.clone(tmp_path / "current")
    for clone in (old, current):
        clone.set_remote(REMOTE)
    return old, current


@pytest.mark.parametrize("own_commit", [False, True])
def test_an_older_clone_does_not_rewind_the_repository(clones, connect, own_commit):
    old, current = clones
    scan_now(connect(current))
    if own_commit:
        old.commit({"own.py": "x"}, date="2025-01-01T00:00:00Z")
    repository = connect(old)

    assert scan_now(repository).commit == current.head
    assert repository.source == str(current.path)


def test_scans_read_whichever_checkout_is_ahead(clones, connect):
    old, current = clones
    connect(current)
    repository = connect(old)
    assert scan_now(repository).commit == current.head
    old.git("fetch", str(current.path), "main")
    old.git("reset", "--hard", "FETCH_HEAD")
    assert old.commit({"newer.py": "x"}) == scan_now(repository).commit


def test_only_a_full_scan_goes_back_to_the_last_clone_left(clones, connect):
    old, current = clones
    scan_now(connect(current))
    shutil.rmtree(current.path)
    repository = connect(old)

    assert "is behind the last scan of acme/shop" in scan_now(repository).errors[0]
    assert scan_now(repository, full=True).commit == old.head


def test_a_force_push_is_read_from_a_new_clone(clones, shop, connect, tmp_path):
    scan_now(connect(clones[1]))
    shop.git("reset", "--hard", "HEAD^")
    rewritten = shop.commit({"other.py": "x"})
    new = shop.clone(tmp_path / "new")
    new.set_remote(REMOTE)

    assert scan_now(connect(new)).commit == rewritten
