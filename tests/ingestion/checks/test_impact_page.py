from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from contexts.models import Repository
from ingestion.checks.statistics import WeeklyFigures
from ingestion.models import CheckCount
from proposals.models import Mention, Proposal, State
from tests.factories import make_context, make_proposal

WEEK = timedelta(weeks=1)


def report(client, repository, **counts):
    url = reverse("api:repo-check-counts", args=[repository.pk])
    return client.post(url, counts, content_type="application/json")


def test_it_counts_by_week_and_lists_useful_and_noisy_rules(owner, repository, signed_in):
    now, browser = timezone.now(), signed_in(owner)
    useful, noisy = (make_context(owner, repository, s) for s in ("Useful <b>", "Noisy"))
    for _ in range(2):
        counts = {"caught": {useful.pk: 3, 999_999: 1}, "mended": {useful.pk: 2}}
        assert report(browser, repository, **counts).status_code == 204
    for weeks, outcome in ((1, "merged"), (0, "excused"), (13, "merged")):
        fields = {"outcome": outcome, "occasion": weeks, "created_at": now - weeks * WEEK}
        CheckCount.objects.create(repository=repository, context=noisy, count=1, **fields)
    Mention.objects.create(organization=owner.organization, repository=repository, context=useful)
    learned, waiting = (make_proposal(owner, repository, s) for s in ("Cents only", "Pin all"))
    Proposal.objects.filter(pk=learned.pk).update(
        status=State.APPROVED, reviewed_at=now, learned_from="fixes"
    )
    Proposal.objects.filter(pk=waiting.pk).update(created_at=now - timedelta(days=20))

    figures = WeeklyFigures(owner, repository)
    last_two = {name: weeks[-2:] for name, weeks in figures.violations().items()}
    assert last_two == {"mended": [0, 4], "excused": [0, 1], "merged": [1, 0]}
    assert (sum(figures.violations()["merged"]), figures.said_again()[-1]) == (1, 1)
    assert figures.learned() == {"fixes": [0] * 11 + [1]}
    assert (figures.queue_age()[0], figures.queue_age()[-1]) == (0, 20)
    assert figures.most_catching() == [(useful, 6, 4, 0, 0)]
    assert figures.noisy() == [(noisy, 0, 0, 1, 1)]
    shown = browser.get(reverse("admin:impact"), {"repo": repository.pk}).text
    assert "Useful &lt;b&gt;" in shown and f'/{noisy.pk}/change/">Edit or retire' in shown

    other = Repository.objects.create(organization=owner.organization, name="acme/blog")
    assert report(browser, other, caught={useful.pk: 1}).status_code == 204
    assert WeeklyFigures(owner, other).most_catching() == []
    assert "None yet" in browser.get(reverse("admin:impact"), {"repo": other.pk}).text
    assert browser.get(reverse("admin:impact"), {"repo": "x"}).status_code == 404


@pytest.mark.parametrize("counts", [[1], {"x": 1}, {"1": -1}, {"1": 10**9}, {"9" * 30: 1}, None])
def test_bad_counts_are_refused(owner, repository, signed_in, counts):
    refusal = report(signed_in(owner), repository, caught=counts)
    assert refusal.status_code == 400 and "context ids" in refusal.json()["caught"][0]
