import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contexts.values import MAX_SUMMARY
from ingestion.miners.kinds import kind_of
from ingestion.miners.prose import paragraphs, sentences
from ingestion.miners.ranking.model import model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.clauses import claim_and_reason, fit
from ingestion.miners.wording.pointers import is_flawed
from ingestion.miners.wording.statements import best_statement, statements
from ingestion.miners.wording.tidy import bare, bare_subject, plain


def options(text, traits=("in_body",), code="flush(cache)"):
    place = {"path": "a.py", "paths": ("a.py",), "symbols": ("Till.close",)}
    passage = Passage(Origin.COMMENT, text, 1, 1, text, traits=traits, code=code, **place)
    return statements(passage, model("key_sentence"))


@pytest.mark.parametrize(
    ("text", "traits", "summary", "why"),
    [
        (
            "We can't use a lock here because the signal handler may already hold it.",
            ("in_body",),
            "We can't use a lock in `Till.close`",
            "The signal handler may already hold it.",
        ),
        (
            "NOTE: this is needed for old printers (see #12). They drop the last line otherwise.",
            ("in_body",),
            "`Till.close`: `flush(cache)` is needed for old printers",
            "They drop the last line otherwise.",
        ),
        (
            "This method must run on the main thread, since the driver is not thread safe.",
            ("above_definition",),
            "`Till.close` must run on the main thread",
            "The driver is not thread safe.",
        ),
        (
            "Old printers drop the last line. To work around this, we always print a blank line.",
            ("in_body",),
            "`Till.close`: We always print a blank line",
            "Old printers drop the last line.",
        ),
    ],
)
def test_a_summary_names_its_subject_and_leaves_the_reason_to_the_why(text, traits, summary, why):
    assert (summary, why) in [(option.summary, option.why) for option in options(text, traits)]


def test_the_sentence_with_the_rule_beats_the_description():
    text = "Closes the till. It must never run twice, because the bank would settle the day again."
    best = best_statement(options(text, ("above_definition",)), model("wording"))
    assert best.summary == "`Till.close` must never run twice"


@pytest.mark.parametrize(
    ("sentence", "claim", "reason"),
    [
        ("Copy it, as the caller keeps it", "Copy it", "as the caller keeps it"),
        ("Since ids repeat, we hash the body", "we hash the body", "Since ids repeat"),
        ("Ids repeat, so we hash the body", "we hash the body", "Ids repeat"),
        ("Parse early so we can check flags", "Parse early", "so we can check flags"),
        ("Allow it, as allowed by the RFC", "Allow it, as allowed by the RFC", ""),
        ("Call `a because b` (slow because big)", "Call `a because b` (slow because big)", ""),
        ("If it fails because of DNS, retry", "If it fails because of DNS, retry", ""),
    ],
)
def test_claim_and_reason(sentence, claim, reason):
    assert claim_and_reason(sentence) == (claim, reason)


def test_markup_markers_and_pointers_go():
    assert plain("See :func:`~a.b`, [c](https://x.y/(z)), **d** and {@code e}") == (
        "See `a.b`, c, d and `e`"
    )
    assert bare("TODO(ada): However, keep it, see https://x.y/1.") == "keep it"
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
    assert len(fit(text, 50)[0]) <= 50
    lines = text.split("\n")
    for paragraph in paragraphs(lines):
        assert 0 <= paragraph.first <= paragraph.last < len(lines)
        for option in options(paragraph.text):
            assert 0 < len(option.summary) <= MAX_SUMMARY
            assert "\n" not in option.summary


@pytest.mark.parametrize(
    ("summary", "flawed"),
    [
        ("This must come last", True),
        ("Scale them down to fit", True),
        ("Because altering the column keeps the check", True),
        ("Grabbing the lock before we finish", True),
        ("I use the raw bytes", True),
        ("If the bank is down, orders wait in the queue", False),
        ("Closing the socket twice would crash the driver", False),
        ("Never retry a declined card", False),
    ],
)
def test_summaries_that_cannot_stand_alone_are_noticed(summary, flawed):
    assert is_flawed(summary, is_joined=False) == flawed
