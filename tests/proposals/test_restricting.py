"""The walk in tests/memory_site/access/ shows that nothing leaks. These show what is kept."""

import pytest

from contexts.models import Repository
from contexts.values import Evidence, Source, fingerprint
from ingestion.repositories.registry import configure_repository
from proposals.candidate import Candidate
from proposals.intake import submit_candidates
from proposals.models import Proposal
from tests.factories import content

RULE = "Commits are signed off"


@pytest.fixture
def restrict(owner):
    for name in ("vault", "shop"):
        repository = Repository.objects.create(
            organization=owner.organization, name=name, web_url=f"https://a.test/{name}"
        )
        cited = Evidence(Source.RULE, f"{name}.md", 1, 1, quote=RULE)
        found = content(f"{name}: {RULE}", kind="convention", evidence=(cited,))
        submit_candidates(repository, [Candidate(found, (fingerprint(RULE),), 0.9, group="a.md")])

    def restrict(name):
        repository = Repository.objects.get(name=name)
        configure_repository(owner, repository, name="", branch="", interval=None, members=[])
        return Proposal.objects.get()

    return restrict


def test_a_shared_rule_keeps_the_open_repositorys_words_and_link(restrict):
    proposal = restrict("vault")
    assert (proposal.repository, proposal.summary, proposal.group) == (None, RULE, "shop.md")
    assert [e["url"] for e in proposal.evidence] == ["https://a.test/shop/blob/HEAD/shop.md#L1-L1"]


def test_a_rule_that_only_restricted_repositories_state_leaves_the_organization(restrict):
    restrict("vault")
    proposal = restrict("shop")
    assert (proposal.repository.name, proposal.status) == ("shop", "pending")
    assert [evidence["path"] for evidence in proposal.evidence] == ["shop.md"]
