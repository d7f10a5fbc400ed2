import pytest
from hypothesis import given
from hypothesis import strategies as st

from proposals.statements import disagree, gist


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
