"""Rules with no path, when there are more than the briefing holds."""

import sys

import pytest

from benchmarks.retrieval_data import contexts as plausible
from contexts import words
from contexts.embedding import model
from contexts.retrieval import by_intent
from contexts.rule_matching import Rule, RuleMatcher
from tests.factories import make_context
from tests.installation import eventually

CENTS = "Money is stored in whole cents, never as a float"
CLOCK = "Take the time from timezone.now(), never from datetime.utcnow()"
TESTS = "Run the tests and the linter before every commit"
PROMPT = {"strong_only": True, "all_standards": False}


@pytest.fixture
def rules(add):
    for row in plausible(40):
        add(row["summary"], why=row["why"], kind=row["kind"])
    return {summary: add(summary, kind="convention") for summary in (CENTS, CLOCK, TESTS)}


def test_the_briefing_keeps_the_broadest_and_the_rest_can_be_paged(rules, ask):
    briefing = ask()
    assert briefing.matches[0].context.summary == TESTS
    assert (len(briefing.ids), briefing.omitted) == (12, 31)
    assert "offset=12" in briefing.text
    assert not set(briefing.ids) & set(ask(offset=12).ids)


def test_written_text_brings_a_rule_after_the_files_own(rules, add, found):
    add("On the file", "report.py")
    edit = {"paths": ["report.py"], "all_standards": False}
    assert found(written="stamp = datetime.utcnow()", **edit) == ["On the file", CLOCK]
    assert found(written="money = float(cents) / 100", **edit) == ["On the file", CENTS]
    assert found(written="for row in rows:\n    print(row)", **edit) == ["On the file"]
    told = {rules[CLOCK].pk}
    assert found(written="datetime.utcnow()", exclude=told, **edit) == ["On the file"]


def test_an_organizations_rule_comes_too(owner, found):
    make_context(owner, None, CLOCK)
    assert found(written="datetime.utcnow()", all_standards=False) == [CLOCK]


def test_a_prompt_brings_one_by_meaning_and_talk_brings_none(rules, meaning, found, ask):
    task = "Add a price column in dollars to the invoice table"
    ask(intent="embed everything")
    assert CENTS in found(intent=task, **PROMPT)
    assert CENTS not in found(intent=task, by_meaning=False, **PROMPT)
    for talk in ("thanks, go on", "the money", "no, that is wrong, please try again"):
        assert found(intent=talk, **PROMPT) == []
    assert found(intent=task, exclude=set(ask(intent=task, **PROMPT).ids), **PROMPT) == []


def test_a_request_is_found_behind_what_was_pasted(rules, meaning, found, ask):
    pasted = "".join(f'  File "app/module{n}.py", line {n}, in handle\n' for n in range(30))
    ask(intent="embed everything")
    assert CENTS not in found(intent=pasted, **PROMPT)
    task = "Add a price column in dollars to the invoice table"
    assert CENTS in found(intent=pasted + task, **PROMPT)


def test_a_prompt_does_not_wait_for_a_large_index(transactional_db, meaning, add, ask, monkeypatch):
    monkeypatch.setattr(by_intent, "_MOST_READ_IN_A_HURRY", 1)
    model.load_model()
    cents, retry = add(CENTS), add("A failed charge is never retried", "pay.py")
    prompt = {"intent": "retry a failed charge of money in cents, stored as float", **PROMPT}
    first = ask(**prompt)
    assert (first.ids, first.is_partial) == ([cents.pk], True)
    eventually(lambda: not ask(**prompt).is_partial)
    assert retry.pk in ask(intent="retry a failed charge", **PROMPT).ids


@pytest.mark.parametrize("text", ["", "the of", "\0", "x" * 100_000])
def test_text_that_says_nothing_matches_nothing(text):
    assert RuleMatcher([Rule(1, CENTS, ""), Rule(2, "!", "")]).match(text) == []
    assert RuleMatcher([]).match(text) == []


def test_without_onnxruntime_nothing_is_downloaded(settings, monkeypatch):
    settings.EMBEDDING_MODEL = "no/download"
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(model.ModelUnavailable, match="no build for this platform"):
        model.load_model()
    assert "no/download" not in model._loadings


def test_without_tantivy_words_are_stemmed_alike(monkeypatch):
    usual = words._stemmer()
    monkeypatch.setitem(sys.modules, "tantivy", None)
    other = words._stemmer.__wrapped__()
    some = ["retries", "charged", "running", "idempotency", "設定"]
    assert list(map(other, some)) == list(map(usual, some)) != some


@pytest.mark.parametrize("by_meaning", [False, True])
def test_before_a_large_index_is_built_a_prompt_gets_what_has_most_of_its_words(
    transactional_db, add, ask, monkeypatch, by_meaning
):
    monkeypatch.setattr(by_intent, "_MOST_READ_FOR_WORDS", 1)
    retry = add("Never retry a charge", "pay.py", why="It may have failed only at the gateway.")
    add("Retries of a failed upload are logged", "upload.py")
    add("The surcharge for a failed retrial", "fees.py")
    prompt = {"intent": "retry the failed charges today", "by_meaning": by_meaning, **PROMPT}
    first = ask(**prompt)
    assert (first.ids, first.is_partial) == ([retry.pk], by_meaning)
    eventually(lambda: not ask(**prompt).is_partial)
