from datetime import timedelta

import pytest
from django.utils import timezone

from proposals.lessons import Lesson, lesson_json
from proposals.mentions import Said, own_sentences, said_again
from proposals.models import Proposal
from proposals.review import erase_proposal, reject_proposal
from tests.factories import content, make_context, make_proposal

RULE = "Never retry a failed charge"


def lesson(summary, *said, score=0.9):
    return lesson_json(Lesson(content(summary), score, "conversations", said=said))


def ago(**time):
    return timezone.now() - timedelta(**time)


@pytest.fixture
def send(api, member, repository):
    def send(*lessons, earlier=()):
        body = {"lessons": lessons, "earlier": earlier}
        reply = api(member).post(f"repos/{repository.pk}/lessons", body)
        assert reply.status_code == 200, reply.data
        return reply.json()["results"]

    return send


def test_a_runs_best_25_are_pending_however_they_arrive(send):
    first = send(*(lesson(f"Queue {n} is drained", score=n / 100) for n in range(25)))
    earlier = [row["proposal"]["id"] for row in first]
    [row] = send(lesson(RULE), earlier=earlier)
    assert (row["proposal"]["status"], row["proposal"]["learned_from"]) == (
        "pending",
        "conversations",
    )
    assert [p.summary for p in Proposal.objects.filter(status="backlog")] == ["Queue 0 is drained"]


def test_each_message_counts_once(send, member, repository):
    make_proposal(member, repository, RULE)
    at_the_time = Said("chat 1", ago(minutes=2), typed="dont retry charges")
    lessons = (
        lesson(RULE, at_the_time),
        lesson("Do not retry failed charges", Said("2", ago(days=3))),
    )
    for _ in range(2):
        assert [row["created"] for row in send(*lessons)] == [False, False]
        assert Proposal.objects.get().said == "said 2 times by 1 person"
    assert own_sentences(member, repository) == ["dont retry charges"]


def test_only_what_was_said_after_approval_counts_against_delivery(send, owner, repository):
    context = make_context(owner, repository, RULE)
    [row] = send(lesson(RULE, Said("before", ago(days=1)), Said("after", timezone.now())))
    assert (row["context"]["id"], said_again(context)) == (context.pk, 1)


def test_rejection_and_erasure_stick(send, owner):
    lessons = lesson(RULE), lesson("Prices are whole cents")
    rejected, erased = (row["proposal"]["id"] for row in send(*lessons))
    reject_proposal(owner, rejected)
    erase_proposal(owner, erased)
    assert [row["created"] for row in send(*lessons)] == [False, False]
    assert not Proposal.objects.open().exists()


@pytest.mark.parametrize(
    "wrong",
    [
        {"score": 2},
        {"source": "rumour"},
        {"said": [{"occasion": "a", "at": "yesterday"}]},
        {"said": ["x"]},
        {"fingerprints": [3]},
        {"excerpt": {"path": "a"}},
        {"summary": ""},
    ],
)
def test_one_wrong_lesson_is_named_and_none_is_stored(api, member, repository, wrong):
    body = {"lessons": [lesson(RULE), lesson("Use pnpm") | wrong]}
    reply = api(member).post(f"repos/{repository.pk}/lessons", body)
    assert reply.json()["lessons"][0].startswith(f"number 2: {next(iter(wrong))}")
    assert not Proposal.objects.exists()
