import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.errors import Invalid
from ingestion.history.answers import Action, answer
from ingestion.history.categories import CATEGORIES, split_prefix
from ingestion.history.checkouts import find_history
from ingestion.history.classifier import categorise

TEXT = "".join(f"line {number}\n" for number in range(30))


@pytest.mark.parametrize(
    ("subject", "paths", "expected"),
    [
        ("feat(api)!: fix the docs", ["README.md"], ["feature"]),
        ("FIX: add a page", ["a.py"], ["bug_fix"]),
        ("SHOP-12 perf: tidy", ["a.py"], ["performance"]),
        ("[BUGFIX] Add a guard", ["a.php"], ["bug_fix"]),
        ("📝 Speed things up", ["a.py"], ["documentation"]),
        ("✨ test: cover it", ["a.py"], ["test"]),
        ("security: tighten headers", ["a.py"], ["security"]),
        ("fix: escape titles against XSS", ["a.py"], ["bug_fix", "security"]),
        ("Fixed a crash when the queue is empty", ["queue.py"], ["bug_fix"]),
        ("net/http: add support for trailers", ["net/http/server.go"], ["feature"]),
        ("Explain the retry settings", ["docs/retry.rst"], ["documentation"]),
        ("Cover the empty cart", ["tests/test_cart.py"], ["test"]),
        ("Bump lodash from 4.1.0 to 4.2.0", ["package.json"], ["chore"]),
        ("Speed up parsing by avoiding allocations", ["src/parse.rs"], ["performance"]),
        ("Extract the helper into its own module", ["a.py", "b.py"], ["refactor"]),
    ],
)
def test_categories(subject, paths, expected):
    assert categorise(subject, "", paths) == expected


def test_an_advisory_leads_unless_it_is_only_quoted():
    assert categorise("Fix CVE-2024-12345 in the parser", "", ["a.c"])[:2] == [
        "security",
        "bug_fix",
    ]
    assert categorise("chore: bump x", "Notes: fixes CVE-2024-12345", ["go.mod"]) == ["chore"]


@given(st.text(), st.text(), st.lists(st.text(), max_size=4))
def test_any_commit_gets_distinct_known_categories(subject, body, paths):
    found = categorise(subject, body, paths)
    assert found
    assert len(set(found) & CATEGORIES.keys()) == len(found)
    assert split_prefix(subject)[0] in (None, found[0])


def test_summary(repo, ask):
    plain = repo.commit({"a": "1"}, "feat: add carts")
    fix = repo.commit({"a": "2"}, "fix: close CVE-2024-12345")
    entry = {"hash": fix, "summary": "fix: close CVE-2024-12345"}
    assert ask("summary") == {
        "totalLearnings": 2,
        "categories": {
            "feature": {
                "icon": "F",
                "label": "Features",
                "count": 1,
                "top": [{"hash": plain, "summary": "feat: add carts"}],
            },
            "bug_fix": {"icon": "B", "label": "Bug Fixes", "count": 1, "top": [entry]},
            "security": {"icon": "S", "label": "Security", "count": 1, "top": [entry]},
        },
    }


def test_search_ranks_full_matches_first_and_covers_bodies(repo, ask, found):
    repo.commit(message=f"Tidy the client\n\n{TEXT * 5}We rotate each webhook's signatures daily.")
    repo.commit(message="Webhook signature")
    last = repo.commit(message="Unrelated\n\nSigned-off-by: Webhook Signature <a@b.test>")
    assert found("search", "webhook signature rotation") == ["Tidy the client", "Webhook signature"]
    assert found("search", "webhook signature") == ["Webhook signature", "Tidy the client"]
    assert "rotate each webhook" in ask("search", "rotate")["matches"][0]["details"]
    assert found("search", last[:8]) == ["Unrelated"]
    assert found("search", "the zebra") == []


def test_queries_are_literal(repo, found):
    subjects = {
        "can't": "We can't reconnect",
        "pre-commit": "Run pre-commit hooks",
        "C++": "Port to C++",
        "std::map": "Drop std::map",
        "@retry": "Use @retry here",
        "lib/b.py": "Split lib/b.py",
        "cache OR": "Warm the cache",
        '"': 'Escape " properly',
        "キャッシュ": "起動時にキャッシュを消す",
        "배포": "배포는 금요일 금지",
        "max_age": "Honour maxAge",
    }
    for subject in subjects.values():
        repo.commit(message=subject)
    for query, subject in subjects.items():
        assert found("search", query)[0] == subject


def test_a_reverted_commit_is_marked_while_the_revert_stands(repo, ask):
    def undone():
        return {
            m["hash"]: m["revertedBy"] for m in ask("search", "pool")["matches"] if "reverted" in m
        }

    repo.commit({"a": "1"}, "Start")
    tried = repo.commit({"a": "2"}, "Use a pool")
    assert undone() == {}
    repo.git("revert", "--no-edit", tried)
    revert = repo.head
    assert undone() == {tried: revert}
    repo.git("revert", "--no-edit", revert)
    assert undone() == {revert: repo.head}
    repo.git("reset", "--quiet", "--hard", tried)
    assert undone() == {}
    squashed = repo.commit({"a": "3"}, "Grow the pool (#12)")
    by_forge = repo.commit({"a": "2"}, 'Revert "Grow the pool" (#13)\n\nReverts acme/shop#12')
    repo.commit({"a": "3"}, "Grow the pool (#14)")
    assert undone() == {squashed: by_forge}


