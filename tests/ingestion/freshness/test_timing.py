"""What becomes of a context does not depend on when scans happen to run."""

import random
import shutil

import pytest

from contexts.services import confirm_context
from ingestion.freshness.flags import flag_context
from proposals.models import Cause
from proposals.review import reject_proposal
from tests.ingestion.freshness.conftest import Project
from tests.ingestion.freshness.shop import CLIENT, RULE, WITHOUT_CHARGE


def function(name):
    return (
        f"def {name}_order(order):\n"
        f"    # The {name} step must come after the {name} audit, or {name} totals drift.\n"
        f"    {name}_total = sum_{name}(order.{name}_lines, {name}_rate)\n"
        f"    record_{name}({name}_total, {name}_ledger)\n"
        f"    return {name}_receipt({name}_total)\n\n\n"
    )


def module(*names):
    return "".join(map(function, names))


OTHER = module("paint")
# Each is a list of commits, after which pay/client.py's code is in billing/client.py.
SLOW_MOVES = {
    "copied, then deleted": [{"billing/client.py": CLIENT}, {"pay/client.py": None}],
    "deleted, then added": [{"pay/client.py": None}, {"billing/client.py": CLIENT}],
    "copied, edited, then deleted": [
        {"billing/client.py": CLIENT},
        {"billing/client.py": f"import os\n{CLIENT}"},
        {"pay/client.py": None},
    ],
    "renamed, copied, then deleted": [
        {"pay/client.py": None, "pay/api.py": CLIENT},
        {"billing/client.py": CLIENT},
        {"pay/api.py": None},
    ],
    "its name is taken at once": [{"billing/client.py": CLIENT, "pay/client.py": OTHER}],
    "its name is taken later": [
        {"billing/client.py": CLIENT, "pay/client.py": None},
        {"pay/client.py": OTHER},
    ],
    "copied, then overwritten": [{"billing/client.py": CLIENT}, {"pay/client.py": OTHER}],
    "deleted, replaced, then added": [
        {"pay/client.py": None},
        {"pay/client.py": OTHER},
        {"billing/client.py": CLIENT},
    ],
}


@pytest.mark.parametrize("scan_each", [True, False])
@pytest.mark.parametrize("move", SLOW_MOVES)
def test_a_move_may_take_several_commits(shop, move, scan_each):
    rule, file = shop.approve_rule(), shop.approve("pay/client.py")
    shop.scan()
    for files in SLOW_MOVES[move]:
        (shop if scan_each else shop.git).commit(files)
    shop.scan()
    assert shop.state(rule) == ("fresh", "billing/client.py", "Client.charge")
    assert shop.state(file) == ("fresh", "billing/client.py")
    assert shop.rechecks(rule) == shop.rechecks(file) == []


def test_a_symbol_that_was_copied_before_it_was_deleted_is_followed(shop):
    context = shop.approve_rule()
    shop.commit({"pay/charges.py": CLIENT})
    shop.commit({"pay/client.py": WITHOUT_CHARGE})
    assert shop.state(context) == ("fresh", "pay/charges.py", "Client.charge")


def test_a_different_file_under_a_deleted_ones_name_is_not_taken_for_it(shop):
    context = shop.approve("pay/client.py")
    shop.commit({"pay/client.py": None})
    shop.commit({"pay/client.py": OTHER})
    assert shop.state(context) == ("changed", "pay/client.py")
    assert "a different file now has its name" in shop.rechecks(context)[0].note


def test_two_files_may_swap_names(project_with):
    project = project_with({"a.py": CLIENT, "b.py": OTHER})
    context = project.approve("a.py")
    project.commit({"a.py": OTHER, "b.py": CLIENT})
    assert project.state(context) == ("fresh", "b.py")


def test_a_file_that_was_a_template_for_another_keeps_its_contexts(shop):
    context = shop.approve("pay/client.py")
    shop.commit({"pay/copy.py": CLIENT, "pay/client.py": CLIENT.replace("ledger", "books")})
    assert shop.state(context) == ("fresh", "pay/client.py")


