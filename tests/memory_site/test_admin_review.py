import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from contexts.models import Context, Repository, Status
from contexts.retrieval import Query, retrieve
from contexts.services import edit_context
from contexts.values import Evidence, Source
from proposals.candidate import Excerpt
from proposals.changes import propose_change, request_change
from proposals.intake import submit_candidates
from proposals.models import Action, Origin, Proposal, State
from tests.factories import candidate, content, make_context, make_proposal

QUEUE = "/admin/proposals/proposal/"
CONTEXTS = "/admin/contexts/context/"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def browser(signed_in, reviewer):
    return signed_in(reviewer)


def decide(browser, proposal, decision, **fields):
    form = {"kind": "decision", "summary": proposal.summary, "version": proposal.version}
    form |= {"scope_paths": "\r\n".join(proposal.scope_paths), "decision": decision}
    return browser.post(reverse("admin:review_proposal", args=[proposal.pk]), form | fields)


def test_edit_then_approve_keeps_untouched_fields_exact(browser, repository):
    submit_candidates(repository, [candidate("Needed here", "odd\\name.py")])
    assert decide(browser, Proposal.objects.get(), "approve", summary="Better").status_code == 302
    context = Context.objects.get()
    assert (context.summary, context.scope_paths) == ("Better", ["odd\\name.py"])
    assert context.evidence[0]["quote"] == "Needed here"


@pytest.mark.parametrize("fields", [{"scope_paths": "../x"}, {"version": 99}])
def test_a_refused_approval_keeps_what_was_typed(browser, owner, repository, fields):
    proposal = make_proposal(owner, repository, "A fact")
    response = decide(browser, proposal, "approve", why="My long reason", **fields)
    assert response.status_code == 400
    assert b"My long reason" in response.content
    assert not Context.objects.exists()


def test_a_member_reads_but_cannot_decide(signed_in, member, stranger, repository):
    proposal = make_proposal(member, repository, "A fact")
    page = signed_in(member).get(f"{QUEUE}{proposal.pk}/change/", follow=True)
    assert b"A fact" in page.content
    assert b'value="approve"' not in page.content
    assert decide(signed_in(member), proposal, "approve").status_code == 403
    assert decide(signed_in(stranger), proposal, "approve").status_code == 404


def test_bulk_actions_skip_foreign_and_changed_rows(browser, owner, stranger, repository):
    first, changed, last = (make_proposal(owner, repository, name) for name in "ABC")
    foreign = make_proposal(stranger, None, "D")
    chosen = [first.pk, changed.pk, foreign.pk]
    browser.post(
        QUEUE, {"action": "approve", "_selected_action": chosen, f"version-{changed.pk}": 7}
    )
    browser.post(QUEUE, {"action": "reject", "_selected_action": [last.pk], "reason": "Obvious"})
    assert list(Proposal.objects.order_by("pk").values_list("status", "reject_reason")) == [
        ("approved", ""),
        ("pending", ""),
        ("rejected", "Obvious"),
        ("pending", ""),
    ]


def test_the_queue_filters_and_searches(browser, owner, repository):
    make_proposal(owner, repository, "Refunds are manual", kind="plan")
    make_proposal(owner, None, "Logs are JSON")
    submit_candidates(repository, [candidate("Weak", score=0.01)])

    def listed(query):
        return [p.summary for p in browser.get(QUEUE + query).context["cl"].result_list]

    assert listed("") == ["Refunds are manual", "Logs are JSON"]
    assert listed("?q=refund") == listed("?kind__exact=plan") == ["Refunds are manual"]
    assert listed("?repo=org") == ["Logs are JSON"]
    assert listed("?status=backlog") == ["Weak"]
    Proposal.objects.filter(repository=None).update(owners=["reviewer@acme.test"])
    assert listed("?mine=1") == ["Logs are JSON"]
    assert browser.get("/admin/review/?mine=1").context["proposal"].summary == "Logs are JSON"
    browser.post(reverse("admin:review_more", args=[repository.pk]))
    assert "Weak" in listed("")


def test_a_rule_file_is_approved_in_one_step(browser, repository):
    submit_candidates(repository, [candidate(f"Rule {n}", group="AGENTS.md") for n in range(3)])
    ids = list(Proposal.objects.order_by("pk").values_list("pk", flat=True))
    url = reverse("admin:review_group", args=[ids[0]])
    assert url.encode() in browser.get("/admin/review/").content
    assert b"Rule 2" in browser.get(url).content
    browser.post(url, {"decision": "approve", "proposal": ids[:2]})
    assert (Context.objects.count(), Proposal.objects.pending().get().pk) == (2, ids[2])


