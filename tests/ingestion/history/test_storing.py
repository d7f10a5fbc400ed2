import shutil
from dataclasses import replace

import pytest

from contexts.errors import NotFound
from contexts.models import Repository
from ingestion.git import Git, Snapshot
from ingestion.history import index
from ingestion.history.answers import Action, answer
from ingestion.history.checkouts import NotARepository, find_history, repository_history
from ingestion.history.store import update_history
from ingestion.models import FileChange, History, StoredCommit
from ingestion.repositories.connect import connect_repository
from ingestion.repositories.registry import erase_repository
from ingestion.scanning.scanner import scan_now


def connect(owner, repo):
    repository = connect_repository(replace(owner, is_operator=True), str(repo)).repository
    assert not scan_now(repository).errors
    return repository


def scanned(owner, action, query=""):
    history, _ = find_history(owner, "acme/shop")
    return answer(history, Action(action), query)


@pytest.fixture
def git_calls(monkeypatch):
    calls, start = [], Git.start

    def recording(self, *arguments, **options):
        calls.append(arguments)
        return start(self, *arguments, **options)

    monkeypatch.setattr(Git, "start", recording)
    return calls


def test_a_checkout_answers_without_being_connected_and_sees_each_new_commit(
    repo, found, git_calls
):
    repo.commit({"a.py": "1"}, "Add the cache")
    assert found("search", "cache") == ["Add the cache"]
    repo.commit({"a.py": "2"}, "Drop the cache")
    assert set(found("search", "cache")) == {"Add the cache", "Drop the cache"}
    assert not Repository.objects.exists()
    git_calls.clear()
    assert len(found("files", "a.py")) == 2
    assert git_calls == []


def test_a_checkout_follows_head_through_branches_amends_and_packed_refs(repo, found):
    first = repo.commit({"a.py": "1"}, "Start the queue")
    repo.git("checkout", "--quiet", "-b", "trial")
    repo.commit({"a.py": "2"}, "Shard the queue")
    repo.git("pack-refs", "--all")
    assert len(found("search", "queue")) == 2
    repo.git("commit", "--quiet", "--amend", "--message=Split the queue")
    repo.git("pack-refs", "--all")
    assert set(found("search", "queue")) == {"Start the queue", "Split the queue"}
    repo.git("checkout", "--quiet", first)
    assert found("search", "queue") == found("files", "a.py") == ["Start the queue"]


def test_no_commits_yet_is_a_plain_answer(ask, found, repo):
    assert ask("stats") == {
        "totalCommits": 0,
        "contributors": 0,
        "firstCommit": None,
        "lastCommit": None,
        "categoryCounts": {},
    }
    assert ask("summary") == {"totalLearnings": 0, "categories": {}}
    assert found("search", "x") == found("files", ".") == found("files", "a.py") == []
    repo.commit({"a.py": "1"})
    assert ask("stats")["totalCommits"] == 1


def test_a_plain_folder_is_not_given_another_projects_history(owner, repo, tmp_path):
    repo.commit({"a.py": "1"})
    connect(owner, repo)
    with pytest.raises(NotARepository):
        find_history(owner, None, tmp_path)
    assert find_history(owner, None, tmp_path.parents[-1])[0].repository.name == "acme/shop"


def test_a_scan_reads_the_log_once_and_a_rescan_only_what_is_new(owner, repo, git_calls):
    first = repo.commit({"a.py": "1"}, "Add the cache")
    repository = connect(owner, repo)
    assert sum(call[0] == "log" and "--raw" in call for call in git_calls) == 1
    before = StoredCommit.objects.get().pk
    repo.commit({"a.py": "2"}, "Drop the cache")
    git_calls.clear()
    scan_now(repository)
    assert all(f"^{first}" in call for call in git_calls if call[0] == "log" and "--raw" in call)
    assert StoredCommit.objects.get(hash=first).pk == before
    assert scanned(owner, "stats")["totalCommits"] == 2


@pytest.mark.parametrize("collected", [False, True])
def test_commits_dropped_by_a_force_push_leave(owner, repo, collected):
    first = repo.commit({"a.py": "1"}, "Add the cache")
    repo.commit({"b.py": "2"}, "Poison the cache")
    repository = connect(owner, repo)
    assert len(scanned(owner, "search", "cache")["matches"]) == 2
    repo.git("reset", "--quiet", "--hard", first)
    repo.commit({"c.py": "2"}, "Warm the cache")
    if collected:
        repo.git("reflog", "expire", "--expire=now", "--all")
        repo.git("gc", "--quiet", "--prune=now")
    scan_now(repository)
    matches = scanned(owner, "search", "cache")["matches"]
    assert {match["summary"] for match in matches} == {"Add the cache", "Warm the cache"}
    assert {bytes(change.path) for change in FileChange.objects.all()} == {b"a.py", b"c.py"}


