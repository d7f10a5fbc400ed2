import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from django.db import connection

from contexts import services
from contexts.embedding.model import Model, load_model
from contexts.models import Context, Repository, Vector
from contexts.retrieval import by_intent, indexes, text_index
from contexts.retrieval.search import search_contexts
from contexts.retrieval.vectors import embed_contexts, save_vectors
from tests.factories import content, make_context
from tests.installation import eventually

STREAMS = "Request bodies are streams and cannot be replayed"
OTHERS = (
    "Prices are stored as whole cents",
    "The sidebar is rendered on the server",
    "Invoice numbers have no gaps",
    "Passwords are hashed with argon2",
)
THINGS = (
    *("Invoices", "Coupons", "Dashboards", "Translations", "Calendars"),
    *("Payslips", "Themes", "Reports", "Contracts", "Surveys"),
)
RULES = (
    "are sorted by their owner's locale",
    "keep their dates in UTC",
    "belong to exactly one tenant",
    "are hidden from guests",
    "have titles of at most 80 characters",
)


@pytest.fixture
def background(add):
    return [add(summary, "app.py") for summary in OTHERS]


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the real model is given."""
    texts, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda model, t: texts.append(t) or embed(model, t))
    return texts


def test_meaning_finds_a_fact_filed_under_another_path(meaning, background, add, ask, found):
    add(STREAMS, "http/body.py", why="Sending a request again would send an empty body.")
    assert found(intent="Add retries to uploads")[0] == STREAMS
    [match] = ask(paths=["uploads.py"], intent="Add retries to uploads").matches
    assert match.reasons[0].startswith("similar in meaning")


@pytest.mark.parametrize("why", ["", "Sending a request again would send an empty body."])
def test_meaning_finds_it_among_fifty_unrelated_contexts(meaning, add, found, why):
    for number, (thing, rule) in enumerate(product(THINGS, RULES)):
        add(f"{thing} {rule}", f"app/module{number % 10}.py")
    add(STREAMS, "http/body.py", why=why)
    for paths in ([], ["uploads.py"], ["app/module3.py"]):
        assert STREAMS in found(paths=paths, intent="Add retries to uploads")[:5]


def test_a_clear_answer_is_not_followed_by_weak_ones(meaning, background, add, found):
    for summary in ("Sign-in locks after five failures", "Sessions end at midnight", "No SSO"):
        add(summary, "auth.py")
    add("Password reset links expire in an hour", "auth.py")
    add("Usernames are case-insensitive", "auth.py")
    answer = found(intent="keep the emailed link for a forgotten login valid for longer")
    assert answer[0] == "Password reset links expire in an hour"
    assert len(answer) <= 2


def test_a_strong_match_elsewhere_thins_out_a_crowded_file(meaning, background, add, ask):
    add("Webhook signatures are checked on the raw bytes", "hooks.py")
    answer = ask(paths=["app.py"], intent="check the webhook signature after parsing")
    assert answer.matches[0].context.scope_paths == ["hooks.py"]
    assert (len(answer.matches), answer.omitted) == (2, 3)


def test_an_unrelated_intent_gets_nothing(either_way, background, found):
    assert found(intent="tune the telescope's mirror") == []
    assert found(paths=["docs/logo.svg"], intent="make the logo darker") == []


@pytest.mark.parametrize(
    ("query", "summary"),
    [
        ("can't", "Workers can't share sockets"),
        ("pre-commit", "Run pre-commit before pushing"),
        ("C++", "The C++ core owns the buffers"),
        ("std::map", "Iteration relies on std::map order"),
        ("@retry", "Handlers are wrapped in @retry"),
        ("a/b.py", "Keep a/b.py free of imports"),
        ("cache OR", "The cache is cleared nightly"),
        ("retryAfter", "Honour retry_after from the gateway"),
        ("retry_after", "Honour retryAfter from the gateway"),
        ("caching", "Results are cached"),
        ("cafe", "Café names keep their accents"),
        ("キャッシュ", "起動時にキャッシュを消す"),
        ("배포", "배포는 금요일 금지"),
        ("订单表", "禁止直接修改订单表"),
        ("логи", "Логи хранятся неделю"),
    ],
)
def test_any_query_is_literal_text(either_way, background, add, found, query, summary):
    add(summary, "x.py")
    add("C code is built with 日本語のコメント и комментарии", "y.py")
    answer = found(intent=query)
    assert answer[0] == summary
    assert query.isascii() or len(answer) == 1


@pytest.mark.parametrize("query", ['"', "*", "\\", "\0", "%_", "\ud800", "((", "z" * 100_000])
def test_a_query_without_words_finds_nothing(either_way, background, found, query):
    assert found(intent=query) == []


def test_a_partial_match_is_found_below_a_full_one(either_way, add, found):
    add("A webhook signature is checked first")
    add("Key rotation for the mail server's webhook leaves one old signature valid for a day")
    assert [s[:9] for s in found(intent="webhook signature rotation")] == ["Key rotat", "A webhook"]


def test_an_intent_narrows_a_crowded_file_and_says_so(meaning, background, add, ask, found):
    add("The bank allows ten calls a minute", "app.py", kind="constraint")
    answer = ask(paths=["app.py"], intent="store prices as floating point dollars")
    assert [m.context.summary for m in answer.matches] == ["Prices are stored as whole cents"]
    assert answer.omitted == 4
    assert "4 more on this code left out" in answer.text
    assert len(found(paths=["app.py"], intent="tidy up")) == 5


def test_without_a_clear_answer_the_files_constraint_stays(meaning, background, add, found):
    limit = add("The bank allows ten calls a minute", "app.py", kind="constraint")
    for number in range(3):
        add(f"Menu {number} is a plain list of links", "app.py")
    answer = found(paths=["app.py"], intent="redesign the site")
    assert answer[-1] == limit.summary
    assert len(answer) < 8


def test_strong_only_ignores_passing_resemblance(either_way, background, found):
    assert found(intent="who is on the server team?", strong_only=True) == []
    prompt = "Please change how the passwords are hashed, and drop argon2"
    assert found(intent=prompt, strong_only=True) == ["Passwords are hashed with argon2"]


def test_every_write_shows_in_the_next_search(either_way, owner, background, add, found):
    contexts = [add(f"Ledger rule {name}") for name in "pqrsuvw"]
    assert len(found(intent="ledger")) == 7
    services.edit_context(owner, contexts[0].pk, content("Penguins need ice"))
    services.retire_context(owner, contexts[1].pk)
    services.erase_context(owner, contexts[2].pk)
    add("Ledger rule x")
    assert sorted(s[-1] for s in found(intent="ledger") if "Ledger" in s) == list("suvwx")
    assert found(intent="penguin") == ["Penguins need ice"]


def test_an_index_that_followed_writes_equals_a_new_one(meaning, owner, background, ask):
    def answer():
        return [(m.context.pk, m.reasons) for m in ask(intent="round the invoice prices").matches]

    for number, context in enumerate(background):
        answer()
        services.edit_context(owner, context.pk, content(f"{context.summary} invoice {number}"))
    followed = answer()
    indexes._organizations.clear()
    assert answer() == followed != []


def test_a_failure_inside_is_an_error_and_loses_nothing(monkeypatch, add, found):
    assert found(intent="ledger") == []
    add("Ledger rule")
    with monkeypatch.context() as broken:
        broken.setattr(text_index, "terms", lambda text: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            found(intent="ledger")
    assert found(intent="ledger") == ["Ledger rule"]


def test_without_the_model_scope_and_words_answer_with_a_warning(settings, tmp_path, add, ask):
    settings.EMBEDDING_MODEL = str(tmp_path)
    add("Ledger rule", "a.py")
    answer = ask(intent="ledger")
    assert len(answer.matches) == 1
    assert "TEAMLORE_EMBEDDING_MODEL" in answer.warnings[0]
    assert "by scope and words only" in ask(intent="accounts").text
    assert ask(paths=["a.py"]).warnings == ask(intent="ledger", by_meaning=False).warnings == ()


def test_stored_vectors_are_reused_until_the_text_changes(
    meaning, owner, background, ask, embedded
):
    save_vectors()
    Vector.objects.all().delete()
    assert embed_contexts(Context.objects.all()) == 0
    assert set(Vector.objects.values_list("model", flat=True)) == {load_model().name}
    services.edit_context(owner, background[0].pk, content(STREAMS))
    services.confirm_context(owner, background[1].pk)
    Vector.objects.filter(context=background[2]).update(model="another/model")
    embedded.clear()
    ask(intent="retries")
    assert sorted(text[:7] for text in embedded) == ["Invoice", "Request", "retries"]

    save_vectors()
    indexes._organizations.clear()
    embedded.clear()
    ask(intent="retries")
    assert embedded == ["retries"]


def test_a_backlog_is_embedded_behind_the_answer(meaning, monkeypatch, add, found):
    monkeypatch.setattr(by_intent, "_EMBEDDING_SECONDS", 0)
    add(STREAMS, why="Sending a request again would send an empty body.")
    for number in range(20):
        add(f"Ledger rule {number}")
    assert len(found(intent="ledger")) == 20
    eventually(lambda: STREAMS in found(intent="Add retries to uploads"))


def test_embedding_stops_on_time_and_says_what_is_left(meaning, background):
    assert embed_contexts(Context.objects.all(), seconds=-1) == len(background)


def test_people_search_any_status_within_their_queryset(meaning, owner, stranger, background, add):
    blog = Repository.objects.create(organization=owner.organization, name="acme/blog")
    retired = services.retire_context(owner, add(STREAMS, why="A resend would be empty.").pk)
    literal = make_context(owner, blog, "Uploads have three retries")
    make_context(stranger, None, "Uploads have no retries")
    visible = Context.objects.visible_to(owner)
    assert list(search_contexts(visible, "upload retries")) == [literal, retired]
    assert list(search_contexts(visible.filter(status="retired"), "upload retries")) == [retired]
    assert not search_contexts(visible, '"')
    assert not search_contexts(visible.none(), "upload")


def test_readers_in_other_threads_never_hide_a_write(transactional_db, owner, add, found):
    finished = threading.Event()

    def keep_reading():
        try:
            while not finished.wait(0.001):
                found(paths=["a.py"], intent="ledger")
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(keep_reading) for _ in range(3)]
        try:
            for number in range(15):
                context = add(f"Ledger rule {number}", "a.py")
                assert found(paths=["a.py"]) == found(intent="ledger") == [context.summary]
                services.retire_context(owner, context.pk)
                assert found(paths=["a.py"]) == found(intent="ledger") == []
        finally:
            finished.set()
    for reader in readers:
        reader.result()
