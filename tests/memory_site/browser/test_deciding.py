"""A decision lands on the proposals that the reviewer saw and meant."""

import pytest
from playwright.sync_api import expect

from contexts.models import Context, Status
from contexts.services import edit_context
from ingestion.models import FileTree
from proposals.changes import propose_change
from proposals.intake import submit_candidates
from proposals.models import Action, Origin, Proposal
from proposals.review import approve_proposal, undo_decision
from tests.browser import decide
from tests.factories import candidate, content, make_context, make_proposal

QUEUE = "/admin/proposals/proposal/"


def served():
    return sorted(Context.objects.filter(status=Status.ACTIVE).values_list("summary", flat=True))


def ticked(page):
    boxes = page.locator("[data-tick]:checked").all()
    return [box.get_attribute("aria-label").removeprefix("Select: ") for box in boxes]


def press_key(page, key, then):
    decide(page, key)
    expect(page.get_by_label("Summary")).to_have_value(then)


def approve_first_and_come_back(page, name):
    page.get_by_role("link", name=name).click()
    page.get_by_role("button", name="Approve").press("Enter")
    expect(page.get_by_text(f"Approved: {name}")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name=name)).to_have_count(0)
    page.wait_for_load_state()


@pytest.fixture
def facts(owner, repository):
    names = ("Apples", "Bread", "Cheese", "Dates")
    return [make_proposal(owner, repository, name) for name in names]


def test_a_rule_that_was_left_out_stays_out(visit, reviewer, repository):
    submit_candidates(repository, [candidate(f"Rule {n}", group="AGENTS.md") for n in range(1, 5)])
    page = visit(reviewer, f"/admin/review/group/{Proposal.objects.earliest('pk').pk}/")
    page.get_by_label("Rule 3").uncheck()
    approve_first_and_come_back(page, "Rule 1")
    assert ticked(page) == ["Rule 2", "Rule 4"]

    page.get_by_label("Rule 2").press("Enter")
    page.get_by_label("Rule 2").uncheck()
    page.get_by_role("button", name="Approve the ticked").click()
    expect(page.get_by_text("Approved 1 proposal.")).to_be_visible()
    assert served() == ["Rule 1", "Rule 4"]
    assert ticked(page) == ticked(visit(reviewer, page.url)) == []


def test_deciding_many_warns_of_a_contradiction(visit, owner, repository):
    make_context(owner, repository, "Never retry on timeout")
    rules = [candidate(text, group="AGENTS.md") for text in ("Retry on timeout", "Log in JSON")]
    submit_candidates(repository, rules)
    page = visit(owner, f"/admin/review/group/{Proposal.objects.earliest('pk').pk}/")
    expect(page.get_by_role("row", name="Retry on timeout")).to_contain_text("May contradict")
    expect(page.get_by_text("May contradict")).to_have_count(1)
    page.get_by_role("button", name="Approve the ticked").press("Enter")
    page.get_by_text("which is still served").get_by_role("link").click()
    expect(page.get_by_role("button", name="Supersede context")).to_be_visible()


def test_ticks_on_the_list_keep_their_rows_and_a_bulk_decision_is_undone(visit, reviewer, facts):
    page = visit(reviewer, QUEUE)
    for name in ("Bread", "Cheese"):
        page.get_by_label(f"Select: {name}").check()
    approve_first_and_come_back(page, "Apples")
    assert ticked(page) == ["Bread", "Cheese"]
    page.locator("select[name=action]").select_option("approve")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Approved 2 proposals.")).to_be_visible()
    assert served() == ["Apples", "Bread", "Cheese"]

    page.get_by_role("link", name="Undo").click()
    expect(page.get_by_text("Reopening deletes context")).to_have_count(2)
    page.get_by_role("button", name="Reopen the ticked").press("Enter")
    expect(page.get_by_text("Put 2 proposals back")).to_be_visible()
    assert served() == ["Apples"]


def test_a_double_click_approves_one(visit, reviewer, facts):
    page = visit(reviewer, "/admin/review/")
    page.clock.set_fixed_time(0)  # However slow the machine, the two clicks are close in time.
    box = page.get_by_role("button", name="Approve").bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 20, box["y"] + 20)
        expect(page.get_by_label("Summary")).to_have_value("Bread")
    press_key(page, "s", then="Cheese")
    assert served() == ["Apples"]


@pytest.mark.parametrize(("first", "approved"), [("a", ["Apples"]), ("r", []), ("s", [])])
def test_a_second_quick_key_does_not_decide_the_next(visit, reviewer, facts, first, approved):
    page = visit(reviewer, "/admin/review/")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    press_key(page, first, then="Bread")
    page.clock.run_for(300)
    page.keyboard.press("a")
    expect(page.get_by_text("so it is not decided")).to_be_visible()
    assert served() == approved
    expect(page.get_by_text("Approved: Apples")).to_have_count(len(approved))
    page.clock.run_for(700)
    press_key(page, "a", then="Cheese")
    assert served() == [*approved, "Bread"]


def test_back_and_reload_keep_the_place_the_edits_and_undo(visit, reviewer, facts):
    page = visit(reviewer, "/admin/review/")
    press_key(page, "a", then="Bread")
    press_key(page, "s", then="Cheese")
    page.get_by_label("Why").fill("It keeps")
    page.get_by_role("link", name="Contexts").click()
    page.wait_for_url("**/context/")
    page.go_back()
    expect(page.get_by_label("Summary")).to_have_value("Cheese")
    expect(page.get_by_label("Why")).to_have_value("It keeps")
    page.reload()
    press_key(page, "a", then="Dates")
    for summary in ("Cheese", "Bread", "Apples"):
        press_key(page, "u", then=summary)
    assert served() == []


