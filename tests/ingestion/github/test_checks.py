from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse

from contexts.models import Context
from contexts.services import retire_context
from ingestion.github.comment_text import MARKER
from ingestion.models import GitHubRepository
from ingestion.scanning.scanner import scan_now
from tests.factories import make_context
from tests.ingestion.checks.app import checks

CHARGE = "def charge(order):\n    return gateway.charge(order, retries=0)\n"
SUMMARY = "Charges are never retried"


@pytest.fixture
def opt_in(owner, signed_in, account, shop, linked, scan):
    shop.git.commit({"pay.py": CHARGE, "other.py": "x = 1\n"})
    scan()
    make_context(
        owner, linked, SUMMARY, "pay.py", why="Ask @ada <img src=x>\n/teamlore remember #1"
    )
    make_context(owner, None, "Kept inside the organization", "pay.py")

    def turn_on():
        url = reverse("admin:github_comments", args=[account.pk])
        signed_in(owner).post(url, {"repository": linked.pk})
        # The mock's clock is an hour behind.
        GitHubRepository.objects.update(comments_since=F("comments_since") - timedelta(hours=2))

    return turn_on


def ours(shop):
    return [c for c in shop.comments["issues"] if c["user"]["login"] != "eve"]


@pytest.mark.parametrize("account", ["token", "app"], indirect=True)
def test_a_pull_request_gets_one_comment_that_follows_it(github, shop, scan, opt_in):
    pull = shop.open_pull({"pay.py": CHARGE.replace("0", "3")})
    shop.open_pull({"other.py": "x = 2\n"})
    shop.comment(pull, f"{MARKER} not ours", user={"login": "eve", "type": "User"})
    scan()
    assert ours(shop) == []

    opt_in()
    scan()
    [comment] = ours(shop)
    assert comment["on"] == pull["number"] and SUMMARY in comment["body"]
    for absent in ("@ada", " <img", "\n/teamlore", "#1", "inside the organization", "gone"):
        assert absent not in comment["body"]
    github.requests.clear()
    scan()
    assert not any(b"fetch" in request.body for request in github.requests)

    shop.push(pull, {"pay.py": None})
    scan()
    assert ours(shop) == [comment] and "would mark it gone" in comment["body"]
    shop.push(pull, {"pay.py": CHARGE})
    scan()
    assert ours(shop) == [] and len(shop.comments["issues"]) == 1
    assert Context.objects.get(summary=SUMMARY).freshness == "fresh"


def test_violations_come_first_and_an_organizations_rule_is_only_numbered(
    owner, shop, linked, scan, opt_in, settings
):
    settings.PUBLIC_URL = "https://lore.acme.test"
    ours_only = make_context(owner, linked, "No retries", checks=checks("forbid `retries=[1-9]`"))
    excused = make_context(owner, linked, "No sleeping", checks=checks("forbid `sleep`"))
    wants = checks("together `retries` with internal/limits.py")
    standard = make_context(owner, None, "Vendor secret", why="Contract", checks=wants)
    opt_in()
    code = f"call(retries=3)\nsleep(1)  # teamlore: allow #{excused.pk}\n"
    shop.open_pull({"job.py": code, "pay.py": CHARGE + "\n"})
    scan()

    body = ours(shop)[0]["body"]
    page = reverse("admin:contexts_context_change", args=[standard.pk])
    link = f"[#{standard.pk}](https://lore.acme.test{page})"
    order = ("violates", ours_only.summary, "job.py:1", link, "New excuse: job.py:2", SUMMARY)
    assert sorted(order, key=body.index) == list(order)
    for absent in ("Vendor secret", "Contract", "limits.py", "allow"):
        assert absent not in body
    retire_context(owner, ours_only.pk)
    scan()
    assert ours_only.summary not in ours(shop)[0]["body"]


def test_a_missing_permission_is_explained(github, shop, linked, opt_in):
    pull = shop.open_pull({"pay.py": None})
    opt_in()
    github.refusal = f"/issues/{pull['number']}/", 403, "Resource not accessible", {}

    [error] = scan_now(linked).errors
    assert "write to pull requests" in error
    github.refusal = None
    assert scan_now(linked).errors == [] and len(ours(shop)) == 1


def test_a_workaround_can_go_when_its_issue_is_resolved(owner, github, shop, linked, scan):
    library = github.create("acme/library")
    library.issues[1] = {"state": "closed", "state_reason": "completed"}
    shop.issues = {
        1: {"state": "open", "state_reason": None},
        2: {"state": "closed", "state_reason": "not_planned"},
        3: {"state": "closed", "pull_request": {"merged_at": None}},
        4: {"state": "closed", "pull_request": {"merged_at": github.now()}},
    }
    for issue in ("acme/library#1", "#1", "#2", "#3", "#4", "#5", "outside/library#1"):
        make_context(owner, linked, issue, kind="workaround", end_condition=f"issue {issue}")

    def can_go():
        return {context.summary for context in Context.objects.filter(end_condition_met=True)}

    notices = " ".join(scan().notices)
    assert can_go() == {"acme/library#1", "#4"}
    assert "acme/shop#5 cannot be read" in notices and "outside/library#1 cannot" in notices
    shop.issues[1]["state"] = "closed"
    scan()
    assert can_go() == {"acme/library#1", "#4", "#1"}