NAMES = ("tax", "ship", "pack", "bill")
OLD = {f"pay/{name}.py": module(name) for name in NAMES}
NEW = {f"billing/{name}.py": module(name) for name in NAMES}
FOLDER_MOVES = {
    "copied, then deleted": [NEW, dict.fromkeys(OLD)],
    "deleted, then added": [dict.fromkeys(OLD), NEW],
    "a file at a time": [{old: None, new: NEW[new]} for old, new in zip(OLD, NEW, strict=True)],
    "its name is taken at once": [NEW | dict.fromkeys(OLD) | {"pay/tax.py": OTHER}],
}


@pytest.mark.parametrize("move", FOLDER_MOVES)
def test_a_folder_may_move_in_several_commits(project_with, move):
    project = project_with(OLD | {"README.md": "Shop"})
    context = project.approve("pay/")
    for files in FOLDER_MOVES[move]:
        project.commit(files)
    assert project.state(context) == ("fresh", "billing/")


def test_a_file_may_be_split_a_piece_at_a_time(project_with):
    project = project_with({"all.py": module(*NAMES)})
    context = project.approve("all.py")
    for done, name in enumerate(NAMES, 1):
        project.commit({f"{name}.py": module(name), "all.py": module(*NAMES[done:]) or None})
    assert set(project.state(context)) == {"fresh", *(f"{name}.py" for name in NAMES)}


def test_a_small_new_piece_of_a_split_file_keeps_its_contexts(project_with):
    many = [f"step{letter}" for letter in "abcdefghijkl"]
    project = project_with({"all.py": module("tax", "ship", *many)})
    context = project.approve("all.py")
    project.scan()
    pieces = {"all.py": module("ship"), "tax.py": module("tax"), "steps.py": module(*many)}
    split = project.git.commit(pieces)
    project.commit({"README.md": "Later"})
    assert set(project.state(context)) == {"fresh", *pieces}
    assert split[:12] in context.revisions.latest("number").note


@pytest.mark.parametrize("scan_each", [True, False])
def test_lines_that_were_only_added_count_whichever_commit_is_last(project_with, scan_each):
    text = f"def pay(card):\n    # {RULE}\n    return gateway.charge(card)\n"
    project = project_with({"pay.py": text})
    context = project.approve("pay.py", symbols=("pay",), quote=RULE)
    project.scan()
    looped = text.replace("    return", "    while True:\n        return")
    for files in ({"pay.py": looped}, {"README.md": "Later"}):
        (project if scan_each else project.git).commit(files)
    project.scan()
    assert project.state(context)[0] == "changed"


def random_commits(seed):
    """Files are lists of functions, which are moved, copied, deleted and restored."""
    pick = random.Random(seed).choice
    files = {"pay/a.py": ["tax", "ship"], "pay/b.py": ["pack"], "lib/c.py": ["bill"]}
    yield {path: module(*names) for path, names in files.items()}
    paths = [f"{folder}/{name}.py" for folder in ("pay", "lib", "new") for name in "abc"]
    for number in range(8):
        before, source, target = dict(files), pick(sorted(files) or paths), pick(paths)
        names = files.get(source, [pick(NAMES)])
        action = pick(["rename", "copy", "delete", "replace", "extract", "restore"])
        if action in ("rename", "delete", "replace", "extract"):
            files.pop(source, None)
        if action in ("rename", "copy", "replace"):
            files[target] = names
        if action == "replace":
            files[source] = [f"other{number}"]
        if action == "extract":
            files |= {source: names[1:], target: [*files.get(target, []), *names[:1]]}
        if action == "restore":
            files[target] = [pick(NAMES)]
        yield dict.fromkeys(before) | {path: module(*names) for path, names in files.items()}