def test_a_tick_does_not_supersede_what_was_reworded_since(visit, owner, repository):
    rival = make_context(owner, repository, "Never retry on timeout", "pay.py")
    make_proposal(owner, repository, "Retry on timeout", "pay.py")
    page = visit(owner, "/admin/review/")
    page.get_by_label("Supersede it").check()
    edit_context(owner, rival.pk, content("Never retry a charge on timeout", "pay.py"))
    decide(page, "a")
    expect(page.get_by_text(f"Context {rival.pk} has changed")).to_be_visible()
    expect(page.get_by_text("Never retry a charge")).to_be_visible()
    assert served() == ["Never retry a charge on timeout"]
    decide(page, "a")
    expect(page.get_by_text("Approved: Retry")).to_be_visible()
    assert served() == ["Retry on timeout"]


def test_deciding_a_whole_last_page_keeps_the_filters(visit, owner, repository, facts, monkeypatch):
    monkeypatch.setattr("memory_site.admin.base.ScopedAdmin.list_per_page", 1)
    page = visit(owner, f"{QUEUE}?repo={repository.pk}&p=4")
    page.get_by_label("Select: Dates").check()
    page.locator("select[name=action]").select_option("reject")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_label("Select: Cheese")).to_be_visible()
    chosen = ["Status: Pending", f"Repository: {repository}"]
    expect(page.locator(".tl-list-head .tl-badge")).to_have_text(chosen)


def test_undo_in_an_older_tab_leaves_a_later_approval(visit, owner, reviewer, facts):
    page = visit(reviewer, "/admin/review/")
    press_key(page, "a", then="Bread")
    undo_decision(owner, facts[0].pk)
    approve_proposal(owner, facts[0].pk, edits={"summary": "Red apples"})
    page.keyboard.press("u")
    expect(page.get_by_text("was decided again since")).to_be_visible()
    assert served() == ["Red apples"]


def test_undo_gives_back_the_edits_the_tick_and_the_reason(visit, owner, repository):
    make_context(owner, repository, "Never retry on timeout", "pay.py")
    for summary in ("Retry on timeout", "Next"):
        make_proposal(owner, repository, summary, "pay.py")
    page = visit(owner, "/admin/review/", viewport={"width": 1366, "height": 650})
    warning, bar = page.get_by_text("May contradict"), page.locator(".tl-actions")
    assert warning.bounding_box()["y"] + 40 < bar.bounding_box()["y"]
    page.get_by_label("Supersede it").check()
    page.get_by_label("Why").fill("The bank mended it")
    page.get_by_label("Reason, if").fill("Unsure")
    decide(page, "Control+Enter")
    expect(page.get_by_text("Nothing was decided")).to_be_visible()
    page.keyboard.press("Escape")
    for key in "sra":
        press_key(page, key, then="Next")
        press_key(page, "u", then="Retry on timeout")
        expect(page.get_by_label("Supersede it")).to_be_checked()
        expect(page.get_by_label("Why")).to_have_value("The bank mended it")
        expect(page.get_by_label("Reason, if")).to_have_value("Unsure")
    assert served() == ["Never retry on timeout"]


def test_reopening_warns_and_keeps_the_wording(visit, owner, facts):
    approve_proposal(owner, facts[0].pk, edits={"summary": "Red apples"})
    page, asked = visit(owner, f"/admin/review/{facts[0].pk}/"), []
    page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.dismiss())
    page.get_by_role("button", name="Reopen").press("Enter")
    assert "deletes context" in asked[0] and served() == ["Red apples"]
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Reopen").press("Enter")
    expect(page.get_by_text("It is back in the queue")).to_be_visible()
    page.reload()
    press_key(page, "a", then="Bread")
    assert served() == ["Red apples"]


def test_rechecks_are_reviewed_alone_and_in_their_own_words(visit, owner, repository, facts):
    for summary in ("Kept", "Doubted", "Gone"):
        context = make_context(owner, repository, summary)
        propose_change(context, Action.RECHECK, "Its code changed", origin=Origin.SCAN)
    page = visit(owner, f"/admin/repositories/{repository.pk}/health/")
    page.get_by_role("link", name="Review 3 re-checks").click()
    page.wait_for_load_state()
    for key, said in zip(
        "arx", ("Confirmed: Kept", "Dismissed: Doubted", "Retired: Gone"), strict=True
    ):
        decide(page, key)
        expect(page.get_by_text(said)).to_be_visible()
    expect(page.get_by_text("No re-check is left")).to_be_visible()


def test_one_key_widens_a_scope_and_checks_are_approved_with_it(visit, owner, repository):
    files = ["db/one.py", "db/two.py", "db/notes.md", "app.py"]
    FileTree.objects.create(repository=repository, paths=files)
    make_proposal(owner, repository, "Alter in batches", "db/one.py")
    page = visit(owner, "/admin/review/")
    count = page.locator("[data-scopes] output")
    expect(count).to_have_text("1 file")
    for key, label in (("+", "2 files"), ("-", "1 file"), ("=", "2 files")):
        decide(page, key)
        expect(count).to_contain_text(label)
    page.get_by_label("Checks").fill("forbid `alter(`")
    decide(page, "Control+Enter")
    expect(page.locator(".errorlist")).to_contain_text("alter(")
    page.get_by_label("Checks").fill(r"forbid `alter\(`")
    decide(page, "Control+Enter")
    expect(page.get_by_text("Nothing left to review")).to_be_visible()
    context = Context.objects.get()
    assert (context.scope_paths, context.checks[0]["pattern"]) == (["db/*.py"], r"alter\(")
