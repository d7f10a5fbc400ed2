"""Addresses and forms that no page of ours produces still get an answer, never a 500."""

import pytest

from tests.factories import make_context, make_proposal

QUEUE = "/admin/proposals/proposal/"
CONTEXTS = "/admin/contexts/context/"
HUGE = "9" * 30


@pytest.fixture
def browser(signed_in, owner, repository):
    client = signed_in(owner)
    client.raise_request_exception = False
    return client


@pytest.mark.parametrize("page", [QUEUE, CONTEXTS, "/admin/contexts/auditevent/", "/admin/review/"])
def test_odd_query_strings(browser, owner, repository, page):
    make_proposal(owner, repository, "A fact")
    make_context(owner, repository, "Another")
    queries = [
        *("q=%00", "status=%00", "kind__exact=%00", "q=%22", "q=%FF", "summary__regex=("),
        *(f"id__in={HUGE}", f"repo={HUGE}", f"p={HUGE}", f"skip={HUGE},x,²", "evidence__0=x"),
        *("o=99.-1.x", "q=fact&o=7", "q=fact&_facets=1", "_to_field=why", "created_at__year=0"),
    ]
    assert [q for q in queries if browser.get(f"{page}?{q}").status_code >= 500] == []


@pytest.mark.parametrize(("page", "action"), [(QUEUE, "reject"), (CONTEXTS, "retire")])
@pytest.mark.parametrize("chosen", ["x", HUGE])
def test_odd_selections(browser, page, action, chosen):
    for more in ({}, {"index": "0"}, {"index": "x"}):
        form = {"action": action, "_selected_action": chosen} | more
        assert browser.post(page, form).status_code < 500


def test_odd_forms(browser, owner, repository):
    proposal = make_proposal(owner, repository, "A fact")
    context = make_context(owner, repository, "Another")
    good = {"kind": "plan", "summary": "Fine", "decision": "approve", "repository": "org"}
    odd = [{"summary": "\u202e"}, {"kind": "\0"}, {"repository": HUGE}, {"shown": "x"}]
    odd += [{"end_condition": "?"}, {"supersedes": HUGE}, {"scope_paths": "\0"}]
    pages = (f"/admin/review/{proposal.pk}/", f"{CONTEXTS}{context.pk}/change/", f"{CONTEXTS}add/")
    odd += [{"decision": "undo", "decided_at": "x"}, {"decision": "supersede", "replaced": HUGE}]
    pages += ("/admin/propose/", "/admin/review/reopen/", f"/admin/contexts/{context.pk}/status/")
    for page in (*pages, f"/admin/review/{HUGE}/", f"{CONTEXTS}{HUGE}/change/"):
        assert [form for form in odd if browser.post(page, good | form).status_code >= 500] == []
