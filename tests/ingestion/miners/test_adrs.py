from dataclasses import replace

import pytest

from contexts.models import Context
from ingestion.git import Snapshot
from ingestion.miners.code import Code
from ingestion.miners.written.adrs import mine_adrs
from ingestion.miners.written.records import is_adr, read_records
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from proposals.models import Action, Proposal
from proposals.review import approve_proposal
from tests.gitrepo import GitRepo


def nygard(title, decision, status="Accepted"):
    return (
        f"# {title}\n\nDate: 2024-01-05\n\n## Status\n\n{status}\n\n"
        "## Context\n\nJobs get lost.\n\n"
        f"## Decision\n\n{decision}\n\n## Consequences\n\nOne more service.\n"
    )


REDIS = nygard("2. Queue", "We will use Redis for the queue.")
KAFKA = nygard("7. Queue", "We will use Kafka for the queue.", "Accepted\n\nSupersedes ADR 2")
MADR = """\
---
status: "accepted"
---
# Allow plugins

## Context and Problem Statement

Jobs get lost.

## Decision Outcome

Chosen option: "No plugins", because they break on every release.

### Consequences

* Good, because less code.
"""
RST = """\
.. _queue:

========
2. Queue
========

Status
------

**Accepted**

Context
-------

Jobs get lost.

.. code-block:: yaml

    Status: rejected

Decision
--------

We will use `Redis <https://redis.io>`_ for the
queue.
"""
ASCIIDOC = """\
= ADR002: Queue
:status: accepted

[source]
----
status: rejected
----

== Context

Jobs get lost.

== Decision

We will use https://redis.io[Redis] for the queue.
"""
PLAIN = (
    "# Queue\n\nStatus: done\nContext: Jobs get lost.\nDecision: We will use Redis for the queue.\n"
)


@pytest.fixture
def mine(tmp_path):
    def mine(files):
        repo = GitRepo(tmp_path / "shop")
        repo.commit(files)
        with Snapshot.open(repo.path) as snapshot:
            return list(mine_adrs(Code(snapshot)))

    return mine


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("0002-queue.md", REDIS),
        (
            "0002-queue.md",
            "\ufeff\n\n" + REDIS.replace("Decision", "DECISION").replace("\n", "\r\n"),
        ),
        ("0002-queue/README.md", REDIS),
        ("0002-queue.rst", RST),
        ("ADR002-queue.adoc", ASCIIDOC),
        ("queue.md", PLAIN),
    ],
)
def test_every_form_gives_the_decision_with_its_context(mine, name, text):
    [found] = mine({f"docs/adr/{name}": text, "docs/adr/README.md": REDIS})
    content, [evidence] = found.content, found.content.evidence
    assert (content.summary, content.why) == ("We will use Redis for the queue.", "Jobs get lost.")
    assert (found.group, found.obsolete, content.kind) == ("docs/adr", "", "decision")
    assert evidence.source == "adr" and "Redis" in text.split("\n")[evidence.start - 1]


def test_a_title_that_names_the_losing_option_is_not_the_summary(mine):
    [found] = mine({"docs/decisions/0001-plugins.md": MADR})
    assert found.content.summary == "Allow plugins: chose “No plugins”"
    assert "break on every release" in found.content.why and "less code" not in found.content.why


@pytest.mark.parametrize(
    ("status", "standing"),
    [
        ("✅ **Approved** on 5 May", "accepted"),
        ("Accepted. Supersedes [the rejected one](0001-rejected.md)", "accepted"),
        ("Accepted, in place of a design that was\nrejected last year", "accepted"),
        ("Accepted\n\nPartially superseded by ADR 9", "accepted"),
        ("Accepted\n\nSuperseded by: none", "accepted"),
        ("Accepted\n\nSuperceded by [9](0009-x.md)", "superseded"),
        ("Accepted (superseded by ADR-9)", "superseded"),
        ("~~Accepted~~ Deprecated", "deprecated"),
        ("Proposed → Accepted", "accepted"),
        ("- 2023-01-01 Proposed\n- 2023-02-01 Accepted", "accepted"),
        ("Not accepted", "unknown"),
        ("Accepted, later reverted", "unknown"),
        ("Accepted. Withdrawn on 2024-01-01", "unknown"),
        ("Accepted (obsolete)", "unknown"),
        ("Nicht angenommen", "unknown"),
        ("未承認", "unknown"),
        ("承認されていない", "unknown"),
        ("🟥 **DISCARDED**", "unknown"),
        ("Approved pending legal review", "unknown"),
        ("Accepted\n\nDiscarded 2024-05-01", "unknown"),
        ("![status](https://img.shields.io/badge/status-rejected-red)", "rejected"),
        ("Proposed | Accepted | Deprecated", "unknown"),
        ("```\nstatus: rejected\n```", None),
        ("Abgelehnt", "rejected"),
        ("承認済み", "accepted"),
    ],
)
def test_status_sections(status, standing):
    assert read_records("adr/1-a.md", nygard("A", "We will.", status))[0].standing == standing


