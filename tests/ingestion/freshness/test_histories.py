"""Contexts are followed through long gaps, merges, rewritten history and incomplete clones."""

import shutil

import pytest

from ingestion.freshness import tree_diff
from tests.ingestion.freshness.shop import BODY, CHARGE, CLIENT, HEAD, REFUND, WITHOUT_CHARGE
from tests.ingestion.freshness.test_timing import OTHER, module

MOVED = ("fresh", "billing/client.py", "Client.charge")
# Two commits that only make sense one after the other: seen as one, `charge` was deleted.
RENAMED = CLIENT.replace("def charge", "def bill")
THEN_REWRITTEN = RENAMED.replace(BODY, "        return queue.enqueue(order)\n")


@pytest.fixture
def symbol(shop):
    context = shop.approve("pay/client.py", symbols=("Client.charge",))
    shop.scan()
    return context


def pad(git, count):
    """Add empty commits quickly."""
    commit = "commit refs/heads/main\ncommitter Ada <ada@example.com> 1800000000 +0000\ndata 0\n"
    git.git("fast-import", stdin=f"{commit}from {git.head}\n{commit * (count - 1)}".encode())


def clone_in_place(shop, tmp_path, *options):
    upstream = shop.git.clone(tmp_path / "upstream")
    shutil.rmtree(shop.git.path)
    return upstream, upstream.clone(shop.git.path, *options)


def drop_unreachable(git):
    git.git("reflog", "expire", "--expire=now", "--all")
    git.git("gc", "--quiet", "--prune=now")


def test_a_long_gap_is_taken_a_commit_at_a_time(shop, symbol):
    shop.git.commit({"pay/client.py": RENAMED})
    pad(shop.git, 600)
    shop.commit({"pay/client.py": THEN_REWRITTEN})
    assert shop.state(symbol) == ("changed", "pay/client.py", "Client.bill")


def test_so_is_what_follows_a_merge_of_the_default_branch_into_another(shop, symbol):
    shop.git.git("branch", "feature")
    shop.commit({"README.md": "Scanned"})
    shop.git.git("switch", "feature")
    shop.git.commit({"pay/fees.py": "RATE = 4\n"})
    shop.git.git("merge", "--no-edit", "main")
    shop.git.commit({"pay/client.py": RENAMED})
    shop.git.commit({"pay/client.py": THEN_REWRITTEN})
    shop.git.git("switch", "--force-create", "main")
    shop.scan()
    assert shop.state(symbol) == ("changed", "pay/client.py", "Client.bill")


@pytest.mark.parametrize("scan_each", [True, False])
@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLIENT.replace("class Client", "class Gateway"), "Gateway.charge"),
        (f"class Base:\n{CHARGE}\n\n{HEAD}{REFUND}", "Base.charge"),
    ],
)
def test_a_method_may_change_its_class_without_an_edit(shop, symbol, text, name, scan_each):
    (shop if scan_each else shop.git).commit({"pay/client.py": text})
    shop.commit({"pay/client.py": None, "api.py": f"import os\n{text}"})
    assert shop.state(symbol) == ("fresh", "api.py", name)


def test_a_deleted_symbols_context_does_not_spread_to_the_pieces_of_its_file(project_with):
    project = project_with({"all.py": module("tax", "ship", "pack", "bill")})
    context = project.approve("all.py", symbols=("tax_order",))
    project.commit({"all.py": module("ship"), "rest.py": module("pack", "bill")})
    assert project.state(context) == ("gone", "all.py", "tax_order")


def test_lines_that_lost_their_comment_are_followed_into_another_function(shop):
    context = shop.approve_rule()
    checkout = f"def checkout(self, cart):\n{OTHER.partition(':')[2].rstrip()}\n    if cart:\n"
    checkout += f"        lock(cart.owner, cart.basket, reason=cart.coupon)\n{BODY}"
    shop.commit({"pay/client.py": WITHOUT_CHARGE, "cart.py": checkout})
    assert shop.state(context) == ("changed", "cart.py", "checkout")
    assert "+++ b/cart.py" in shop.rechecks(context)[0].diff


def test_code_is_not_followed_into_a_bundle(shop):
    context = shop.approve_rule()
    shop.commit({"dist/shop.py": CLIENT})
    shop.commit({"pay/client.py": WITHOUT_CHARGE})
    assert shop.state(context) == ("gone", "pay/client.py", "Client.charge")


