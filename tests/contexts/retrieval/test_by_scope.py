import unicodedata
from copy import copy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from contexts import services
from contexts.errors import Invalid, NotFound
from contexts.models import Repository, ScopeKey
from contexts.retrieval import Query, find_matches, indexes, retrieve
from contexts.scope import covers
from contexts.store import rebuild_index, save_contexts
from tests.factories import content, make_context, make_proposal


def mark(context, **fields):
    for name, value in fields.items():
        setattr(context, name, value)
    save_contexts([context])


def test_the_narrowest_scope_comes_first(add, found):
    for scope in ("**", "src/", "src/pay/*.py", "src/pay/client.py", "src/pay", "**/*.py"):
        add(scope, scope)
    add("symbol", "src/pay/client.py", scope_symbols=("charge",))
    for scope in ("src/payments/", "*.py", "src/*.py", "pay/client.py", "src/pay/client.pyi"):
        add(f"not {scope}", scope)
    add("repository-wide")

    assert found(paths=["src/pay/client.py"], symbols=["charge"]) == [
        *("symbol", "src/pay/client.py", "src/pay/*.py", "src/pay", "src/", "**/*.py", "**")
    ]


def test_a_folder_finds_what_is_inside_it_and_around_it(add, found):
    for scope in ("src/", "src/pay/a.py", "src/pay/", "src/pay/*.go", "src/shop/a.py"):
        add(scope, scope)
    expected = ["src/pay/", "src/pay/a.py", "src/pay/*.go", "src/"]
    assert found(paths=["src/pay"]) == found(paths=["./src/pay/"]) == expected
    assert found(paths=["src/pay/*.py"]) == ["src/pay/a.py", "src/pay/", "src/"]
    assert set(found(paths=["**/a.py"])) == {"src/pay/a.py", "src/shop/a.py"}


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("charge", {"Client.charge", "charge", "Other.charge"}),
        ("Client.charge", {"Client.charge", "charge", "Client"}),
        ("pay::Client::charge()", {"Client.charge", "charge", "Client"}),
        ("(*Client).charge", {"Client.charge", "charge", "Client"}),
        ("Client<T>#charge", {"Client.charge", "charge", "Client"}),
        ("Client", {"Client", "Client.charge"}),
        ("Charge", set()),
        ("...", set()),
    ],
)
def test_a_symbol_matches_bare_or_qualified(add, found, asked, expected):
    for symbol in ("Client.charge", "charge", "Client", "Other.charge", "recharge"):
        add(symbol, scope_symbols=(symbol,))
    assert set(found(symbols=[asked])) == expected


@pytest.mark.parametrize(
    "typed",
    [
        "pay\\client.py",
        "pay/../pay/client.py:40",
        "/home/ann/src/shop/pay/client.py",
        "/work/renamed-checkout/pay/client.py",
        "C:\\Users\\ann\\shop\\pay\\client.py",
        "c:/Users/ann/Shop/pay/client.py",
        "\\\\wsl.localhost\\Ubuntu\\home\\ann\\shop\\pay\\client.py",
        "file:///home/ann/shop/pay/client.py",
    ],
)
def test_a_path_from_an_unknown_disk_is_understood(add, found, typed):
    add("the file", "pay/client.py")
    add("elsewhere", "src/")
    assert found(paths=[typed]) == ["the file"]


def test_odd_file_names_are_exact(add, found):
    for name in ("app/[id].tsx", "-n.py", "설정.py", "a\tb.py", "100%_.py"):
        add(repr(name), name)
        assert found(paths=[unicodedata.normalize("NFD", name)]) == [repr(name)]
    assert found(paths=["app/i.tsx"]) == []


@pytest.mark.parametrize("path", ["../x.py", "a\0b", "a/" * 200, "x" * 5_000])
def test_what_cannot_be_a_path_is_refused(ask, path):
    with pytest.raises(Invalid, match="paths"):
        ask(paths=[path])


_names = st.sampled_from(["a", "b", "a.py"])
_scopes = st.lists(_names | st.sampled_from(["*", "**", "*.py", "?"]), min_size=1, max_size=3)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_scopes, st.sampled_from(["", "/"]), st.lists(_names, min_size=3, max_size=3))
def test_the_index_agrees_with_covers(add, ask, parts, slash, names):
    scope, path = "/".join(parts) + slash, "/".join([*names, "z.py"])
    context = add("any", scope)
    assert ask(paths=[path]).ids == ([context.pk] if covers(scope, path) else [])
    context.status = "retired"
    save_contexts([context])


def test_every_write_shows_in_the_next_answer(owner, add, found):
    first, second, third = (add(name, "a.py") for name in ("first", "second", "third"))
    assert found(paths=["a.py"]) == ["first", "second", "third"]
    services.edit_context(owner, first.pk, content("moved", "b.py"))
    assert found(paths=["a.py"]) == ["second", "third"]
    assert found(paths=["b.py"]) == ["moved"]
    services.supersede_context(owner, second.pk, third)
    assert found(paths=["a.py"]) == found(ids=[second.pk, third.pk]) == ["third"]
    services.erase_context(owner, third.pk)
    services.retire_context(owner, first.pk)
    assert found(paths=["a.py", "b.py"]) == found(ids=[first.pk, third.pk]) == []
    services.reactivate_context(owner, first.pk)
    assert found(paths=["b.py"]) == ["moved"]


