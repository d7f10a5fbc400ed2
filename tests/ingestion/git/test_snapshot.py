import os
import subprocess
import sys

import pytest

from ingestion.git import MAX_FILE_BYTES, Git, GitError, Snapshot, find_worktree
from ingestion.git.history import MAX_MESSAGE_BYTES
from tests.gitrepo import GitRepo

LINES = "".join(f"line {number}\n" for number in range(30))


@pytest.fixture
def repo(tmp_path):
    return GitRepo(tmp_path / "shop")


def changed(commit):
    return [(change.status, change.path, change.old_path) for change in commit.changes]


def test_reads_committed_files_and_not_the_working_tree(repo):
    files = {f"pkg/{number}.py": f"x = {number}\n" for number in range(120)}
    repo.commit(files | {"empty": ""})
    repo.write({"pkg/1.py": "edited", "untracked.py": ""})

    with Snapshot.open(repo) as snapshot:
        assert dict(snapshot.read_texts(snapshot.files)) == files | {"empty": ""}
        assert snapshot.files["pkg/1.py"].size == 6
        assert snapshot.read("untracked.py") is None


def test_text_is_the_same_however_it_was_saved(repo):
    text = "Wir dürfen die Überweisung nicht wiederholen.\nDie Gebühr fällt doppelt an.\n"
    saved = {name: text.encode(name) for name in ("cp1252", "utf-16")}
    saved["cr"] = text.replace("\n", "\r").encode()
    repo.commit({"a": b"\xef\xbb\xbfone\r\ntwo\r\n", "bin": b"\0\1"} | saved)
    snapshot = Snapshot.open(repo)

    assert snapshot.text("a") == "one\ntwo\n"
    assert [snapshot.text(name) for name in saved] == [text] * 3
    assert snapshot.text("bin") is None


def test_odd_names_are_exact_and_never_options_or_patterns(repo):
    names = ["-n.py", "[id].tsx", "i.tsx", "설정.py", "tab\t.py", "new\nline.py", ":(top)x", "*"]
    commits = {name: repo.commit({name: name}) for name in names}
    snapshot = Snapshot.open(repo)

    for name in names:
        assert snapshot.text(name) == name
        [commit] = snapshot.history(paths=[name])
        assert changed(commit) == [("A", name, None)]
        assert commit.hash == commits[name]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a file name")
def test_invalid_bytes_are_readable(repo):
    repo.commit({os.fsdecode(b"caf\xe9.py"): "x\n"})
    raw = b"tree %s\nauthor Ren\xe9 <r@x> 1 +0000\ncommitter R <r@x> 1 +0000\n%s\nd\xe9j\xe0 vu"
    tree = repo.git("rev-parse", "HEAD:").encode()
    store = ("hash-object", "-w", "-t", "commit", "--stdin")
    declared = repo.git(*store, stdin=raw % (tree, b"encoding ISO-8859-1\n"))
    undeclared = repo.git(*store, stdin=raw % (tree, b""))

    snapshot = Snapshot.open(repo, declared)
    [commit] = snapshot.history()
    assert (commit.author, commit.subject) == ("René", "déjà vu")
    assert list(snapshot.files) == [commit.changes[0].path] == ["caf\\xe9.py"]
    assert list(snapshot.history(paths=["caf\\xe9.py"])) == [commit]
    [commit] = Snapshot.open(repo, undeclared).history()
    assert (commit.author, commit.subject) == ("Ren\ufffd", "d\ufffdj\ufffd vu")


def test_links_and_submodules_are_not_files(repo, tmp_path):
    (tmp_path / "secret").write_text("outside")
    (repo.path / "out").symlink_to(tmp_path / "secret")
    (repo.path / "loop").symlink_to("loop")
    GitRepo(repo.path / "vendor").commit({"lib.py": "x"})
    repo.commit({"a.py": "x"})

    assert list(Snapshot.open(repo).files) == ["a.py"]


def test_history_has_renames_merges_ranges_and_the_mailmap(repo):
    first = repo.commit({"a.py": LINES, ".mailmap": "Ada L <l@x> <ada@example.com>\n"})
    repo.git("switch", "-c", "side")
    repo.commit({"a.py": None, "b.py": LINES + "more\n"}, "Move it\r\n\r\n:Because.\r\n")
    repo.git("switch", "main")
    repo.commit(message="Nothing")
    repo.git("merge", "side", "-m", "Merge")
    (repo.path / ".mailmap").unlink()
    snapshot = Snapshot.open(repo)

    merge, empty, move = snapshot.history(since=first)
    assert (merge.parents, merge.changes, empty.changes) == ((empty.hash, move.hash), (), ())
    assert (move.subject, move.body) == ("Move it", ":Because.")
    assert (move.author, move.email, str(move.date.date())) == ("Ada L", "l@x", "2024-01-02")
    assert changed(move) == [("R", "b.py", "a.py")]
    assert snapshot.changes_since(first) == list(move.changes)
    assert snapshot.read_blob(move.changes[0].old_blob) == LINES.encode()
    assert snapshot.patch_since(first).endswith("\n+more")
    assert snapshot.git.is_ancestor(first, merge.hash)
    assert not snapshot.git.is_ancestor(move.hash, empty.hash)
    assert not snapshot.git.is_ancestor("1" * 40, merge.hash)
    assert snapshot.at("1" * 40) is None