@pytest.mark.parametrize(
    "header",
    [
        "* Status: superseded by ADR-0009",
        "**Date:** today\n**Status**: Superseded",
        "| Date | Status |\n|-|-|\n| today | Superseded |",
        "| Field | Value |\n|-|-|\n| Status | Superseded |",
        "> **This ADR has been superseded by [9](0009-x.md).**",
        "* Status: accepted\n* Superseded by: [9](0009-x.md)",
    ],
)
def test_status_headers(header):
    text = f"# A\n\n{header}\n\n## Decision\n\nWe will.\n"
    assert read_records("adr/1-a.md", text)[0].standing == "superseded"


@pytest.mark.parametrize(
    ("status", "superseded"),
    [
        ("Accepted\n\nSupersedes ADR 2", True),
        ("Accepted\n\n**Supercedes:** [2. Queue](./0002-queue.md)", True),
        ("Accepted; supersedes ADR-0001 (logs) and ADR-0002", True),
        ("Proposed\n\nSupersedes ADR 2", False),
        ("Accepted\n\nPartially supersedes ADR 2", False),
        ("Accepted\n\nSupersedes ADR 2's retry limit", False),
        ("Accepted\n\nSupersedes ADR-0085 decision #2", False),
        ("Accepted\n\nThis supersedes 2 older scripts.", False),
        ("Accepted\n\n```\nSupersedes ADR 2\n```", False),
    ],
)
def test_supersession_stays_within_one_log(mine, status, superseded):
    elsewhere = REDIS.replace("Redis", "SQS")
    found = mine(
        {
            "docs/adr/0002-queue.md": REDIS,
            "docs/adr/0007-queue.md": nygard("7. Queue", "We will use Kafka.", status),
            "web/docs/adr/0002-queue.md": elsewhere,
        }
    )
    obsolete = [c.content.evidence[0].path for c in found if c.obsolete]
    assert obsolete == ["docs/adr/0002-queue.md"] * superseded


def test_only_records_in_force_are_proposed(mine):
    statuses = ("Proposed", "On hold", "Rejected", "Deprecated")
    files = {f"adr/{n}-a.md": nygard(s, "We will use it.", s) for n, s in enumerate(statuses)}
    files["adr/8-b.md"] = nygard("Mesh", "We have decided not to adopt a mesh.", "Rejected")
    files["adr/0000-template.md"] = REDIS
    in_force = [c.content.summary for c in mine(files) if not c.obsolete]
    assert in_force == ["We have decided not to adopt a mesh."]


def test_an_accepted_record_in_a_template_of_its_own_is_not_lost(mine):
    own = "# Licence\n\nStatus: Approved\n\n## Idea\n\nEvery package has the same licence.\n"
    undecided = nygard("Queue", "").replace("Jobs get lost.", "Jobs get lost now and then.")
    [found] = mine({"adr/X-ADR-3.md": own, "adr/X-ADR-0-template.md": own, "adr/4.md": undecided})
    assert found.content.summary == "Every package has the same licence."


def test_a_record_that_restates_its_predecessor_stays_in_force(mine):
    [found] = mine({"adr/0002-a.md": REDIS, "adr/0007-a.md": KAFKA.replace("Kafka", "Redis")})
    assert (found.content.evidence[0].path, found.obsolete) == ("adr/0007-a.md", "")


def test_dated_names_with_unnumbered_titles_are_two_records(mine):
    found = mine(
        {
            "docs/adr/20240105-queue.md": nygard("Queue", "We will use Redis."),
            "docs/adr/20240311-cache.md": nygard("Cache", "We will use Redis."),
        }
    )
    assert [c.content.summary.split(":")[0] for c in found] == ["Queue", "Cache"]
    assert len({digest for c in found for digest in c.fingerprints}) == 4


