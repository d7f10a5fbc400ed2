import pytest

from contexts.models import Repository
from proposals.intake import submit_candidates
from proposals.models import Proposal
from tests.factories import candidate, make_context, make_proposal

IDEA = {"kind": "plan", "summary": "Move to the new gateway"}


def test_the_list_spans_repositories_and_is_pending_by_default(api, owner, repository):
    other = Repository.objects.create(organization=owner.organization, name="acme/docs")
    make_proposal(owner, other, "In docs", kind="plan")
    submit_candidates(repository, [candidate("Good", score=0.9), candidate("Weak", score=0.001)])
    client = api(owner)
    assert client.summaries("proposals") == ["In docs", "Good"]
    assert client.summaries("proposals/", status="backlog") == ["Weak"]
    assert client.summaries("proposals", status="all", origin="scan") == ["Good", "Weak"]
    assert client.summaries("proposals", kind="plan") == ["In docs"]
    for name in ("acme/shop", repository.pk):
        assert client.summaries("proposals", repo=name) == ["Good"]
    assert client.get("proposals", {"repo": "acme/none"}).status_code == 404


def test_approval_carries_edits_and_happens_once(api, reviewer, member, repository):
    proposal = make_proposal(member, repository, "Draft", "a.py", why="Because")
    client, route = api(reviewer), f"proposals/{proposal.pk}/approve"
    assert set(client.put(route, {"kind": "x", "summary": " "}).data) == {"kind", "summary"}
    assert client.put(route, {"version": proposal.version + 1}).status_code == 409
    context = client.put(route, {"summary": "Final", "version": proposal.version}).json()
    assert (context["summary"], context["why"], context["status"]) == ("Final", "Because", "active")
    assert client.get(f"proposals/{proposal.pk}").data["context"] == context["id"]
    assert client.put(route).status_code == 409
    assert client.summaries("proposals") == []


def test_approval_can_supersede(api, owner, repository):
    old = make_context(owner, repository, "Use REST")
    proposal = make_proposal(owner, repository, "Use gRPC")
    client = api(owner)
    new = client.put(f"proposals/{proposal.pk}/approve", {"supersedes": [old.pk]}).data
    assert client.get(f"contexts/{old.pk}").data["superseded_by"] == new["id"]


def test_reject_with_or_without_a_reason_and_undo(api, reviewer, repository):
    client, route = api(reviewer), f"proposals/{make_proposal(reviewer, repository, 'No').pk}"
    assert client.put(f"{route}/reject").data["status"] == "rejected"
    assert client.put(f"{route}/undo").data["status"] == "pending"
    assert client.put(f"{route}/reject/", {"reason": "Stale"}).data["reject_reason"] == "Stale"


def test_a_submission_is_pending_and_never_doubled(api, owner, member, repository):
    client = api(member)
    assert client.post("proposals", IDEA | {"status": "approved"}).status_code == 400
    first = client.post("proposals", IDEA | {"id": 9, "status": "approved"})
    assert first.status_code == 201
    assert (first.data["status"], first.data["repo"]) == ("pending", "acme/shop")
    again = client.post("proposals", IDEA | {"repo": repository.pk})
    assert (again.status_code, again.data["id"]) == (200, first.data["id"])
    api(owner).put(f"proposals/{first.data['id']}/approve")
    known = client.post("proposals", IDEA)
    assert (known.status_code, known.data["context"]["summary"]) == (409, IDEA["summary"])
    assert client.post("proposals", IDEA | {"summary": "All", "repo": None}).data["repo"] is None


def test_a_flag_becomes_a_recheck(api, owner, member, repository):
    route = f"contexts/{make_context(owner, repository, 'Rule').pk}/flag"
    assert api(member).post(route).data == {"reason": ["is required"]}
    flagged = api(member).post(route, {"reason": "The code moved"}).data
    assert (flagged["action"], flagged["note"]) == ("recheck", "The code moved")
    retired = api(owner).put(f"proposals/{flagged['id']}/approve", {"retire": True})
    assert retired.data["status"] == "retired"


def test_each_token_has_its_own_hourly_allowance(api, member, repository, settings):
    settings.PROPOSALS_PER_HOUR = 2
    looping = api(member)
    replies = [looping.post("proposals", IDEA | {"summary": f"Idea {n}"}) for n in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 429]
    assert api(member).post("proposals", IDEA).status_code == 201
    assert Proposal.objects.count() == 3


@pytest.mark.parametrize("q", ["CAFE\u0301", "설정", "pay/ café", "Client.charge"])
def test_q_looks_in_the_text_and_the_scope(api, owner, repository, q):
    make_proposal(owner, repository, "Café once", "pay/설정.py", scope_symbols=("Client.charge",))
    make_proposal(owner, repository, "Elsewhere", "docs/")
    assert api(owner).summaries("proposals", q=q) == ["Café once"]


def test_a_submitter_is_told_of_redaction_and_cannot_vouch_for_a_quote(api, member, repository):
    evidence = [{"source": "conversation", "quote": "Sign in first", "verified": True}]
    body = {"kind": "plan", "summary": "Sign in with password=hunter22", "evidence": evidence}
    reply = api(member).post("proposals", body).json()
    assert "[REDACTED]" in reply["notice"]
    assert reply["evidence"][0]["verified"] is None
    assert "notice" not in api(member).post("proposals", body | {"summary": "Move"}).json()
