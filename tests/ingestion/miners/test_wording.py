import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contexts.values import MAX_SUMMARY
from ingestion.miners.kinds import kind_of
from ingestion.miners.prose import paragraphs, sentences
from ingestion.miners.ranking.model import model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.statements import best_statement, statements, whole_clause
from ingestion.miners.wording.tidy import bare, bare_subject, plain


def comment(text, traits=("in_body",), code="flush(cache)"):
    place = {"path": "a.py", "paths": ("a.py",), "symbols": ("Till.close",)}
    return Passage(Origin.COMMENT, text, 1, 1, text, traits=traits, code=code, **place)


def worded(text, traits=("in_body",)):
    [paragraph] = paragraphs(text.split("\n"))
    best = best_statement(comment(paragraph.text, traits), model("key_sentence"))
    return best.summary, best.why


@pytest.mark.parametrize(
    ("text", "summary", "why"),
    [
        (
            "Column is no longer used but is kept for since it is hard to drop.",
            "`Till.close`: Column is no longer used but is kept for since it is hard to drop",
            "",
        ),
        (
            "NOTE: this is needed for old printers (see #12).",
            "`Till.close`, at `flush(cache)`: This is needed for old printers",
            "",
        ),
        (
            "Old printers drop the last line. Therefore we must add a blank one.",
            "`Till.close`: Old printers drop the last line. Therefore we must add a blank one",
            "",
        ),
        (
            "Never read the env. variable twice, because it may change.",
            "`Till.close`: Never read the env. variable twice, because it may change",
            "",
        ),
        (
            "We must not retry, because the bank would charge twice\nretry(order, times=3)",
            "`Till.close`: We must not retry, because the bank would charge twice",
            "",
        ),
    ],
)
def test_a_summary_is_whole_sentences_after_their_place(text, summary, why):
    assert worded(text) == (summary, why)


def test_the_sentence_with_the_rule_beats_the_description():
    text = "Closes the till. It must never run twice, because the bank would settle the day again."
    assert worded(text, ("above_definition",)) == (
        "`Till.close`: It must never run twice, because the bank would settle the day again",
        "Closes the till.",
    )


CLAIM = "We always send the whole order to the bank at once"


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        (f"{CLAIM}, because it refuses the parts of one", CLAIM),
        (f"{CLAIM} (as agreed with them in the spring)", CLAIM),
        (f"{CLAIM}; but never on a Sunday or a holiday", None),
        (f"{CLAIM} (unless it is a Sunday or a holiday)", None),
        (f"{CLAIM} - even a large one - on Mondays only", None),
        ("If the order is sent to the bank all at once because it is small we wait", None),
    ],
)
def test_a_long_sentence_loses_only_what_explains_it(sentence, kept):
    assert whole_clause(sentence, 60) == kept


def test_markup_markers_and_citations_go():
    assert plain("See :func:`~a.b`, [c](https://x.y/(z)), **d** and {@code e}") == (
        "See `a.b`, c, d and `e`"
    )
    assert bare("TODO(ada): keep it, see https://x.y/1.") == "keep it"
    assert bare_subject("fix(api)!: stop retrying (#12)") == "stop retrying"


def test_sentences_do_not_end_in_code_or_abbreviations():
    text = "Use `a. b`, e.g. for v1.2 (or not. Really). Is empty? true here. 好。次"
    assert sentences(text) == [
        "Use `a. b`, e.g. for v1.2 (or not. Really).",
        "Is empty? true here.",
        "好。",
        "次",
    ]


def test_paragraphs_leave_out_code_and_keep_listed_reasons():
    lines = [
        "# Title", "We parse by hand because:", "", "- it is strict", "- it is fast", "",
        "```", "not prose at all", "```", "Like so::", "", "    nor is this prose", "",
        "a = b(c)", "d = e(f)", "", "pylint: disable=all", "Keep the order", "This matters",
    ]  # fmt: skip
    assert [(p.first, p.last, p.text, p.heading) for p in paragraphs(lines)] == [
        (1, 4, "We parse by hand because:\nit is strict\nit is fast", "Title"),
        (9, 9, "Like so:", "Title"),
        (17, 18, "Keep the order\nThis matters", "Title"),
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("We chose polling instead of sockets.", "decision"),
        ("The gateway rejects batches over 100.", "constraint"),
        ("Work around a bug in the driver.", "workaround"),
        ("By convention, views end in _view.", "convention"),
        ("TODO: move to the new API when it ships.", "plan"),
    ],
)
def test_kinds(text, kind):
    assert kind_of(text) == kind


PIECES = st.sampled_from([
    "This ", "it ", "because ", ", so ", "we must not ", "here", ". ", "\n", "`", "(", ")", ": ",
    "; ", "TODO ", "https://a.b/c ", "#12", "Word ", "x" * 90, "禁止", "\\1", "- ", "?", " ",
])  # fmt: skip


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PIECES, max_size=60).map("".join))
def test_any_prose_gives_summaries_of_one_short_line(text):
    assert len(whole_clause(text, 50) or "") <= 50
    lines = text.split("\n")
    for paragraph in paragraphs(lines):
        assert 0 <= paragraph.first <= paragraph.last < len(lines)
        for option in statements(comment(paragraph.text), model("key_sentence")):
            assert 0 < len(option.summary) <= MAX_SUMMARY
            assert "\n" not in option.summary