def test_scope_is_the_code_that_is_named_or_the_package_that_keeps_the_log(mine):
    named = nygard("Money", "Amounts in `pay/money.py` are integers.")
    found = mine({"adr/1-a.md": named, "pay/money.py": "", "web/docs/adr/1-a.md": REDIS})
    assert [c.content.scope_paths for c in found] == [("pay/money.py",), ("web/",)]


def test_the_scan_names_records_whose_status_it_cannot_read(owner, tmp_path):
    checkout = GitRepo(tmp_path / "shop")
    checkout.commit({"adr/1-a.md": nygard("A", "We will use Bazel.", "Not approved")})
    shop = connect_repository(replace(owner, is_operator=True), str(checkout)).repository
    [notice] = scan_now(shop).notices
    assert "adr/1-a.md" in notice and not Proposal.objects.exists()


@pytest.mark.parametrize("status", ["## Stan\n\nOdrzucony", "Tila: hylätty"])
def test_a_status_in_a_language_whose_words_are_not_known_is_still_a_status(mine, status):
    assert mine({"adr/1-a.md": f"# 1. A\n\n{status}\n\n## Decision\n\nWe will use Bazel.\n"}) == []


@pytest.mark.parametrize("path", ["DECISIONS.md", "docs/adr/log.md"])
def test_a_log_in_one_file_gives_each_record_in_force(mine, path):
    entries = [REDIS, KAFKA, nygard("8. API", "We will use SOAP.", "Rejected")]
    found = mine({path: "# Log\n\n" + "".join(entries).replace("# ", "## ")})
    assert [(c.content.summary, bool(c.obsolete)) for c in found] == [
        ("We will use Redis for the queue.", True),
        ("We will use Kafka for the queue.", False),
        ("API: We will use SOAP.", True),
    ]


def test_only_accepted_rfcs_are_proposed(mine):
    rfc = "---\nstatus: {}\n---\n# Summary\n\nWe store {} as cents.\n\n# Motivation\n\nRounding.\n"
    statuses = {"prices": "accepted", "fees": "rejected", "taxes": ""}
    found = mine({f"rfcs/0001-{name}.md": rfc.format(s, name) for name, s in statuses.items()})
    assert [c.content.summary for c in found if not c.obsolete] == ["We store prices as cents."]


def test_other_documents_are_left_to_other_miners():
    assert not any(map(is_adr, ["docs/quadrant/1-a.md", "adr/build.py", "docs/adr/index.md"]))


@pytest.mark.parametrize(
    "change",
    [
        {"docs/adr/0007-queue.md": KAFKA},
        {"docs/adr/0002-queue.md": REDIS.replace("Accepted", "Deprecated").replace("will", "did")},
    ],
)
def test_retiring_an_approved_record_is_proposed_once(owner, tmp_path, change):
    checkout = GitRepo(tmp_path / "shop")
    checkout.commit({"docs/adr/0002-queue.md": REDIS})
    shop = connect_repository(replace(owner, is_operator=True), str(checkout)).repository
    scan_now(shop)
    context = approve_proposal(owner, Proposal.objects.get().pk)
    checkout.commit(change)
    scan_now(shop)
    scan_now(shop, full=True)
    assert Proposal.objects.get(action=Action.RETIRE).target == context
    added = Proposal.objects.open().filter(action=Action.ADD)
    assert [p.summary for p in added] == ["We will use Kafka for the queue."] * (
        KAFKA in change.values()
    )
    assert Context.objects.get().status == "active"


@pytest.mark.parametrize(
    "log",
    [
        "| Date | Decision | Status |\n|-|-|-|\n| 2024-01-01 | {} | Accepted |\n"
        "| 2024-02-01 | {} | Rejected |\n| 2024-03-01 | [Use Kafka](adr/3.md) | Accepted |\n",
        "- 2024-01-01: {}\n- 2024-02-01: {} (rejected)\n",
        "## 2024-01-01 Queue\n{}\n\n## 2024-02-01 Orders [rejected]\n{}\n",
    ],
)
def test_a_log_may_have_a_row_an_item_or_a_dated_heading_for_each_decision(tmp_path, log):
    kept, refused = "The queue is kept in Redis.", "Orders are kept in Mongo for now."
    repo = GitRepo(tmp_path / "log")
    repo.commit({"DECISIONS.md": "# Decisions\n\n" + log.format(kept, refused)})
    with Snapshot.open(repo.path) as snapshot:
        first, second = mine_adrs(Code(snapshot))
    assert kept in first.content.summary and not first.obsolete
    assert "rejected" in second.obsolete
