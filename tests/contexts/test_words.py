import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from contexts.words import FILLER, search_terms, terms


def test_an_identifier_gives_its_parts_and_its_whole():
    assert terms("retryAfter") == terms("RETRY_AFTER") == [*terms("retry after retryafter")]
    assert terms("HTTPServer")[:2] == ["http", "server"]
    assert terms("URLs") == terms("url")


def test_languages_that_differ_by_a_sign_stay_apart():
    assert len(set(terms("C C++ C#"))) == 3


def test_a_word_with_vowel_signs_is_one_term():
    assert len(terms("हिन्दी भाषा")) == 2


@given(st.text())
def test_terms_are_never_blank_and_ignore_the_unicode_form(text):
    found = terms(text)
    assert all(term.split() == [term] for term in found)
    assert terms(unicodedata.normalize("NFD", text)) == found


def test_a_search_drops_filler_and_qualifiers_unless_nothing_else_is_left():
    assert search_terms("Why do we not retry before the deploy?") == terms("retry deploy")
    assert search_terms("what is it") == terms("what is it")
    assert not FILLER & {"no", "not", "never", "before", "after", "all", "only"}
