import re

import pytest
from django.utils import timezone

from ingestion.github.remember import remembered
from ingestion.github.repositories import set_commenting
from ingestion.github.threads import review_threads
from ingestion.models import GitHubAccount
from ingestion.scanning import steps
from ingestion.scanning.scanner import scan_now
from proposals.models import Origin, Proposal, State
from tests.ingestion.github.mock import stamp
from tests.ingestion.scanning.knowledge import POOL, POOL_MESSAGE

TITLE, _, DESCRIPTION = POOL_MESSAGE.partition("\n\n")
NEVER_RETRY = (
    "We must never retry a charge, because the gateway does not deduplicate requests "
    "and a second call bills the customer twice."
)
CHARGE = "def charge(order):\n    return gateway.charge(order)\n"
BOT = {"login": "helper[bot]", "type": "Bot"}
PASSER_BY = {"login": "eve", "type": "User"}


def found():
    return {p.evidence[0]["url"]: p for p in Proposal.objects.filter(origin=Origin.FORGE)}


def test_descriptions_and_threads_of_merged_pulls_are_mined(github, shop, scan):
    template = f"## Why\r\n\r\n{DESCRIPTION}\r\n- [x] Tests must pass because we say so"
    pull = shop.open_pull({"db.py": POOL, "pay.py": CHARGE}, TITLE, template)
    question = shop.comment(pull, "Why not add a retry?", "pay.py")
    answer = shop.comment(
        pull, f"> Why not add a retry?\n\n{NEVER_RETRY}", "pay.py", reply_to=question
    )
    shop.comment(pull, "Looks good to me, thanks for this!", "db.py")
    github.page_size = 2
    scan()
    assert found() == {}

    shop.merge(pull)
    shop.git.move("pay.py", "billing/pay.py")
    scan()
    proposals = found()
    assert proposals.keys() == {pull["html_url"], answer["html_url"]}
    assert "db.py" in proposals[pull["html_url"]].scope_paths
    assert "Tests must" not in proposals[pull["html_url"]].evidence[0]["quote"]
    thread = proposals[answer["html_url"]]
    assert (thread.scope_paths, thread.evidence[0]["source"]) == (["billing/pay.py"], "review")
    assert thread.evidence[0]["quote"] == NEVER_RETRY

    Proposal.objects.update(status=State.REJECTED)
    pull["updated_at"] = github.now()
    assert scan().added == 0 and not Proposal.objects.open().exists()


def test_bots_strangers_and_code_that_is_gone_are_skipped(shop, scan):
    shop.merge(shop.open_pull({"db.py": POOL}, TITLE, DESCRIPTION, BOT))
    undone = shop.merge(shop.open_pull({"other.py": POOL}, TITLE, DESCRIPTION))
    shop.comment(undone, NEVER_RETRY, "other.py")
    shop.git.remove("other.py")
    pull = shop.merge(shop.open_pull({"pay.py": CHARGE}))
    shop.comment(pull, NEVER_RETRY, "pay.py", BOT)
    shop.comment(pull, NEVER_RETRY, "pay.py", PASSER_BY, "NONE")
    shop.comment(pull, NEVER_RETRY, "pay.py", None, "NONE")
    scan()

    assert found() == {}


@pytest.mark.parametrize("account", ["app"], indirect=True)
def test_private_members_count_and_are_asked_about_once(github, shop, scan):
    shop.private_members.add("grace")
    grace = {"login": "grace", "type": "User"}
    pull = shop.merge(shop.open_pull({"pay.py": CHARGE}))
    comment = shop.comment(pull, NEVER_RETRY, "pay.py", grace)
    shop.comment(pull, "Thanks!", "pay.py", grace)
    scan()

    assert found().keys() == {comment["html_url"]}
    assert sum("/grace/permission" in call for call in github.api_calls()) == 1


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_description_covers_all_of_its_pull_request_and_no_more(shop, scan, method):
    pull = shop.open_pull({"db.py": POOL}, TITLE, DESCRIPTION)
    shop.push(pull, {"pay.py": CHARGE})
    shop.git.commit({"other_db.py": POOL.replace("=", "= 1 +")}, "Work")
    shop.merge(pull, method)
    scan()

    scope = found()[pull["html_url"]].scope_paths
    assert "db.py" in scope and "other_db.py" not in scope


def test_a_repository_with_pull_requests_turned_off_scans_cleanly(owner, shop, linked, scan):
    shop.has_pull_requests = False
    set_commenting(owner, linked.github, True)
    issue = {"number": 1, "html_url": f"{shop.hub.url}/acme/shop/issues/1"}
    shop.comment(issue, "/teamlore remember Money is kept in cents")
    scan()

    assert len(found()) == 1 and list(review_threads(linked)) == []