def test_a_file_may_be_split_into_many(project_with):
    names = [f"step{letter}" for letter in "abcdefghijkl"]
    project = project_with({"all.py": module(*names)})
    context = project.approve("all.py")
    pieces = {f"{name}.py": module(name) for name in names}
    project.commit(pieces | {"all.py": None})
    assert set(project.state(context)) == {"fresh", *pieces}


def test_one_copy_of_a_comment_may_go_with_its_function(project_with):
    project = project_with({"a.py": CLIENT, "b.py": CLIENT.replace("Client", "Legacy")})
    quoted = [project.approve_rule(path).content.evidence[0] for path in ("a.py", "b.py")]
    symbols = ("Client.charge", "Legacy.charge")
    context = project.approve("a.py", "b.py", symbols=symbols, evidence=tuple(quoted))
    project.commit({"b.py": WITHOUT_CHARGE.replace("Client", "Legacy")})
    assert project.state(context)[0] == "fresh"


def test_a_file_that_kept_its_name_is_found_among_any_number(shop, monkeypatch):
    monkeypatch.setattr(tree_diff, "MAX_SEARCHED", 1)
    context = shop.approve("pay/client.py")
    reformatted = CLIENT.replace("    ", "\t").replace("(", "( ")
    shop.commit({"a.py": OTHER, "pay/client.py": None, "web/client.py": reformatted})
    assert shop.state(context) == ("fresh", "web/client.py")


@pytest.mark.parametrize("pruned", [False, True])
def test_a_force_push_may_take_back_a_move_or_a_deletion(shop, pruned):
    moved, deleted = shop.approve_rule(), shop.approve("pay/fees.py")
    start = shop.git.head
    shop.commit({"pay/client.py": None, "api.py": CLIENT, "pay/fees.py": None})
    shop.git.git("reset", "--hard", start)
    shop.git.move("pay/client.py", "billing/client.py")
    if pruned:
        drop_unreachable(shop.git)
    shop.scan()
    assert (shop.state(moved), shop.state(deleted)) == (MOVED, ("fresh", "pay/fees.py"))
    assert shop.rechecks(deleted) == []


def test_a_history_that_is_squashed_to_one_commit_keeps_its_contexts(shop):
    contexts = [shop.approve_rule(), shop.approve("pay/client.py")]
    shop.scan()
    shop.git.git("checkout", "--orphan", "squashed")
    shop.git.move("pay", "billing")
    shop.git.git("branch", "-M", "main")
    drop_unreachable(shop.git)
    shop.scan()
    assert [*map(shop.state, contexts)] == [MOVED, MOVED[:2]]


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pay/client.py": None, "billing/client.py": f"import os\n{CLIENT}"}, MOVED),
        ({"pay/client.py": f"import os\n{CLIENT}"}, ("fresh", "pay/client.py", "Client.charge")),
        ({"pay/client.py": WITHOUT_CHARGE}, ("gone", "pay/client.py", "Client.charge")),
    ],
)
def test_a_clone_may_only_ever_hold_the_latest_commit(shop, tmp_path, files, expected, pruned):
    upstream, clone = clone_in_place(shop, tmp_path, "--depth=1")
    context = shop.approve_rule()
    shop.scan()
    upstream.commit(files)
    upstream.commit({"README.md": "Later"})
    clone.git("fetch", "--depth=1")
    clone.git("reset", "--hard", "origin/main")
    if pruned:
        drop_unreachable(clone)
    shop.scan()
    assert shop.state(context) == expected


@pytest.mark.parametrize(
    "option", ["--filter=blob:none", "--filter=tree:0", "--filter=blob:limit=1m"]
)
def test_a_partial_clone_follows_what_it_has_fetched(shop, tmp_path, option):
    upstream, clone = clone_in_place(shop, tmp_path, option)
    context = shop.approve_rule()
    shop.scan()
    upstream.commit({"pay/client.py": None, "api.py": f"import re\n{CLIENT}"})
    upstream.commit({"api.py": None, "billing/client.py": f"import os\n{CLIENT}"})
    clone.git("pull", "--ff-only")
    assert shop.scan().notices == []
    assert shop.state(context) == MOVED


def test_a_partial_clone_that_has_every_version_is_taken_a_commit_at_a_time(shop, symbol, tmp_path):
    upstream, clone = clone_in_place(shop, tmp_path, "--filter=blob:limit=1m")
    upstream.commit({"pay/client.py": RENAMED})
    upstream.commit({"pay/client.py": THEN_REWRITTEN})
    clone.git("pull", "--ff-only")
    shop.scan()
    assert shop.state(symbol) == ("changed", "pay/client.py", "Client.bill")
