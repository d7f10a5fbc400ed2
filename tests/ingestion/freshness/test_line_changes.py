from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from ingestion.freshness.blocks import Blocks
from ingestion.freshness.tree import LineChanges


@given(*[st.text("ab \n", max_size=12)] * 2)
def test_line_changes_are_the_difference_of_all_lines(old, new):
    was, now = (Counter(map(str.strip, text.split("\n"))) for text in (old, new))
    changes = LineChanges(was, now)
    assert (changes.added, changes.removed) == (set(now - was), set(was - now))


def test_a_block_ends_at_the_next_line_that_is_indented_no_further():
    blocks = Blocks("class A:\n  def f(\n    a,\n  ):\n    one\n  def g():\nclass B:\n  def f():\n")
    assert blocks.lines(("class A:", "  def f(")) == {"def f(", "a,", "):", "one"}
    assert blocks.text(("class B:", "  def g(")) == ""
