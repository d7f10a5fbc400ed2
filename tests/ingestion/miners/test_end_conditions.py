import pytest

from contexts.end_conditions import parse_end_condition
from ingestion.miners.end_conditions import end_condition_in


@pytest.mark.parametrize(
    ("prose", "condition"),
    [
        ("Remove once we drop Python 3.8", "minimum python > 3.8"),
        ("TODO: remove when support for\nPython 3.9 is dropped.", "minimum python > 3.9"),
        ("Can go away when we drop py38 and 3.9", "minimum python > 3.9"),
        ("Remove after dropping support for Python < 3.11.", "minimum python >= 3.11"),
        ("Simplify once the minimum Go version is 1.21", "minimum go >= 1.21"),
        ("TODO: use let-else when MSRV is bumped to 1.65", "minimum rust >= 1.65"),
        ("Delete when Node.js 18 is EOL", "minimum node > 18"),
        ("Remove when we no longer support Django 3.2", "minimum django > 3.2"),
        ("Works around a bug in urllib3 until upstream 2.4", "upstream >= 2.4"),
        ("Pinned until `urllib3` 2.4 is released.", "urllib3 >= 2.4"),
        ("Remove after upgrading to react 19", "react >= 19"),
        ("Remove this once we require werkzeug>=3.1", "minimum werkzeug >= 3.1"),
        ("Remove when tokio >= 1.40", "tokio >= 1.40"),
        ("Temporary until 2027-03-01.", "2027-03-01"),
        ("Remove after March 1, 2027", "2027-03-01"),
        ("TODO: delete by June 2027", "2027-06-01"),
        ("Remove once https://github.com/a/b/issues/12 is fixed", "a/b#12 closed"),
        ("Workaround for a/b#12. Remove when that is resolved upstream.", "a/b#12 closed"),
        ("Skipped until #34", "#34 closed"),
    ],
)
def test_conditions_are_read(prose, condition):
    assert end_condition_in(prose) == condition
    assert parse_end_condition(condition) == condition


@pytest.mark.parametrize(
    "prose",
    [
        "Retry until attempt 3",
        "Wait until the lock is free, at most 2.5 seconds",
        "This was removed in Python 3.12",
        "Drop the header when Python < 3.9",
        "Never remove this, even after we drop Python 3.8",
        "Fixed in #12",
        "Remove once fixed. See #1 and #2.",
        "The certificate is valid until 2027-03-01",
        "Remove the item after 2 retries",
    ],
)
def test_other_prose_has_none(prose):
    assert end_condition_in(prose) == ""