def test_a_recheck_can_retire(browser, owner, repository):
    context = make_context(owner, repository, "A fact")
    recheck = propose_change(context, Action.RECHECK, "Gone", origin=Origin.SCAN, diff="-old\n+new")
    assert b'<span class="gi">+new' in browser.get("/admin/review/").content
    decide(browser, recheck, "retire")
    assert Context.objects.get().status == Status.RETIRED
    assert Proposal.objects.get().status == State.APPROVED


def test_an_organization_context_is_written_edited_and_retired(browser):
    form = {"kind": "convention", "summary": "Logs are JSON", "scope_tags": "ops, Python"}
    assert "Choose where it applies" in browser.post(f"{CONTEXTS}add/", form).text
    form["repository"] = "org"
    assert browser.post(f"{CONTEXTS}add/", form).status_code == 302
    context = Context.objects.get()
    assert (context.repository, context.scope_tags) == (None, ["ops", "python"])
    page = f"{CONTEXTS}{context.pk}/change/"
    browser.post(page, form | {"summary": "Logs are logfmt"})
    browser.post(reverse("admin:context_status", args=[context.pk]), {"decision": "retire"})
    changes = [entry["changes"] for entry in browser.get(page).context["history"]]
    assert changes == [
        [("status", "active", "retired")],
        [("summary", "Logs are JSON", "Logs are logfmt")],
        [],
    ]


def test_a_stale_form_does_not_overwrite(browser, owner, repository):
    context = make_context(owner, repository, "First")
    page = f"{CONTEXTS}{context.pk}/change/"
    stale = {field.name: field.value() or "" for field in browser.get(page).context["form"]}
    edit_context(owner, context.pk, content("Second"))
    assert "has changed since you read it" in browser.post(page, stale | {"summary": "Mine"}).text
    browser.post(f"/admin/contexts/{context.pk}/status/", {"decision": "retire", "shown": 1})
    browser.post(
        CONTEXTS, {"action": "retire", "_selected_action": context.pk, f"version-{context.pk}": 1}
    )
    assert Context.objects.values_list("summary", "status").get() == ("Second", "active")


def test_a_context_moves_with_its_number_and_its_flags(browser, owner, repository):
    blog = Repository.objects.create(organization=owner.organization, name="acme/blog")
    context = make_context(owner, None, "Never retry", "pay.py")
    request_change(owner, context.pk, Action.RECHECK, "Is it true?", origin=Origin.AGENT)
    form = {"kind": "decision", "summary": "Never retry", "scope_paths": "pay.py"}

    def move(place):
        page = browser.post(f"{CONTEXTS}{context.pk}/change/", form | {"repository": place})
        asked = [Query(paths=["pay.py"]), Query(intent="never retry")]
        told = [r for r in (repository, blog) if any(retrieve(owner, r, q).matches for q in asked)]
        return page.text, told

    assert move("org")[1] == [repository, blog]
    assert move(repository.pk)[1] == [repository]
    assert move(blog.pk)[1] == [blog]
    assert Proposal.objects.open().get().repository == blog
    Repository.objects.filter(pk=blog.pk).update(restricted=True)
    blog.members.set(owner.organization.memberships.all())
    refusal, told = move("org")
    assert "is restricted" in refusal and told == [blog]


def test_a_search_takes_a_number_and_every_status(browser, owner, repository):
    contexts = [make_context(owner, repository, f"Limit {n}") for n in range(3)]
    rejected = make_proposal(owner, repository, "Refunds are manual")
    decide(browser, rejected, "reject")

    def found(page, term):
        return list(browser.get(page, {"q": term}).context["cl"].result_list)

    assert found(CONTEXTS, f"#{contexts[0].pk}") == contexts[:1]
    assert found(QUEUE, "refunds") == found(QUEUE, f" #{rejected.pk}") == [rejected]


def test_markup_stays_text(browser, signed_in, member, owner, repository):
    found = candidate(MARKUP, f"{MARKUP}.html", excerpt=Excerpt(f"{MARKUP}.html", 1, MARKUP))
    submit_candidates(repository, [found, candidate(MARKUP * 2, group=MARKUP)])
    fields = {"why": MARKUP, "scope_symbols": (MARKUP,), "scope_tags": (MARKUP,)}
    context = make_context(owner, repository, f"{MARKUP} too", MARKUP, **fields)
    group = reverse("admin:review_group", args=[Proposal.objects.get(group=MARKUP).pk])
    page = f"{CONTEXTS}{context.pk}/change/"
    pages = [browser.get(url) for url in ("/admin/review/", QUEUE, CONTEXTS, group, page)]
    for response in (*pages, signed_in(member).get(page)):
        assert b"&lt;img src=x" in response.content
        assert b"<img src=x" not in response.content


def as_shown(response):
    """The fields that a browser would send back from a review page."""
    form = response.context["form"]
    shown = {field.name: field.value() or "" for field in form}
    hidden = re.findall(r'type="hidden" name="([\w-]+)"(?: value="([^"]*)")?', response.text)
    return shown | dict(hidden) | {"decision": "approve"}


