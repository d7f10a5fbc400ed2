from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from ingestion.freshness.blocks import Blocks
from ingestion.freshness.reverts import partly_undone
from ingestion.freshness.tree import LineChanges, Tree
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.git import Snapshot
from tests.gitrepo import GitRepo


@given(*[st.text("ab \n", max_size=12)] * 2)
def test_line_changes_are_the_difference_of_all_lines(old, new):
    was, now = (Counter(map(str.strip, text.split("\n"))) for text in (old, new))
    changes = LineChanges(was, now)
    assert (changes.added, changes.removed) == (set(now - was), set(was - now))


def test_a_block_ends_at_the_next_line_that_is_indented_no_further():
    blocks = Blocks("class A:\n  def f(\n    a,\n  ):\n    one\n  def g():\nclass B:\n  def f():\n")
    assert blocks.lines(("class A:", "  def f(")) == {"def f(", "a,", "):", "one"}
    assert blocks.text(("class B:", "  def g(")) == ""


def test_only_commits_whose_lines_a_diff_touches_may_be_undone(tmp_path):
    repo = GitRepo(tmp_path)
    repo.commit({"a.py": "legacy = enabled\n"})
    dropped = repo.commit({"a.py": ""})
    kept = repo.commit({"a.py": "retries = 0\n"})
    edited = repo.commit({"a.py": "retries = 0\ntimeout = 25\n"})
    repo.commit({"a.py": "retries = 0\ntimeout = 90\nlegacy = enabled\n"})
    diff = TreeDiff(Tree(Snapshot.open(repo)), edited)
    unknown = "f" * 40
    assert partly_undone([dropped, kept, edited, unknown], diff) == {dropped, edited, unknown}
