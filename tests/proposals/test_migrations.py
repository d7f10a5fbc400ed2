"""Rows as the first release left them, carried through this app's data migrations."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from contexts.models import Context
from contexts.values import fingerprint
from ingestion.models.history import StoredCommit
from proposals.models import Proposal
from tests.memory_site.test_erasure import everything_stored

FIRST = [(app, "0001_initial") for app in ("contexts", "proposals", "ingestion")]


def migrate(targets=None):
    executor = MigrationExecutor(connection)
    executor.migrate(targets or executor.loader.graph.leaf_nodes())
    return executor.loader.project_state(targets).apps


@pytest.fixture
def old(transactional_db):
    """Creates a row of the first release's schema."""
    apps = migrate(FIRST)
    yield lambda model, **fields: apps.get_model(model).objects.create(**fields)
    migrate()


def test_notes_authors_and_restricted_rules_are_carried_over(old):
    here = {"organization": old("contexts.Organization", name="Acme")}
    shop, vault = (
        old("contexts.Repository", **here, name=n, web_url=f"https://a.test/{n}", restricted=r)
        for n, r in (("shop", False), ("vault", True))
    )
    cited = [{"source": "rule", "url": f"{each.web_url}/blob/x"} for each in (vault, shop)]
    rule = {**here, "kind": "convention", "summary": "Sign off", "evidence": cited}
    context = old("contexts.Context", **rule)
    shared = old("proposals.Proposal", **rule, origin="scan", context=context, excerpt={"a": 1})
    old("proposals.Fingerprint", **here, repository=vault, digest="d", proposal=shared)
    note = "a.py changed\nb.py changed\nIt is wrong"
    recheck = old("proposals.Proposal", **rule, action="recheck", target=context, note=note)
    old("ingestion.RecheckReasons", proposal=recheck, code="a.py changed\nb.py changed")
    stated = old("proposals.Proposal", **here, kind="plan", summary="Move", origin="agent")

    migrate()
    proposals = Proposal.objects.in_bulk()
    assert proposals[recheck.pk].note == note
    assert [reason.cause for reason in proposals[recheck.pk].reasons.all()] == ["code", "flag"]
    assert proposals[stated.pk].mentions.count() == 1
    assert proposals[shared.pk].excerpt is None
    for row in (Context.objects.get(), proposals[shared.pk], proposals[recheck.pk]):
        assert [evidence.url for evidence in row.content.evidence] == ["https://a.test/shop/blob/x"]


def test_secrets_that_the_first_release_missed_are_redacted(old, settings):
    here = {"organization": old("contexts.Organization", name="Acme")}
    secret, commit = "Tr0ub4dor-x91", "9fceb02d0ae598e95dc970b74767f19372d61af8"
    said = f"Create the role WITH PASSWORD '{secret}'"
    cited = [{"source": "commit", "commit": commit, "quote": said}]
    rule = {"kind": "convention", "summary": said, "why": said, "evidence": cited}
    context = old("contexts.Context", **here, **rule)
    old("contexts.Revision", context=context, number=1, snapshot=rule, note=said)
    shown = {"excerpt": {"text": said}, "diff": said, "undo": {"before": {"content": rule}}}
    old("proposals.Proposal", **here, **rule, **shown, target=context, note=said)
    history = old("ingestion.History", **here)
    facts = {"position": 1, "hash": commit, "date": "2026-01-01", "worth": 1, "is_revert": False}
    old("ingestion.StoredCommit", history=history, **facts, subject="Add a role", body=said)
    (index := settings.DATA_DIR / "history" / f"{history.pk}-1").mkdir(parents=True)

    migrate()
    assert secret not in everything_stored() and not index.exists()
    context, clean = Context.objects.get(), said.replace(secret, "[REDACTED]")
    assert (context.summary, context.summary_digest) == (clean, fingerprint(clean))
    assert context.evidence == [cited[0] | {"quote": clean}]
    assert StoredCommit.objects.values_list("subject", "body").get() == ("Add a role", clean)
