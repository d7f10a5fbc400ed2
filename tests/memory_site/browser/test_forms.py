"""What every form shares: a repeat is harmless, and an older tab changes nothing unseen."""

import re

import pytest
from django.test import Client
from playwright.sync_api import expect

from contexts.accounts import issue_sign_in_secret
from contexts.members import change_role, find_invitation, invite, remove_member
from contexts.models import Context, Membership, Repository, Role, Section, Token, Writer
from contexts.services import edit_context
from contexts.tokens import token_actor
from notebooks.registry import Whereabouts, register_project
from notebooks.sections import save_sections
from tests.factories import content, join, make_context

CONTEXTS = "/admin/contexts/context/"
FORM = "application/x-www-form-urlencoded"


def press(page, name):
    """By keyboard, which is never taken for half of a double click."""
    page.get_by_role("button", name=name, exact=True).press("Enter")


def send_twice(page, name):
    """As a double click on a slow line: the first answer, and its cookies, never arrive."""
    action, body = page.get_by_role("button", name=name, exact=True).evaluate(
        "(b) => [b.form.action, String(new URLSearchParams(new FormData(b.form, b)))]"
    )
    cookies = page.context.cookies()
    origin = page.evaluate("location.origin")
    headers = {"Content-Type": FORM, "Origin": origin}
    assert page.request.post(action, data=body, headers=headers, max_redirects=0).status == 302
    page.context.clear_cookies()
    page.context.add_cookies(cookies)
    press(page, name)


def test_a_repeated_submit_acts_once_and_still_gives_its_result(visit, owner, repository):
    page = visit(owner, f"{CONTEXTS}add/")
    page.get_by_label("Summary").fill("Once")
    send_twice(page, "Save")
    expect(page.get_by_text("Added context")).to_be_visible()
    assert Context.objects.get().repository == repository

    page.goto("/admin/settings/")
    page.get_by_label("Name", exact=True).fill("laptop")
    send_twice(page, "Create token")
    assert token_actor(page.get_by_label("New token").input_value())
    page.reload()
    expect(page.get_by_label("New token")).to_have_count(0)
    assert Token.objects.count() == 1


def test_a_repeated_join_signs_in(visit, owner):
    page = visit(None, f"/invitation/{invite(owner, 'new@acme.test', 'member')}")
    for field in page.locator("input[type=password]").all():
        field.fill("correct horse battery")
    send_twice(page, "Join")
    expect(page.get_by_text("You have joined Acme.")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("You are signed in as new@acme.test.")).to_be_visible()


def test_reloading_members_keeps_the_invitation(visit, owner):
    page = visit(owner, "/admin/members/")
    page.get_by_label("E-mail address").fill("new@acme.test")
    page.get_by_role("button", name="Invite").dblclick()
    link = page.get_by_label("Invitation link").input_value()
    page.reload()
    assert find_invitation(link.rpartition("/")[2]).email == "new@acme.test"


def test_an_older_settings_tab_does_not_lift_a_restriction(visit, owner, member, repository):
    older, newer = (visit(owner, f"/admin/repositories/{repository.pk}/settings/") for _ in "12")
    newer.get_by_label("Visible only to owners").check()
    press(newer, "Save")
    expect(newer.get_by_text("Restricted", exact=True)).to_be_visible()

    older.get_by_label("Branch").fill("next")
    press(older, "Save")
    expect(older.get_by_text("has changed since you read it")).to_be_visible()
    assert Repository.objects.values_list("restricted", "branch").get() == (True, "")
    expect(older.get_by_label("Visible only to owners")).to_be_checked()
    press(older, "Save")
    expect(older.get_by_text("Saved.", exact=True)).to_be_visible()
    assert Repository.objects.values_list("restricted", "branch").get() == (True, "next")


def test_an_older_edit_goes_on_top_only_once_the_change_was_shown(visit, owner, repository):
    context = make_context(owner, repository, "First", why="Two\nlines")
    page = visit(owner, f"{CONTEXTS}{context.pk}/change/")
    edit_context(owner, context.pk, content("Second", why="Another's reason"))
    page.get_by_label("Summary").fill("Mine")
    press(page, "Save")
    expect(page.get_by_text("Without your edit, Summary is now: Second")).to_be_visible()
    assert Context.objects.get().summary == "Second"
    press(page, "Save")
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    assert Context.objects.values_list("summary", "why").get() == ("Mine", "Another's reason")


def test_back_keeps_a_draft_with_the_version_that_it_was_typed_on(visit, owner, repository):
    context = make_context(owner, repository, "First")
    page = visit(owner, f"{CONTEXTS}{context.pk}/change/")
    page.get_by_label("Why").fill("Mine")
    page.goto("/admin/")
    edit_context(owner, context.pk, content("First", why="Theirs"))
    page.go_back()
    expect(page.get_by_label("Why")).to_have_value("Mine")
    press(page, "Save")
    expect(page.get_by_text("Without your edit, Why is now: Theirs")).to_be_visible()


