from datetime import timedelta

import pytest
from django.utils import timezone

from contexts.models import Usage
from contexts.retrieval import save_counts
from contexts.services import retire_context
from ingestion.repositories.locate import Located
from mcp_bridge.hooks import delivery
from mcp_bridge.hooks.ledger import Ledger
from mcp_bridge.hooks.payloads import COMPACTED, FILES, PROMPT, RESTART, START, Event
from mcp_bridge.models import Conversation
from tests.factories import make_context, make_proposal

CHARGE = "A charge is never retried without its idempotency key"
CENTS = "Money is a whole number of cents"


@pytest.fixture
def tell(owner, repository):
    make_context(owner, repository, CHARGE, "pay/")
    make_context(owner, repository, CENTS)

    def deliver(kind, *paths, actor=owner, conversation="c", late=False, **more):
        event = Event(kind, "claude-code", conversation, paths, **more)
        options = {"by_meaning": False, "is_dropped": lambda: late}
        return delivery.deliver(actor, Located(repository), event, lambda *_: 0, **options).text

    return deliver


def test_an_item_is_told_once_a_conversation(tell, member):
    replies = [tell(FILES, f"pay/{n % 2}.py") for n in range(10)]
    assert CHARGE in replies[0]
    assert CENTS not in replies[0]
    assert replies[1:] == [""] * 9
    assert CHARGE in tell(FILES, "pay/a.py", conversation="other")
    assert CHARGE in tell(FILES, "pay/a.py", actor=member)


def test_an_approval_arrives_in_a_running_conversation(tell, owner, repository):
    tell(FILES, "pay/a.py")
    make_context(owner, repository, "Refunds go through the ledger", "pay/a.py")
    reply = tell(FILES, "pay/a.py")
    assert "Refunds" in reply
    assert CHARGE not in reply


def test_only_active_approved_text_is_told(tell, owner, member, repository):
    make_proposal(member, repository, "Unreviewed", "mail/")
    retire_context(owner, make_context(owner, repository, "Retired", "mail/").pk)
    assert tell(FILES, "mail/send.py") == ""


def test_standards_come_with_the_briefing_and_not_with_every_file(tell, owner):
    make_context(owner, None, "Logs never hold personal data")
    assert tell(FILES, "README.md") == ""
    briefing = tell(START)
    assert CENTS in briefing
    assert "Logs never" in briefing
    assert CHARGE not in briefing
    assert tell(START) == ""


def test_everything_is_told_again_after_compaction(tell):
    tell(START), tell(FILES, "pay/a.py")
    assert CENTS in tell(RESTART)
    assert CHARGE in tell(FILES, "pay/a.py")

    # A client that reports only the compaction gets its briefing with whatever comes next.
    assert tell(COMPACTED) == ""
    reply = tell(FILES, "pay/a.py")
    assert CENTS in reply
    assert CHARGE in reply
    assert tell(FILES, "pay/a.py") == ""


def test_a_prompt_gets_only_strong_matches(tell):
    assert tell(PROMPT, prompt="Is the key to the office under the mat?") == ""
    assert CHARGE in tell(PROMPT, prompt="Retry the charge with an idempotency key")


def test_a_crowded_file_gets_one_bounded_reply(tell, owner, repository):
    for n in range(60):
        make_context(owner, repository, f"Rule {n} " + "matters " * 20, "big.py", why="x " * 4000)
    reply = tell(FILES, "big.py")
    assert len(reply) <= delivery.FILES_BUDGET
    assert "more left out: call get_context" in reply
    assert tell(FILES, "big.py") == ""


def test_reviewers_hear_of_waiting_reviews_once_a_day(tell, member, repository):
    make_proposal(member, repository, "Something new")
    assert "waiting" not in tell(START, actor=member)
    assert "1 proposal is waiting" in tell(START)
    assert "waiting" not in tell(START, conversation="later")


def test_a_reply_that_comes_too_late_does_not_count_as_told(tell):
    assert tell(FILES, "pay/a.py", late=True) == ""
    assert CHARGE in tell(FILES, "pay/a.py")


def test_a_reply_that_never_arrived_is_given_again_and_no_other(tell, owner, repository):
    make_context(owner, repository, "Refunds go through the ledger", "pay/b.py")
    assert CHARGE in tell(FILES, "pay/a.py", id="1")
    lost = tell(FILES, "pay/b.py", id="2")
    assert CENTS in tell(START, id="3")
    assert tell(FILES, "pay/b.py", id="2") == lost
    assert "Refunds" in lost
    assert CHARGE not in lost
    assert tell(FILES, "pay/b.py", id="4") == tell(START, id="5") == ""


def test_of_two_hooks_at_once_only_one_records(owner):
    for entry in (1, 2):
        first, second = Ledger(owner, "c"), Ledger(owner, "c")
        assert first.record([entry])
        assert not second.record([9])
    assert Ledger(owner, "c").told == [2]


def test_what_is_told_counts_as_served(tell):
    tell(FILES, "pay/a.py")
    save_counts()
    assert Usage.objects.filter(context__summary=CHARGE).exists()


def test_old_conversations_are_forgotten(tell):
    tell(FILES, "pay/a.py", conversation="old")
    Conversation.objects.update(updated_at=timezone.now() - timedelta(days=30))
    tell(START)
    assert Conversation.objects.count() == 1
