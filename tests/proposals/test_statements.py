import pytest
from hypothesis import given
from hypothesis import strategies as st

from proposals.statements import disagree, gist, say_the_same


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Run migrations before the deploy", "Run migrations after the deploy", True),
        ("Retry failed charges", "Stop retrying failed charges", True),
        ("Time out after 30 seconds", "Time out after 60 seconds", True),
        ("Enable the query cache", "Disable the query cache", True),
        ("Use pnpm, not npm", "Use npm, not pnpm", True),
        ("Migrate before deploying", "Deploy before migrating", True),
        ("Don’t retry a charge", "Charges are never retried", False),
        ("Lock rows in id order", "Lock rows in id order to avoid deadlocks", False),
        ("Before a deploy, run migrations", "Run migrations before a deploy", False),
    ],
)
def test_disagreement(one, other, expected):
    assert disagree(gist(one), gist(other)) == disagree(gist(other), gist(one)) == expected


@given(st.lists(st.sampled_from(["not", "before", "after", "3", "a", "deploy", "不", "<"])))
def test_a_statement_agrees_with_itself(words):
    assert not disagree(gist(" ".join(words)), gist(" ".join(words)))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Prefer httpx to requests", "prefer requests to httpx.", False),
        ("The API calls the mail worker", "The mail worker calls the API", False),
        ("Convert dates from UTC to local time", "Convert dates from local time to UTC", False),
        ("Run lint and tests first", "Run tests and lint first", True),
        ("Before a deploy, run migrations", "Run migrations before a deploy", True),
    ],
)
def test_a_rule_the_other_way_round_is_another_rule(one, other, expected):
    assert say_the_same(one, other, lambda *_: 1) == expected