def test_older_notebook_pages_lose_nothing_that_an_agent_wrote_since(visit, member):
    notebook = register_project(member, Whereabouts("/work/shop", ()))
    url = f"/admin/notebooks/{notebook.project_id}/"
    overview, page = visit(member, url), visit(member, f"{url}sections/decisions/")
    page.get_by_label("Markdown").fill("Mine")
    page.goto("/admin/")
    save_sections(member, notebook, {"decisions": "The agent's"}, Writer.AGENT)
    page.go_back()
    expect(page.get_by_label("Markdown")).to_have_value("Mine")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Current version")).to_be_visible()
    overview.get_by_text("Delete…").press("Enter")
    press(overview, "Delete for good")
    expect(overview.get_by_text("has changed since you read it")).to_be_visible()
    assert Section.objects.get(name="decisions").text == "The agent's"


def test_back_to_a_refused_form_is_no_browser_error_and_a_sent_one_is_empty(visit, owner):
    page = visit(owner, f"{CONTEXTS}add/")
    page.get_by_label("Summary").fill("Once")
    page.get_by_label("Paths").fill("../pay")
    press(page, "Save")
    expect(page.get_by_text("must be relative")).to_be_visible()
    page.goto("/admin/")
    page.go_back()
    expect(page.get_by_label("Summary")).to_have_value("Once")
    page.get_by_label("Paths").fill("pay")
    press(page, "Save")
    expect(page.get_by_text("Added context")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Summary")).to_have_value("")


def test_a_button_pressed_after_the_session_ended_leads_back_to_its_page(visit, owner, repository):
    page = visit(owner, "/admin/members/")
    page.context.clear_cookies(name="teamlore_session")
    press(page, "Rename")
    page.wait_for_url("**/accounts/login/**")
    page.goto(f"/sign-in/{issue_sign_in_secret(owner.user)}")
    expect(page.get_by_text("Nothing was changed.")).to_be_visible()


def test_an_older_members_tab_does_not_restore_a_role(visit, owner, reviewer):
    page = visit(owner, "/admin/members/")
    membership = Membership.objects.get(user=reviewer.user)
    change_role(owner, membership.pk, Role.MEMBER)
    press(page.get_by_role("row", name="reviewer@acme.test"), "Save")
    expect(page.get_by_text("has changed since you read it")).to_be_visible()
    assert Membership.objects.get(user=reviewer.user).role == Role.MEMBER


@pytest.mark.parametrize("looks_around_first", [False, True])
def test_a_removed_members_form_does_not_save_into_their_other_organization(
    visit, owner, reviewer, stranger, looks_around_first
):
    join(stranger.organization, reviewer.user.email, Role.REVIEWER)
    page = visit(reviewer, f"{CONTEXTS}add/")
    page.get_by_label("Summary").fill("Meant for Acme")
    remove_member(owner, owner.organization.memberships.get(user=reviewer.user).pk)
    if looks_around_first:
        expect(visit(reviewer, "/admin/").get_by_text("This is Other.")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text(re.compile("Nothing was changed"))).to_be_visible()
    assert not Context.objects.exists()


def test_a_link_into_another_organization_offers_to_switch(visit, owner, stranger):
    join(stranger.organization, owner.user.email, Role.MEMBER)
    theirs = make_context(stranger, None, "Of `Other`", "docs/")
    page = visit(owner, f"{CONTEXTS}{theirs.pk}/change/")
    press(page, "Switch to Other and open it")
    expect(page.get_by_role("heading", name="Of Other")).to_be_visible()
    expect(page.get_by_role("cell", name="docs/", exact=True)).to_be_visible()


def test_repeats_that_overlap_act_once(visit, owner):
    page = visit(owner, "/admin/settings/")
    page.get_by_label("Name", exact=True).fill("laptop")
    answers = page.get_by_role("button", name="Create token").evaluate(
        """({ form }) => {
            const body = new URLSearchParams(new FormData(form));
            const send = () => fetch(form.action, { method: "POST", body, redirect: "manual" });
            return Promise.all([1, 2, 3, 4].map(async () => (await send()).type));
        }"""
    )
    assert (answers, Token.objects.count()) == (["opaqueredirect"] * 4, 1)


def test_another_site_cannot_replay_a_sign_in(owner):
    link = f"/sign-in/{issue_sign_in_secret(owner.user)}"
    first, victim = (Client(enforce_csrf_checks=True) for _ in "12")
    body = f"csrfmiddlewaretoken={first.get(link).context['csrf_token']}"
    victim.get("/accounts/login/")
    for client, origin, status in ((first, "http://testserver", 302), (victim, "null", 403)):
        reply = client.post(link, body, FORM, headers={"Origin": origin})
        assert (reply.status_code, "teamlore_session" in reply.cookies) == (status, status == 302)
