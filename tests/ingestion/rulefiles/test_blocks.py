import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.marked_blocks import DamagedBlock, blank_blocks, find_block, with_block

written = st.builds(
    lambda mark, lines, newline: mark + newline.join(lines),
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from(["", "# Rules", "- Use uv. ", "<!-- a note -->", "設計"]), max_size=6),
    st.sampled_from(["\n", "\r\n"]),
)


@given(written)
def test_writing_twice_is_writing_once_and_removal_restores_every_byte(text):
    once = with_block(text, "rules", "- one\n- two", "note")
    assert once.startswith(text)
    assert find_block(once, "rules").note == "note"
    assert with_block(once, "rules", "- one\n- two", "note") == once
    assert with_block(with_block(once, "rules", "- three"), "rules", "") == text


@given(written, st.permutations(["rules", "setup"]))
def test_two_blocks_are_independent(text, order):
    both = with_block(with_block(text, "rules", "A"), "setup", "B")
    one = with_block(both, order[0], "")
    assert find_block(one, order[1]) and not find_block(one, order[0])
    assert with_block(one, order[1], "") == text


def test_text_after_the_block_and_crlf_are_kept():
    text = with_block("Before\r\n", "rules", "old") + "\r\nAfter\r\n"
    assert with_block(text, "rules", "new") == text.replace("old", "new")
    assert "\n" not in text.replace("\r\n", "")


def test_a_block_that_lost_its_end_is_neither_replaced_nor_mined():
    text = "Mine\n<!-- teamlore:begin rules -->\n- ours\n"
    with pytest.raises(DamagedBlock, match="line 2"):
        with_block(text, "rules", "new")
    assert blank_blocks(text) == "Mine\n\n\n"


def test_blanking_keeps_line_numbers():
    text = with_block("Before\n", "rules", "- ours") + "After\n"
    assert blank_blocks(text) == "Before\n" + "\n" * 6 + "After\n"