def test_a_shallow_clone_is_partial_until_it_is_deepened(repo, ask, found, tmp_path):
    repo.commit({"old.py": "0"}, "Add old")
    for number in range(4):
        repo.commit({"a.py": str(number)}, f"Step {number}")
    clone = repo.clone(tmp_path / "shallow", "--depth=3")
    stats = ask("stats", folder=clone.path)
    assert (stats["totalCommits"], stats["partial"]) == (3, True)
    assert found("files", "old.py", folder=clone.path) == []
    clone.git("fetch", "--quiet", "--unshallow")
    assert "partial" not in ask("stats", folder=clone.path)
    assert found("files", "old.py", folder=clone.path) == ["Add old"]


def test_unpushed_work_stays_with_its_user(owner, member, stranger, repo, found, git_calls):
    repo.commit({"a.py": "1"}, "Add the cache")
    connect(owner, repo)
    assert found("search", "cache") == ["Add the cache"]
    assert History.objects.count() == 1
    repo.git("checkout", "--quiet", "-b", "mine")
    repo.commit({"a.py": "2"}, "Replace the cache")
    git_calls.clear()
    assert len(found("search", "cache")) == len(found("files", "a.py")) == 2
    [log] = [call for call in git_calls if call[0] == "log"]
    assert any(argument.startswith("^") for argument in log)
    assert len(scanned(member, "search", "cache")["matches"]) == 1
    assert [str(history) for history in History.objects.visible_to(member)] == ["acme/shop"]
    assert not History.objects.visible_to(stranger).exists()
    Repository.objects.update(restricted=True)
    with pytest.raises(NotFound):
        scanned(member, "stats")


def test_the_history_of_a_removed_worktree_is_forgotten(repo, ask, tmp_path):
    repo.commit({"a.py": "1"})
    repo.git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    assert ask("stats", folder=tmp_path / "linked")["totalCommits"] == 1
    shutil.rmtree(tmp_path / "linked")
    ask("stats")
    assert [history.checkout for history in History.objects.all()] == [str(repo.path)]


def test_a_writer_that_was_overtaken_adds_nothing_twice(owner, repo, ask):
    repo.commit({"a.py": "1"})
    stale, _ = find_history(owner, None, repo.path)
    repo.commit({"a.py": "2"})
    ask("stats")
    repo.commit({"a.py": "3"})
    snapshot = Snapshot.open(repo.path)
    update_history(stale, snapshot, lambda since: snapshot.history(since=since))
    assert StoredCommit.objects.count() == FileChange.objects.count() == 3


def test_stats_agree_with_git_as_the_mailmap_changes(repo, ask):
    repo.commit({"a": "1"}, "feat: one", author="Bo <bo@a.test>", date="2020-03-01T23:30:00-08:00")
    repo.commit(
        {"a": "2"}, "fix: two", author="Bo Li <bo@b.test>", date="2021-01-01T00:30:00+09:00"
    )
    assert ask("stats") == {
        "totalCommits": 2,
        "contributors": 2,
        "firstCommit": "2020-03-01",
        "lastCommit": "2021-01-01",
        "categoryCounts": {"feature": 1, "bug_fix": 1},
    }
    repo.write({".mailmap": "Bo Li <bo@b.test> <bo@a.test>\n"})
    assert ask("stats")["contributors"] == 1
    repo.commit(message="chore: mailmap")
    assert (
        ask("stats")["contributors"] == len(repo.git("shortlog", "-sn", "HEAD").splitlines()) == 2
    )


def test_secrets_are_not_stored_and_odd_bytes_are_readable(repo, ask, data_dir):
    key = "AKIA" + "IOSFODNN7EXAMPLE"
    pem = "-----BEGIN RSA PRIVATE KEY-----\n\nMIIEowIBAAKCAQEAxyz\n-----END RSA PRIVATE KEY-----"
    repo.commit({"a": "1"}, f"Rotate {key} {pem}\n\npassword=hunter2x")
    repo.commit({"a": "2"}, b"Rotate caf\xe9 \x1b[2J")
    repo.git("config", "log.showSignature", "true")
    repo.git("config", "color.ui", "always")
    reply = str(ask("search", "rotate")) + str(list(StoredCommit.objects.values()))
    assert "Rotate caf" in reply
    assert not any(secret in reply for secret in (key, "MIIEow", "hunter2x", "\\x1b"))


@pytest.mark.parametrize("damage", ["hashes", "meta.json", "*.idx"])
def test_a_damaged_index_is_rebuilt(repo, found, data_dir, damage):
    repo.commit({"a": "1"}, "Add the cache")
    found("search", "cache")
    index._searcher.cache_clear()
    [file] = data_dir.glob(f"history/*/{damage}")
    file.unlink()
    assert found("search", "cache") == ["Add the cache"]


def test_deleting_a_repository_deletes_its_index(
    owner, repo, data_dir, django_capture_on_commit_callbacks
):
    repo.commit(message="Add carts")
    repository = connect_repository(replace(owner, is_operator=True), str(repo)).repository
    scan_now(repository)
    assert answer(repository_history(repository), Action.SEARCH, "carts")["matches"]
    assert list(data_dir.glob("history/*"))

    with django_capture_on_commit_callbacks(execute=True):
        erase_repository(owner, repository)
    assert list(data_dir.glob("history/*")) == []
