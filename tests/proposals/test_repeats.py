from datetime import timedelta

import pytest
from django.utils import timezone

from contexts.errors import Forbidden
from contexts.models import Repository
from contexts.values import Evidence, Source
from proposals.intake import submit_candidates
from proposals.mentions import own_sentences, said_again
from proposals.models import Mention, Origin, Proposal
from proposals.review import approve_proposal, reject_proposal
from proposals.submission import submit_proposal, withdraw_own_proposal
from tests.factories import candidate, content, make_context, make_proposal
from tests.meaning import model_folder

RULE = "Never retry a failed charge"
REWORDED = "Failed charges must not be retried"


def say(actor, repository, summary, *paths, typed="", as_new=False, **fields):
    said = content(summary, *paths, **fields)
    return submit_proposal(actor, repository, said, Origin.PERSON, typed=typed, as_new=as_new)


def test_a_repeat_joins_its_proposal_and_lifts_it(owner, member, repository):
    make_proposal(owner, repository, "Prices are whole cents")
    first = say(member, repository, RULE, "pay/").item
    assert first.said == ""
    say(member, repository, RULE.upper())
    repeat = say(owner, repository, REWORDED, "pay/client.py", "jobs/", why="It bills twice")
    assert (repeat.item, repeat.created) == (first, False)
    best = Proposal.objects.pending().best_first().first()
    assert (best, best.said) == (first, "said 3 times by 2 people")
    assert (best.summary, best.why, best.scope_paths) == (RULE, "It bills twice", ["pay/", "jobs/"])
    assert [evidence["quote"] for evidence in best.evidence] == [REWORDED]


@pytest.mark.parametrize(
    "other", ["Retry a failed charge", "Never retry a failed refund", "Never log a failed charge"]
)
def test_another_rule_in_like_words_stays_apart(member, repository, other):
    say(member, repository, RULE)
    assert say(member, repository, other).created


def test_meaning_joins_what_words_do_not(member, repository, settings):
    settings.EMBEDDING_MODEL = model_folder()
    say(member, repository, "Use httpx for HTTP calls")
    assert not say(member, repository, "Make HTTP requests with httpx").created
    assert say(member, repository, "Use a timeout for HTTP calls").created


def test_a_wrong_match_can_be_overruled_but_the_same_words_cannot(member, repository):
    say(member, repository, RULE)
    assert say(member, repository, REWORDED, as_new=True).created
    assert not say(member, repository, RULE, as_new=True).created


def test_saying_an_active_rule_is_counted_even_in_its_words_before_an_edit(owner, repository):
    proposal = make_proposal(owner, repository, RULE)
    context = approve_proposal(owner, proposal.pk, edits={"summary": "One attempt a payment"})
    assert said_again(context) == 0
    assert say(owner, repository, REWORDED).item == context
    assert (said_again(context), Proposal.objects.count()) == (1, 1)


def test_an_active_rule_said_of_other_code_is_news(owner, repository):
    make_context(owner, repository, RULE, "pay/")
    assert say(owner, repository, RULE, "pay/", "jobs/").created


def test_a_looping_agent_is_not_a_crowd(member, repository):
    for _ in range(9):
        proposal = make_proposal(member, repository, RULE)
    assert proposal.said == "said 5 times by 1 person"


def test_one_sentence_that_an_agent_quotes_again_was_said_once(owner, member, repository):
    def relay(actor, quote):
        heard = (Evidence(Source.CONVERSATION, quote=quote),)
        return make_proposal(actor, repository, RULE, evidence=heard)

    relay(member, "dont retry charges")
    assert relay(member, "Dont retry charges!").said == ""
    assert relay(member, "I told you, no retries").said == "said 2 times by 1 person"
    assert relay(owner, "dont retry charges").said == "said 3 times by 2 people"
    Mention.objects.update(said_at=timezone.now() - timedelta(days=1))
    proposal = relay(member, "dont retry charges")
    assert proposal.said == "said 4 times by 2 people"
    context = approve_proposal(owner, proposal.pk)
    relay(member, "again: no retries")
    relay(member, "again: no retries")
    assert said_again(context) == 1


def test_repeating_an_invented_quote_lifts_nothing(member, repository):
    honest = make_proposal(member, repository, "Prices are whole cents")
    invented = (Evidence(Source.AGENT, "pay.py", quote="Never retry", verified=False),)
    for _ in range(3):
        proposal = say(member, repository, RULE, evidence=invented).item
    assert proposal.said == ""
    assert list(Proposal.objects.pending().best_first()) == [honest, proposal]


def test_what_a_person_adds_to_a_mined_proposal_survives_a_full_scan(member, repository):
    submit_candidates(repository, [candidate(RULE, score=0.01)])
    say(member, repository, REWORDED, typed=REWORDED)
    submit_candidates(repository, [candidate(RULE, score=0.01)], reread_paths=None)
    proposal = Proposal.objects.get()
    assert (proposal.status, proposal.score) == ("pending", 1)
    assert {evidence["source"] for evidence in proposal.evidence} == {"comment", "conversation"}


def test_a_repeat_brings_nothing_of_its_repository_to_the_organization(owner, repository):
    shared = make_proposal(owner, None, RULE)
    cited = Evidence(Source.AGENT, "vault/keys.py", quote="the vault bills twice")
    assert say(owner, repository, RULE, why="vault", evidence=(cited,)).item == shared
    shared.refresh_from_db()
    assert (shared.times_said, shared.why, shared.evidence) == (2, "", [])


def test_own_sentences_are_what_one_person_typed_and_nobody_has_decided(owner, member, repository):
    blog = Repository.objects.create(organization=owner.organization, name="acme/blog")
    say(member, repository, "An agent put it this way")
    say(member, blog, "Posts are Markdown", typed="posts are markdown")
    proposal = say(member, repository, RULE, typed="dont retry charges!").item
    say(owner, repository, RULE)
    assert own_sentences(member, repository) == ["dont retry charges!"]
    assert own_sentences(owner, repository) == []
    Mention.objects.update(said_at=timezone.now() - timedelta(days=31))
    assert own_sentences(member, repository) == []
    Mention.objects.update(said_at=timezone.now())
    reject_proposal(owner, proposal.pk)
    assert own_sentences(member, repository) == []


def test_only_what_is_ones_own_alone_can_be_withdrawn(owner, member, repository):
    alone, shared = (make_proposal(member, repository, rule) for rule in ("Use pnpm", RULE))
    make_proposal(owner, repository, RULE)
    for actor, proposal in ((owner, alone), (member, shared)):
        with pytest.raises(Forbidden):
            withdraw_own_proposal(actor, proposal.pk)
    withdraw_own_proposal(member, alone.pk)
    assert list(Proposal.objects.open()) == [shared]