@pytest.mark.parametrize("typed", [{}, {"why": "My reason"}])
def test_a_scope_that_moved_under_the_reviewer_is_not_taken_for_their_edit(
    browser, repository, typed
):
    submit_candidates(repository, [candidate("A fact", "old.py")])
    url = reverse("admin:review_proposal", args=[Proposal.objects.get().pk])
    stale = as_shown(browser.get(url))
    submit_candidates(repository, [candidate("A fact", "new.py")], reread_paths=None)
    again = browser.post(url, stale | typed, headers={"Referer": url}, follow=True)
    assert b"has changed since you read it" in again.content
    browser.post(url, as_shown(again))
    context = Context.objects.get()
    assert (context.scope_paths, context.why) == (["new.py"], typed.get("why", ""))


def test_an_organization_rule_can_replace_a_repositorys_own(browser, owner, repository):
    own = make_context(owner, repository, "Never commit to main")
    secret = Repository.objects.create(organization=owner.organization, name="s", restricted=True)
    make_context(owner, secret, "Never commit to main, says the vault")
    proposal = make_proposal(owner, None, "Never commit to main")
    page = browser.get("/admin/review/").content.decode()
    assert f'name="supersedes" value="{own.pk}"' in page
    assert "vault" not in page
    decide(browser, proposal, "approve", supersedes=own.pk)
    assert Context.objects.get(pk=own.pk).status == Status.SUPERSEDED


def test_enter_in_a_field_neither_erases_nor_approves(installation, page):
    installation.run("import_contexts", "-", input='{"kind": "plan", "summary": "A", "repo": null}')
    with installation.serve():
        page.goto(installation.run("login").stdout.strip())
        page.get_by_role("link", name="Start reviewing").click()
        page.get_by_label("Ends when").press("Enter")
        page.get_by_label("Why").fill("Still here")
        page.get_by_label("Why").press("Control+Enter")
        expect(page.get_by_text("Nothing left to review")).to_be_visible()
    assert "Still here" in installation.run("export_contexts").stdout


def test_an_invented_quote_is_marked_wherever_it_shows(browser, owner, repository):
    invented = (Evidence(Source.AGENT, "pay.py", quote="Never", verified=False),)
    proposal = make_proposal(owner, repository, "A fact", evidence=invented)
    context = make_context(owner, repository, "Another", evidence=invented)
    Proposal.objects.update(times_said=3, people=2)
    for url in (QUEUE, f"/admin/review/{proposal.pk}/"):
        page = browser.get(url).text
        assert "quote not found" in page and "said 3 times by 2 people" in page
    for url in (CONTEXTS, f"{CONTEXTS}{context.pk}/change/"):
        assert "quote not found" in browser.get(url).text


@pytest.mark.parametrize("route", [f"{CONTEXTS}add/", "/admin/propose/", "/admin/review/{}/"])
def test_whoever_types_a_secret_is_told(browser, owner, repository, route):
    url = route.format(make_proposal(owner, repository, "A fact").pk)
    form = {"kind": "plan", "summary": "Rotate", "repository": repository.pk, "decision": "approve"}
    page = browser.post(url, form | {"why": "It is ghp_" + "a1B2" * 9}, follow=True).text
    assert "looked like a secret" in page and "a1B2" not in page


def test_description_in_a_rule_file_starts_unticked(browser, repository):
    items = [candidate(text, group="A", score=n) for text, n in (("Rule", 0.9), ("Prose", 0.1))]
    submit_candidates(repository, items)
    page = browser.get(f"/admin/review/group/{Proposal.objects.earliest('pk').pk}/").text
    boxes = re.findall(r'name="proposal" value="\d+"( checked)?[^>]*aria-label="(\w+)"', page)
    assert boxes == [(" checked", "Rule"), ("", "Prose")]


def test_checks_and_callers_are_shown_and_survive_an_edit(
    browser, signed_in, owner, member, repository
):
    rule = {"kind": "plan", "summary": "No prints", "scope_symbols": "log", "scope_callers": "on"}
    browser.post("/admin/propose/", rule | {"repository": repository.pk, "checks": "forbid `echo`"})
    url = f"/admin/review/{Proposal.objects.get().pk}/"
    page = browser.get(url)
    assert "Not tried yet" in page.text and "also for callers" in page.text
    browser.post(url, as_shown(page) | {"why": "Use the log"})
    context = Context.objects.get()
    assert (context.scope_callers, context.checks[0]["pattern"]) == (True, "echo")
    url = f"{CONTEXTS}{context.pk}/change/"
    page = signed_in(member).get(url).text
    assert "forbid `echo`" in page and "and code that uses them" in page
    form = {field.name: field.value() or "" for field in browser.get(url).context["form"]}
    browser.post(url, form | {"checks": ""})
    assert browser.get(url).context["history"][0]["changes"] == [("checks", "forbid `echo`", "")]