def test_only_approved_contexts_of_this_repository_are_served(owner, stranger, repository, found):
    sibling = Repository.objects.create(organization=owner.organization, name="acme/blog")
    foreign = Repository.objects.create(organization=stranger.organization, name="acme/shop")
    make_proposal(owner, repository, "cache pending", "a.py")
    others = [
        make_context(owner, sibling, "cache of a sibling", "a.py").pk,
        make_context(stranger, foreign, "cache of a stranger", "a.py").pk,
        make_context(stranger, None, "cache standard of a stranger").pk,
    ]
    assert found(paths=["a.py"]) == found(intent="cache") == found(ids=[*others, 10**30]) == []
    with pytest.raises(NotFound):
        retrieve(owner, foreign, Query(paths=["a.py"]))


def test_a_warm_answer_costs_one_query(add, ask, django_assert_num_queries):
    add("one", "a.py")
    ask(paths=["a.py"], intent="one")
    with django_assert_num_queries(1):
        assert len(ask(paths=["a.py"], intent="another one").matches) == 1


def test_a_sequence_just_read_saves_that_query(owner, add, found, django_assert_num_queries):
    for expected in (["one"], ["one", "two"]):
        add(expected[-1], "a.py")
        owner.organization.refresh_from_db()
        assert found(paths=["a.py"], as_of=owner.organization.sequence) == expected
    with django_assert_num_queries(0):
        assert len(found(paths=["a.py"], as_of=owner.organization.sequence)) == 2


def test_freshness_decides_what_is_served_and_how(add, ask, found):
    mark(add("changed queue", "a.py"), freshness="changed")
    mark(add("gone queue", "a.py"), freshness="gone")
    mark(add("unmerged queue", "a.py"), freshness="unmerged")
    ended = add("ended queue", "a.py", kind="workaround", end_condition="python >= 3.12")
    mark(ended, end_condition_met=True)

    answer = ask(paths=["a.py"])
    assert answer.omitted == 0
    assert "gone" not in answer.text
    assert "changed queue\n  Possibly outdated" in answer.text
    assert "unmerged queue\n  Its code is not on the default branch" in answer.text
    assert "ended queue\n  This workaround can go" in answer.text
    assert sorted(found(intent="queue")) == ["changed queue", "ended queue"]


def test_withheld_items_use_up_no_places(add, found):
    for number in range(12):
        mark(add(f"queue worker limit {number}", "a.py"), freshness="unmerged")
    add("the queue has one worker", "b.py")
    assert found(paths=["c.py"], intent="queue worker limit") == ["the queue has one worker"]


def test_a_full_memory_starts_afresh(owner, add, found, monkeypatch):
    monkeypatch.setattr(indexes, "_CAPACITY", 2)
    for name in "abcde":
        add(name, name)
    assert [found(paths=[name]) for name in "abcde"] == [[name] for name in "abcde"]
    assert indexes.current_index(owner.organization).cached_rows <= 2


def test_a_checkout_can_bring_back_rename_and_withhold(add, ask):
    class OldBranch:
        def other_names(self, path):
            return ["new.py"]

        def adjust(self, context):
            if context.summary == "not here":
                return None
            context = copy(context)
            context.freshness, context.scope_paths = "fresh", ["old.py"]
            return context

    mark(add("deleted on main", "old.py"), freshness="gone")
    add("renamed on main", "new.py")
    add("not here", "old.py")
    answer = ask(OldBranch(), paths=["old.py"])
    assert [m.context.summary for m in answer.matches] == ["deleted on main", "renamed on main"]
    assert "new.py" not in answer.text
    assert answer.omitted == 0


def test_find_matches_has_no_budget(owner, repository, add):
    ids = [add(f"fact {number}", "a.py").pk for number in range(70)]
    standard = make_context(owner, None, "Python rule", "**/*.py")
    make_context(owner, None, "Go rule", "**/*.go")
    matches = find_matches(owner, repository, Query(paths=["a.py"]))
    assert [match.context.pk for match in matches] == [*ids, standard.pk]


def test_a_lost_index_is_rebuilt(owner, add, found):
    add("kept", "a.py", scope_symbols=("A.b",))
    services.retire_context(owner, add("retired", "a.py").pk)
    columns = ("key", "context", "scope", "is_constraint", "is_gone")
    before = set(ScopeKey.objects.values_list(*columns))
    ScopeKey.objects.all().delete()
    assert found(paths=["a.py"]) == []
    rebuild_index(owner.organization.pk)
    assert set(ScopeKey.objects.values_list(*columns)) == before
    assert found(paths=["a.py"]) == ["kept"]
