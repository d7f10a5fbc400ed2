import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingestion.freshness.word_index import WordIndex, says_the_same

WORDS = st.lists(
    st.sampled_from(["never", "retry", "x_1", "Größe", "注文", "it's", "30"]), min_size=1
)


@given(WORDS, st.integers(8, 60), st.sampled_from(["# ", "// ", " * ", "> "]), st.integers(0, 9))
def test_a_passage_is_found_however_it_is_wrapped_and_marked(words, width, marker, above):
    lines = textwrap.wrap(" ".join(words), width)
    text = "code()\n" * above + "".join(f"{marker}{line}\n" for line in lines) + "more()\n"
    wanted = WordIndex(" ".join(words)).words
    match = WordIndex(text).nearest(wanted, 1)
    assert (match.start, match.end, match.words) == (above + 1, above + len(lines), wanted)


@given(WORDS, WORDS)
def test_any_match_lies_within_the_text(wanted, words):
    match = WordIndex("\n".join(words)).nearest(WordIndex(" ".join(wanted)).words, 1)
    assert match is None or 1 <= match.start <= match.end <= len(words)


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("Don't retry the request", "Do not retry requests.", True),
        ("We recieve mail", "we receive mail", True),
        ("Send e-mail", "Send email", True),
        ("Wait 1.5 seconds", "Wait 15 seconds", False),
        ("See http://a.test/1 first", "See https://b.test/2 first", True),
        ("禁止直接修改订单表", "禁止直接\n修改订单表", True),
        ("禁止直接修改订单表", "允许直接修改订单表", False),
        ("Wait 30 seconds", "Wait 60 seconds", False),
        ("Holds while x < 3", "Holds while x > 3", False),
        ("This call is safe", "This call is unsafe", False),
        ("Writes are synchronous", "Writes are asynchronous", False),
        ("Lock before reading", "Lock after reading", False),
        ("Turn caching on", "Turn caching off", False),
        ("Copy X to Y", "Copy Y to X", False),
    ],
)
def test_what_counts_as_saying_the_same(before, after, same):
    assert says_the_same(WordIndex(before).words, WordIndex(after).words) == same
