from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contexts.values import MAX_SUMMARY
from ingestion.miners.kinds import kind_of
from ingestion.miners.prose import paragraphs, sentences
from ingestion.miners.ranking.model import model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.fitting import whole_clause
from ingestion.miners.wording.statements import best_statement, statements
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


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        (["Once the till is closed we lock it", "We must never open it again"], 2),
        (["must run after the copy is made!", "the event would add its own fields first."], 2),
        (
            [
                "The bank only takes whole cents",
                "Refunds used to be rounded, because the old gateway did not check.",
            ],
            2,
        ),
        (["We must send every order to the", "A record of the bank, or it is lost."], 1),
        (["Never log here, since what the logger", "needs is gone", f"log({'x' * 80})"], 2),
        (["We cannot set it here, as there is no way", "To get it from the bank."], 1),
        (["Keep the wrapper, or it breaks on older", "Safari versions."], 1),
    ],
)
def test_a_line_break_ends_a_sentence_only_where_the_layout_says_so(lines, count):
    [paragraph] = paragraphs(lines)
    assert len(sentences(paragraph.text)) == count


def flaws_of(text, **place):
    [paragraph] = paragraphs(text.split("\n"))
    passage = replace(comment(paragraph.text), quote=text, **place)
    return [option.flaws for option in statements(passage, model("key_sentence"))]


def test_lines_that_may_be_two_sentences_are_flawed_unless_their_author_uses_stops():
    text = "Use a union so that filtering hits the index\nwe need, because a scan is too slow"
    assert flaws_of(text) == [("may_run_on",)]
    assert flaws_of(f"{text}.") == [()]


def test_a_sentence_that_leaves_the_rule_to_another_is_flawed():
    text = "Rotate the device token. Lock the row first, because two polls would each mint one."
    assert flaws_of(text) == [("leaves_out_point",), ()]


@pytest.mark.parametrize(
    "text", ["Must run first, because it opens the till", "Prevents a crash on old printers"]
)
def test_a_sentence_without_a_subject_names_its_code_or_is_flawed(text):
    assert worded(text)[0] == f"`Till.close`, at `flush(cache)`: {text}"
    assert flaws_of(text) == [()]
    assert flaws_of(text, code="", symbols=()) != [()]


def test_one_line_of_code_is_not_these():
    assert flaws_of("These keys must stay out, because the token would grow") == [("refers_back",)]


def test_a_reason_among_code_keeps_the_sentence_that_it_explains():
    text = "Read the version from the manifest. We cannot ask git, because that forces a rebuild."
    assert worded(text) == (f"`Till.close`: {text[:-1]}", "")


def test_a_long_sentence_shortens_its_label_before_it_loses_a_word():
    text = f"We must never {'ever ' * 29}retry, because the bank bans us"
    assert worded(text)[0] == f"`close`: {text}"


@pytest.mark.parametrize(
    ("traits", "label"),
    [((), "a.py, at `connect(…)`: "), (("stands_apart",), "a.py: ")],
)
def test_outside_any_definition_a_comment_names_the_line_that_it_touches(traits, label):
    text = "We must not reconnect, because the till would open twice"
    passage = replace(comment(text, traits, code="connect(till,"), symbols=())
    assert best_statement(passage, model("key_sentence")).summary == label + text


def test_a_sentence_that_opens_with_a_dash_is_flawed():
    assert flaws_of("— the index cannot serve it, since the id is not first") == [("refers_back",)]


def test_what_was_done_to_something_unnamed_is_flawed():
    assert flaws_of("Disabled because it makes the cards overflow") == [("no_subject",)]


@pytest.mark.parametrize(
    ("lead", "item", "flaws"),
    [
        ("Before a review", "(if not possible) explain why we must split it", ("half_of_list",)),
        ("The folders are", "Assets and the entry point are stored in public", ("half_of_list",)),
        ("Before a review", "Never force-push, because reviewers lose their place", ()),
        ("Never", "call the carrier from a request handler", ()),
    ],
)
def test_an_item_of_a_list_in_a_doc_stands_alone_only_as_a_rule(lead, item, flaws):
    passage = Passage(Origin.DOC, item, 1, 1, item, heading=lead, traits=("list_item",))
    assert best_statement(passage, model("key_sentence")).flaws == flaws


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
    assert plain("Always, ***always*** lock it") == "Always, always lock it"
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