@pytest.mark.parametrize("seed", range(8))
def test_any_schedule_of_scans_gives_the_same_result(owner, tmp_path, seed):
    first, *later = random_commits(seed)
    results, sometimes = [], random.Random(seed)
    for number, share in enumerate((1, 0.4, 0)):
        project = Project(owner, tmp_path / f"shop{number}", first, f"acme/shop{number}")
        quote = function("tax").splitlines()[1].strip("# ")
        contexts = [project.approve(path) for path in ("pay/a.py", "pay/", "lib/*.py")]
        contexts.append(project.approve("pay/a.py", symbols=("tax_order",), quote=quote))
        contexts.append(project.approve(symbols=("pack_order",)))
        for files in later:
            project.git.commit(files)
            if sometimes.random() < share:
                project.scan()
        project.scan()
        results.append([(project.state(c), len(project.rechecks(c))) for c in contexts])
    assert results[0] == results[1] == results[2]


def test_a_merged_branch_counts_as_one_change(shop):
    context = shop.approve_rule()
    shop.git.git("switch", "--create", "feature")
    shop.git.move("pay", "billing")
    shop.git.git("switch", "main")
    shop.git.commit({"README.md": "Meanwhile"})
    shop.git.git("merge", "--no-edit", "feature")
    shop.commit({"billing/client.py": f"import os\n{CLIENT}"})
    assert shop.state(context) == ("fresh", "billing/client.py", "Client.charge")


@pytest.mark.parametrize("deleted", [False, True])
def test_a_partial_clone_waits_for_the_files_that_it_lacks(shop, tmp_path, deleted):
    upstream = shop.git.clone(tmp_path / "upstream")
    shutil.rmtree(shop.git.path)
    clone = upstream.clone(shop.git.path, "--filter=blob:none")
    contexts = [shop.approve_rule(), shop.approve("pay/client.py", quote=RULE)]
    shop.scan()
    upstream.commit({"pay/client.py": None, "api.py": OTHER if deleted else f"import os\n{CLIENT}"})
    clone.git("fetch")
    assert "this partial clone lacks changed files: 2" in " ".join(shop.scan().notices)
    assert [shop.state(c)[:2] for c in contexts] == [("fresh", "pay/client.py")] * 2
    clone.git("merge", "--ff-only")
    assert shop.scan().notices == []
    expected = ("gone", "pay/client.py") if deleted else ("fresh", "api.py")
    assert [shop.state(c)[:2] for c in contexts] == [expected] * 2


def test_an_unfetched_image_does_not_postpone_a_recheck(shop, tmp_path):
    upstream = shop.git.clone(tmp_path / "upstream")
    shutil.rmtree(shop.git.path)
    clone = upstream.clone(shop.git.path, "--filter=blob:limit=10k")
    context = shop.approve_rule()
    shop.scan()
    upstream.commit({"pay/client.py": None, "logo.png": bytes(20_000)})
    clone.git("fetch")
    shop.scan()
    assert shop.state(context)[0] == "gone"


@pytest.mark.parametrize("anchored", [True, False])
def test_a_flag_holds_through_scans_and_dismissal_until_it_is_confirmed(shop, anchored):
    context = shop.approve_rule()
    if anchored:
        shop.scan()
    flag_context(context, Cause.CHECKS, "A merged change broke it.")
    shop.commit({"pay/client.py": None, "api.py": CLIENT})
    [recheck] = shop.rechecks(context)
    assert (shop.state(context)[:2], recheck.note) == (
        ("changed", "api.py"),
        "A merged change broke it.",
    )
    reject_proposal(shop.owner, recheck.pk)
    flag_context(context, Cause.CHECKS, "A merged change broke it.")
    assert (shop.state(context)[0], shop.rechecks(context)) == ("changed", [])
    confirm_context(shop.owner, context.pk)
    shop.scan()
    assert shop.state(context)[0] == "fresh"


def test_a_flag_can_be_taken_back(shop):
    context = shop.approve_rule()
    shop.scan()
    flag_context(context, Cause.CHECKS, "A merged change broke it.")
    flag_context(context, Cause.CHECKS, "")
    assert (shop.state(context)[0], shop.rechecks(context)) == ("fresh", [])
