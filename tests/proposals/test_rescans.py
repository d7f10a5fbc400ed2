"""After any change, a rescan leaves the queue as a first scan of the result would."""

from dataclasses import replace

import pytest

from contexts.values import fingerprint
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from proposals.models import Fingerprint, Proposal
from proposals.review import approve_proposal
from tests.gitrepo import GitRepo
from tests.ingestion.scanning.knowledge import EXPORT, PAYMENTS, POOL, POOL_MESSAGE

RULE = "- Never commit generated files to the repository.\n"
COPY = PAYMENTS.replace("def charge", "def refund")
MYSQL = "# 1. Use MySQL\n\nStatus: accepted\n\n## Decision\n\nWe will keep orders in MySQL.\n"
POSTGRES = (
    "# 2. Use PostgreSQL\n\n## Status\n\nAccepted. Supersedes ADR 1\n\n"
    "## Decision\n\nWe will move orders to PostgreSQL.\n"
)
IMPORTING = {"CLAUDE.md": "@docs/style.md\n", "docs/style.md": RULE}
GUIDE = (
    "# Design\n\nWe deliberately never cache the result of `load_prices()`, because the supplier "
    "changes prices without notice and a stale one loses money.\n"
)
HISTORIES = {
    "doc moved down": [
        {"prices.py": "def load_prices():\n    return []\n", "docs/design.md": GUIDE},
        {"docs/design.md": "\n\n" + GUIDE},
    ],
    "copied": [{"pay.py": PAYMENTS}, {"refund.py": COPY}],
    "one copy deleted": [{"pay.py": PAYMENTS, "refund.py": COPY}, {"pay.py": None}],
    "one copy's function renamed": [
        {"pay.py": PAYMENTS, "refund.py": COPY},
        {"pay.py": PAYMENTS.replace("def charge", "def bill")},
    ],
    "gone, then back elsewhere": [{"pay.py": PAYMENTS}, {"pay.py": EXPORT}, {"refund.py": COPY}],
    "reworded": [{"export.py": EXPORT}, {"export.py": EXPORT.replace("500", "900")}],
    "one rule file deleted": [{"AGENTS.md": RULE, "web/AGENTS.md": RULE}, {"AGENTS.md": None}],
    "import dropped": [IMPORTING, {"CLAUDE.md": "# Shop\n"}],
    "importing file deleted": [IMPORTING, {"CLAUDE.md": None}],
    "successor deleted": [
        {"docs/adr/0001-mysql.md": MYSQL},
        {"docs/adr/0002-postgres.md": POSTGRES},
        {"docs/adr/0002-postgres.md": None},
    ],
}


def queue_after_scan(repository, full=False):
    assert scan_now(repository, full=full).errors == []
    return sorted(
        (p.kind, sorted(p.scope_paths), sorted(p.scope_symbols), p.group, sorted(cited))
        for p in Proposal.objects.open().filter(repository=repository)
        for cited in [[(e["path"], e["start"], e["quote"]) for e in p.evidence]]
    )


@pytest.mark.parametrize("history", HISTORIES)
def test_every_route_to_a_commit_ends_alike(owner, stranger, tmp_path, history):
    def connect(actor):
        return connect_repository(replace(actor, is_operator=True), str(shop)).repository

    shop = GitRepo(tmp_path / "shop")
    shop.commit({"README.md": "# Shop\n", "web/app.js": "start()\n"})
    repository, queues = connect(owner), []
    for files in HISTORIES[history]:
        shop.commit(files)
        queues.append(queue_after_scan(repository))
    assert queues[-1] != queues[-2]
    assert queues[-1] == queue_after_scan(connect(stranger))
    assert queues[-1] == queue_after_scan(repository, full=True)


def connected(actor, path, files):
    checkout = GitRepo(path)
    checkout.commit(files)
    repository = connect_repository(replace(actor, is_operator=True), str(checkout)).repository
    scan_now(repository)
    return checkout, repository


@pytest.mark.parametrize(
    ("today", "stays"), [("def pool():\n    return NoPool()\n", 0), (POOL * 2, 1)]
)
def test_a_commits_proposal_leaves_with_its_code(owner, tmp_path, today, stays):
    shop, repository = connected(owner, tmp_path / "shop", {"a.py": "x = 1\n"})
    shop.commit({"pool.py": POOL.replace("def pool", "# Start\ndef pool")}, POOL_MESSAGE)
    assert len(queue_after_scan(repository)) == 1
    shop.commit({"pool.py": today.replace("pool():\n    return No", "connect():\n    return No")})
    assert len(queue_after_scan(repository)) == stays


GLOBBED = "---\nglobs: {}/**\n---\n" + RULE


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (
            {".cursor/rules/a.mdc": GLOBBED.format("api")},
            {".cursor/rules/a.mdc": GLOBBED.format("web")},
            "web/**",
        ),
        ({"api/AGENTS.md": RULE}, {"web/AGENTS.md": RULE}, "api/, web/"),
        ({"AGENTS.md": RULE}, {"web/AGENTS.md": RULE}, "stated in AGENTS.md, web/AGENTS.md"),
        ({"AGENTS.md": f"## Do\n{RULE}"}, {"AGENTS.md": f"## No longer\n{RULE}"}, "“No longer”"),
    ],
)
def test_a_rule_is_rechecked_while_its_scope_or_heading_differs(
    owner, tmp_path, before, after, reason
):
    shop, repository = connected(
        owner, tmp_path / "shop", before | {"api/a.py": "", "web/a.py": ""}
    )
    approve_proposal(owner, Proposal.objects.get().pk)
    shop.commit(after)
    scan_now(repository)
    [recheck] = Proposal.objects.open()
    assert recheck.action == "recheck" and reason in recheck.note
    shop.commit(dict.fromkeys(after) | before)
    assert queue_after_scan(repository) == []


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("## Don't\n- Use floats for money\n", "not Use floats for money"),
        (
            "We have:\n- one big database\n- two small queues\n",
            "We have: - one big database - two small queues",
        ),
    ],
)
def test_a_stored_decision_on_a_list_or_a_negated_rule_holds(owner, tmp_path, text, stored):
    shop, repository = connected(owner, tmp_path / "shop", {"a.py": ""})
    Fingerprint.objects.create(
        organization=owner.organization, repository=repository, digest=fingerprint(stored)
    )
    shop.commit({"AGENTS.md": text})
    assert queue_after_scan(repository) == []


def test_an_organizations_rule_leaves_with_its_last_source(owner, tmp_path):
    both = [connected(owner, tmp_path / name, {"AGENTS.md": RULE, name: name}) for name in "ab"]
    for (checkout, repository), left in zip(both, (1, 0), strict=True):
        checkout.commit({"AGENTS.md": None})
        scan_now(repository)
        assert Proposal.objects.open().filter(repository=None).count() == left


def test_a_rule_file_that_is_not_text_is_named(owner, tmp_path):
    shop, repository = connected(owner, tmp_path / "shop", {"a.py": ""})
    shop.commit({"AGENTS.md": RULE.encode("utf-16-le")})
    [notice] = scan_now(repository).notices
    assert "AGENTS.md" in notice