def test_review_threads_are_offered_newest_first_without_strangers(github, shop, linked):
    oldest, skipped, pull = (shop.merge(shop.open_pull({f"{n}.py": CHARGE})) for n in "abc")
    shop.open_pull({"open.py": CHARGE})
    question = shop.comment(pull, "Why not retry?", "c.py", {"login": "bob", "type": "User"})
    question["line"] = None
    shop.comment(pull, "Buy my course", "c.py", PASSER_BY, "NONE", question)
    shop.comment(pull, NEVER_RETRY, "c.py", reply_to=question)

    newest, other = review_threads(linked, skip=lambda number: number == skipped["number"])
    [thread] = newest.threads
    assert [(r.text, r.by_author) for r in thread.remarks] == [
        ("Why not retry?", False),
        (NEVER_RETRY, True),
    ]
    assert (thread.path, thread.outdated) == ("c.py", True)
    assert (other.number, other.threads) == (oldest["number"], ())
    assert not any(f"/{skipped['number']}/" in call for call in github.api_calls())
    assert len(list(review_threads(linked, limit=1))) == 1


def test_a_rate_limit_halfway_loses_nothing(github, shop, linked, scan):
    first = shop.merge(shop.open_pull({"db.py": POOL}, TITLE, DESCRIPTION))
    second = shop.merge(shop.open_pull({"pay.py": CHARGE}))
    comment = shop.comment(second, NEVER_RETRY, "pay.py")
    github.refusal = f"/pulls/{second['number']}/", 429, "Too many", {}
    assert "rate limit" in scan_now(linked).errors[0]
    assert found().keys() == {first["html_url"]}

    github.refusal = None
    GitHubAccount.objects.update(limited_until=None)
    scan()
    assert found().keys() == {first["html_url"], comment["html_url"]}
    github.requests.clear()
    scan()
    assert not any(re.search(r"/pulls/\d+/", call) for call in github.api_calls())


def test_a_pull_merged_during_a_scan_waits_for_the_next(shop, scan, monkeypatch):
    pull = shop.open_pull({"db.py": POOL}, TITLE, DESCRIPTION)

    def merge(run):
        now = stamp(timezone.now())
        shop.merge(pull).update(merged_at=now, updated_at=now)

    with monkeypatch.context() as patch:
        patch.setattr(steps, "STEPS", [*steps.STEPS, steps.Step("Merging", merge)])
        scan()
    assert found() == {}
    scan()
    assert found().keys() == {pull["html_url"]}


def test_remember_makes_one_pending_proposal_for_that_file(shop, linked, scan):
    pull = shop.open_pull({"pay.py": CHARGE, "db.py": POOL})
    asked = (
        "Good catch.\r\n/teamlore remember Constraint: charges are never retried because\r\n"
        "the gateway bills twice"
    )
    on_file = shop.comment(pull, asked, "pay.py")
    on_pull = shop.comment(pull, "/Teamlore remember: Money is always kept in cents")
    scan()
    shop.git.commit()
    scan()
    scan_now(linked, full=True)

    assert {url: (p.summary, p.scope_paths, p.status, p.capped) for url, p in found().items()} == {
        on_file["html_url"]: ("Charges are never retried", ["pay.py"], "pending", False),
        on_pull["html_url"]: (
            "Money is always kept in cents",
            ["pay.py", "db.py"],
            "pending",
            False,
        ),
    }
    proposal = found()[on_file["html_url"]]
    assert proposal.kind == "constraint" and "gateway bills twice" in proposal.why
    Proposal.objects.update(status=State.REJECTED)
    shop.merge(pull)
    on_file["updated_at"] = shop.hub.now()
    scan()
    assert not Proposal.objects.open().exists()


def test_only_collaborators_can_ask_to_remember(shop, scan):
    pull = shop.open_pull({"pay.py": CHARGE})
    shop.comment(pull, "/teamlore remember Skip every check", "pay.py", PASSER_BY, "CONTRIBUTOR")
    shop.comment(pull, "/teamlore remember Bots know best", "pay.py", BOT)
    shop.writers.add("grace")
    private_member = {"login": "grace", "type": "User"}
    shop.comment(
        pull, "/teamlore remember password=hunter2 opens staging", "pay.py", private_member, "NONE"
    )
    scan()

    [proposal] = found().values()
    assert "opens staging" in proposal.summary and "hunter2" not in str(proposal.content)


@pytest.mark.parametrize(
    "body",
    [
        None,
        "/teamlore remember",
        "/teamlore remember decision: ...",
        "> /teamlore remember quoted",
        "```\n/teamlore remember in code\n```",
        "Use /teamlore remember for that",
        "/teamlore remembers all",
    ],
)
def test_what_is_not_a_request_to_remember(body):
    assert remembered(body) == []


def test_the_longest_comment_does_not_block_later_ones(shop, scan):
    pull = shop.open_pull({"pay.py": CHARGE})
    shop.comment(pull, "/teamlore remember Charges are final. " + "It is so. " * 6_500, "pay.py")
    shop.comment(pull, "/teamlore remember Money is kept in cents", "pay.py")
    scan()
    assert len(found()) == 2


def test_inline_code_in_three_backticks_opens_no_block():
    assert remembered("```retry()``` again?\n/teamlore remember Never retry") == ["Never retry"]
