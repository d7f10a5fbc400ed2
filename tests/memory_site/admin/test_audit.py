"""What Audit and the token list say, and to whom."""

from contexts.models import AuditEvent, Repository
from contexts.tokens import create_token, revoke_token
from ingestion.repositories.registry import erase_repository
from proposals.review import approve_proposal, undo_decision
from tests.factories import make_context, make_proposal

AUDIT = "/admin/contexts/auditevent/"


def test_it_names_tokens_and_lists_proposing(owner, member, repository, signed_in):
    revoke_token(owner, create_token(member, "old laptop")[0].pk)
    proposal = make_proposal(member, repository, "A fact")
    rows = [str(event) for event in signed_in(owner).get(AUDIT).context["cl"].result_list]
    assert rows[0] == f"member@acme.test proposed proposal {proposal.pk}"
    assert rows[1].endswith("“old laptop” (propose) of member@acme.test") and "revoked" in rows[1]


def test_it_links_only_to_what_still_exists(owner, repository, signed_in):
    proposal = make_proposal(owner, repository, "A fact")
    link = f">context {approve_proposal(owner, proposal.pk).pk}</a>"
    assert link in signed_in(owner).get(AUDIT).text
    undo_decision(owner, proposal.pk)
    page = signed_in(owner).get(AUDIT).text
    assert link not in page and f">proposal {proposal.pk}</a>" in page


def test_a_deleted_repositorys_rows_stay_for_owners_alone(owner, reviewer, repository, signed_in):
    Repository.objects.update(restricted=True)
    context = make_context(owner, repository, "A fact")
    erase_repository(owner, repository)
    assert AuditEvent.objects.get(subject=f"context {context.pk}").repository_name == "acme/shop"
    assert "acme/shop (deleted)" in signed_in(owner).get(AUDIT).text
    assert f"context {context.pk}" not in signed_in(owner).get(AUDIT, {"repo": "org"}).text
    assert not AuditEvent.objects.visible_to(reviewer).exists()


def test_a_token_does_not_name_a_repository_restricted_since(owner, member, repository, signed_in):
    create_token(member, "laptop", repository=repository)
    assert "acme/shop" in signed_in(member).get("/admin/settings/").text
    Repository.objects.update(restricted=True)
    page = signed_in(member).get("/admin/settings/").text
    assert "laptop" in page and "acme/shop" not in page
    assert ">acme/shop</td>" in signed_in(owner).get("/admin/settings/").text