def test_the_oldest_commit_of_a_shallow_clone_is_not_credited_with_every_file(repo, tmp_path):
    for number in range(5):
        repo.commit({f"{number}.py": str(number)})
    snapshot = Snapshot.open(repo.clone(tmp_path / "clone", "--depth=3"))

    assert snapshot.shallow and not Snapshot.open(repo).shallow
    assert [(c.boundary, len(c.changes)) for c in snapshot.history()] == [
        (False, 1),
        (False, 1),
        (True, 0),
    ]


def test_a_partial_clone_is_read_without_fetching(repo, tmp_path):
    repo.commit({"a.py": "small", "big.txt": LINES * 50})
    repo.commit({"big.txt": None, "huge.txt": LINES * 51, "z.py": "last"})
    clone = repo.clone(tmp_path / "clone", "--filter=blob:limit=1k", "--no-checkout")
    packs = sorted((clone.path / ".git/objects/pack").iterdir())
    snapshot = Snapshot.open(clone)

    assert snapshot.files["huge.txt"].size is None
    assert snapshot.read_blob(snapshot.files["huge.txt"].blob) is None
    assert dict(snapshot.read_texts(snapshot.files)) == {"a.py": "small", "z.py": "last"}
    assert len(list(snapshot.history())) == 2
    assert sorted((clone.path / ".git/objects/pack").iterdir()) == packs


def test_history_goes_on_past_a_lost_blob(repo):
    repo.commit({"big.txt": LINES})
    lost = repo.git("rev-parse", "HEAD:big.txt")
    repo.commit({"big.txt": None, "huge.txt": LINES + "more"})
    repo.commit({"a.py": "x"})
    repo.commit({"b.py": "y"})
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()

    history = [[c.path for c in commit.changes] for commit in Snapshot.open(repo).history()]
    assert history == [["b.py"], ["a.py"], ["big.txt", "huge.txt"], ["big.txt"]]


def test_config_and_environment_do_not_change_results(repo, tmp_path, monkeypatch):
    first = repo.commit({"a.py": LINES, "설정.py": "x", ".gitattributes": "* diff=odd\n"})
    repo.commit({"a.py": None, "b.py": LINES + "more\n"}, "Déplacer")
    repo.git("notes", "add", "-m", "a note")

    def results():
        snapshot = Snapshot.open(repo)
        history = list(snapshot.history()), list(snapshot.history(paths=["b.py"]))
        return snapshot.files, history, snapshot.patch_since(first)

    expected = results()
    for key, value in {
        "log.showSignature": "true",
        "log.showRoot": "false",
        "log.follow": "true",
        "color.ui": "always",
        "diff.renames": "copies",
        "diff.external": "false",
        "diff.odd.textconv": "false",
        "diff.orderFile": "absent",
        "i18n.logOutputEncoding": "ISO-8859-1",
        "core.abbrev": "5",
    }.items():
        repo.git("config", key, value)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert results() == expected


def test_limits_cut_and_say_so(repo, monkeypatch):
    monkeypatch.setattr("ingestion.git.history.MAX_CHANGES", limit := 50)
    repo.commit({"big": "x" * (MAX_FILE_BYTES + 1), "small": "x"}, "Long\n\n" + "y" * 1_000_000)
    blob = repo.git("rev-parse", "HEAD:small")
    entries = "".join(f"100644 {blob}\t{number}\n" for number in range(limit + 7))
    repo.git("update-index", "--index-info", stdin=entries.encode())
    repo.git("commit", "-qm", "Wide")
    snapshot = Snapshot.open(repo)

    wide, long = snapshot.history()
    assert (len(wide.changes), wide.changes_omitted) == (limit, 7)
    assert long.message_cut and len(long.message) == MAX_MESSAGE_BYTES
    assert snapshot.read_blob(snapshot.files["big"].blob) is None
    assert dict(snapshot.read_many(["big", "small"])) == {"small": b"x"}


def test_no_commits_is_a_plain_answer(repo):
    with pytest.raises(GitError, match="has no commits yet"):
        Snapshot.open(repo)


def test_a_slow_git_is_stopped(repo):
    slow = Git(repo, config={"alias.slow": "!sleep 30"})
    with pytest.raises(GitError, match=r"did not finish in 0\.2 seconds"):
        slow.run("slow", timeout=0.2)
    with pytest.raises(GitError, match="stopped"):
        list(slow.records("slow", timeout=0.2))


def test_git_gets_neither_our_stdin_nor_our_stdout(repo):
    code = f"from ingestion.git import Git; Git({str(repo)!r}).run('stripspace'); print(input())"
    done = subprocess.run([sys.executable, "-c", code], input=b"ours\n", capture_output=True)
    assert done.stdout.strip() == b"ours"


def test_finds_the_checkout_around_a_path(repo, tmp_path):
    repo.commit({"packages/web/a.ts": ""})
    repo.set_remote("git@example.com:acme/fork.git", "fork")
    repo.set_remote("https://example.com/acme/shop")
    repo.git("worktree", "add", "../linked")
    library = GitRepo(tmp_path / "library")
    library.commit()
    repo.git("submodule", "add", str(library), "lib")

    assert find_worktree(repo.path / "packages/web/new.ts").root == repo.path
    assert find_worktree(tmp_path) is None
    linked = find_worktree(tmp_path / "linked/packages")
    assert (linked.root, linked.main_root) == (tmp_path / "linked", repo.path)
    assert list(linked.remotes()) == ["origin", "fork"]
    repo.git("remote", "remove", "fork")
    assert linked.remotes() == {"origin": "https://example.com/acme/shop"}
    assert find_worktree(repo.path / "lib").superproject.root == repo.path
    assert find_worktree(GitRepo(repo.path / "nested")).superproject is None