def test_files_puts_reasons_first_and_routine_last(repo, ask, found):
    why = "Retry twice\n\nThe gateway drops the first call, because it sleeps when idle."
    for number, message in enumerate([why, "Add a flag", "Bump version to 1.2", "Run prettier"]):
        repo.commit({"pay.py": str(number)}, message)
    assert found("files", "pay.py") == [
        "Retry twice",
        "Add a flag",
        "Run prettier",
        "Bump version to 1.2",
    ]
    assert found("files", "pay.py", limit=1) == ["Retry twice"]
    assert ask("files", "pay.py")["files"] == ["pay.py"]


def test_files_follows_renames_and_not_names(repo, ask, found):
    repo.commit({"old/a.py": TEXT}, "Write the first")
    repo.move("old/a.py", "mid/b.py", "Move once")
    repo.commit({"old/a.py": "something else"}, "Reuse the name")
    repo.move("mid/b.py", "new/c.py", "Move twice")
    lineage = ["Move twice", "Move once", "Write the first"]
    assert found("files", "new/c.py") == found("files", "new") == found("files", "new/") == lineage
    assert found("files", "old/a.py") == ["Reuse the name"]
    oldest = ask("files", "new/c.py")["learnings"][-1]
    assert (oldest["file"], oldest["formerly"]) == ("new/c.py", "old/a.py")
    repo.move("new/c.py", "mid/b.py", "Move back")
    assert found("files", "mid/b.py") == ["Move back", *lineage]


def test_an_edit_on_a_branch_that_had_not_seen_the_rename_counts(repo, found):
    repo.commit({"a.py": TEXT}, "Write")
    repo.git("branch", "side")
    repo.move("a.py", "b.py", "Rename")
    repo.git("checkout", "--quiet", "side")
    repo.commit({"a.py": TEXT + "more\n"}, "Extend")
    repo.git("checkout", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-edit", "side")
    assert found("files", "b.py") == ["Extend", "Rename", "Write"]
    assert found("files", ".") == ["Extend", "Rename", "Write", "Merge branch 'side'"]


def test_a_folder_gives_one_learning_a_commit_and_files_take_turns(repo, ask, found):
    repo.commit({"quiet.py": "1", "src2/x.py": "1", "src.py": "1"}, "Quiet")
    for number in range(3):
        repo.commit({f"src/{n}.py": str(number) for n in range(9)}, f"Busy {number}")
    assert found("files", "src") == ["Busy 2", "Busy 1", "Busy 0"]
    assert found("files", "src", limit=2) == ["Busy 2", "Busy 1"]
    assert len(found("files", ".")) == 4
    assert found("files", "src/1.py", "quiet.py", limit=2) == ["Busy 2", "Quiet"]


def test_names_are_exact(repo, ask):
    names = [
        "-n.py",
        "[id].tsx",
        "i.tsx",
        "설정.py",
        "a\tb",
        "a\nb",
        "*.py",
        "a\\b",
        "x:12",
        "Q.py",
        "q.py",
    ]
    hashes = [repo.commit({name: name}) for name in names]
    for name, commit in zip(names, hashes, strict=True):
        assert [(c["file"], c["hash"]) for c in ask("files", name)["learnings"]] == [(name, commit)]


def test_paths_as_agents_write_them(owner, repo, found):
    repo.commit({"web/app.py": "1"}, "Web")
    for typed in ("./web/app.py", "web\\app.py", str(repo.path / "web/app.py"), "web/app.py:12"):
        assert found("files", typed) == ["Web"]
    assert found("files", "app.py", folder=repo.path / "web") == ["Web"]
    with pytest.raises(Invalid, match="not a path in this repository"):
        found("files", "../other")
    history, _ = find_history(owner, None, repo.path)
    remote = answer(history, Action.FILES, files=["C:\\work\\shop\\web\\app.py"])
    assert [learning["file"] for learning in remote["learnings"]] == ["web/app.py"]


def test_the_commit_that_moves_a_file_out_of_a_path_is_listed(repo, ask):
    repo.commit({"docs/a.md": "Guide\n", "docs/b.md": "Other\n"}, "Add")
    repo.move("docs/a.md", "guide/a.md", "Move out")

    for path in ("docs", "docs/a.md"):
        moves = {
            c["summary"]: (c["file"], c.get("movedTo")) for c in ask("files", path)["learnings"]
        }
        assert moves == {"Add": ("docs/a.md", None), "Move out": ("docs/a.md", "guide/a.md")}
    repo.commit({"docs/a.md": "Another\n"}, "Reuse the name")
    assert [c["summary"] for c in ask("files", "docs/a.md")["learnings"]] == ["Reuse the name"]


def test_a_name_is_found_without_its_number(repo, found):
    repo.commit(message="Require Jinja2")
    repo.commit(message="Read utf16")

    assert found("search", "jinja") == found("search", "jinja2") == ["Require Jinja2"]
    assert found("search", "utf8") == []


def test_a_version_is_one_word(repo, found):
    for subject in ("Release v2.0.1", "Require click 2.0", "Bump 0.2 to 12.0", "Retry 2 times"):
        repo.commit(message=subject)

    assert sorted(found("search", "2.0")) == ["Release v2.0.1", "Require click 2.0"]
    assert found("search", "2.0.1") == found("search", "v2.0.1") == ["Release v2.0.1"]


def test_without_the_index_library_every_word_is_required(repo, found, monkeypatch, data_dir):
    monkeypatch.setitem(sys.modules, "tantivy", None)
    repo.commit(message="Fix the Memory leak")
    repo.commit(message="Use less memory")

    assert found("search", "leak memory") == ["Fix the Memory leak"]
    assert not (data_dir / "history").exists()
