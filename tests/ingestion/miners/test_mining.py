import json
import unicodedata
from datetime import UTC, datetime

import pytest

from ingestion.git import Snapshot
from ingestion.miners.ageing import age_traits
from ingestion.miners.code import Code
from ingestion.miners.collect import file_passages
from ingestion.miners.pipeline import mine
from ingestion.miners.ranking.model import model
from proposals.spread import QUEUE_FLOOR
from tests.gitrepo import GitRepo

RULE = "Never retry a declined card, because the acquirer bans merchants that do."


def function(comment, name="charge", body="send(order, attempts=1)"):
    return f"def {name}(order):\n    # {comment}\n    return {body}\n"


@pytest.fixture
def repo(tmp_path):
    return GitRepo(tmp_path / "shop")


def mined(repo, paths=None, since=None):
    with Snapshot.open(repo.path) as snapshot:
        return mine(snapshot, snapshot.history(since=since), paths)


def sources(candidate):
    return [evidence.source for evidence in candidate.content.evidence]


def test_a_comment_becomes_a_scoped_statement_with_its_reason(repo):
    code = f"class Till:\n    def charge(self):\n        # {RULE}\n        return 1\n"
    head = repo.commit({"pay/till.py": code}, "Start")
    [found] = mined(repo)
    content, [evidence] = found.content, found.content.evidence
    assert content.kind == "constraint"
    assert content.summary == f"`Till.charge`: {RULE[:-1]}"
    assert (content.scope_paths, content.scope_symbols) == (("pay/till.py",), ("Till.charge",))
    assert (evidence.start, evidence.end, evidence.commit, evidence.quote) == (3, 3, head, RULE)
    assert (found.excerpt.start, found.excerpt.text) == (1, code)
    assert found.score >= QUEUE_FLOOR


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\n" * 30 + text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(", because", ",\n    # because"),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace(RULE, RULE.replace(" ", "\xa0")),
    ],
)
def test_moving_rewrapping_or_saving_again_keeps_its_identity(repo, saved):
    repo.commit({"a.py": function(RULE)}, "Start")
    [before] = mined(repo)
    repo.commit({"a.py": None, "b.py": saved(function(RULE))}, "Move")
    [after] = mined(repo)
    assert after.fingerprints == before.fingerprints
    assert (after.content.summary, after.content.why) == (
        before.content.summary,
        before.content.why,
    )


def test_narration_is_not_proposed(repo):
    remarks = ["the user's id", "Get the order from the database.", "TODO: clean this up later"]
    code = "".join(function(f"{remarks[n % 3]} {n}", f"f{n}") for n in range(500))
    repo.commit(
        {"a.py": code, "README.md": "# Shop\n\nRun the installer and open the page.\n"}, "A"
    )
    assert mined(repo) == []


def test_one_rule_in_a_comment_and_its_commit_is_one_candidate(repo):
    repo.commit({"a.py": "x = 1\n"}, "Start")
    message = (
        "Do not retry declined cards\n\nThe acquirer bans merchants, so we must not retry them."
    )
    repo.commit({"pay.py": function(RULE), "other.py": "unrelated = 12345\n"}, message)
    [found] = mined(repo)
    assert sources(found) == ["comment", "commit"]
    assert len(found.fingerprints) == 2
    assert found.content.scope_paths == ("pay.py",)


def test_one_remark_in_two_files_is_one_candidate(repo):
    rule = "Não repetir a cobrança, pois o banco cobra duas vezes."
    forms = {f"{form}.py": unicodedata.normalize(form, rule) for form in ("NFC", "NFD")}
    repo.commit({path: function(text) for path, text in forms.items()}, "Start")
    [found] = mined(repo)
    assert sorted(found.content.scope_paths) == ["NFC.py", "NFD.py"]
    assert len(found.fingerprints) == 1


@pytest.mark.parametrize(
    "pair",
    [
        ("Retry on timeout, because {}.", "Never retry on timeout, because {}."),
        ("We must wait 5 seconds, because {}.", "We must wait 30 seconds, because {}."),
        ("We must close before saving, because {}.", "We must close after saving, because {}."),
    ],
)
@pytest.mark.parametrize("second_is_commit", [False, True])
def test_opposite_or_differing_statements_stay_apart(repo, pair, second_is_commit):
    one, other = (text.format("the gateway drops idle connections") for text in pair)
    repo.commit({"b.py": "x = 1\n"}, "Start")
    if second_is_commit:
        repo.commit({"a.py": function(one)}, f"Change the client\n\n{other}")
    else:
        repo.commit({"a.py": function(one) + function(other, "refund")}, "Add")
    assert [len(found.fingerprints) for found in mined(repo)] == [1, 1]


def test_other_languages_are_ranked_and_kept_apart(repo):
    rules = [
        "禁止直接修改订单表，因为对账服务依赖它。",
        "Логи хранятся неделю, потому что этого требует служба безопасности.",
        "Wir dürfen hier nicht cachen, weil die Preise sich stündlich ändern.",
    ]
    narration = ["返回用户的订单列表并按时间排序", "Возвращаем список всех заказов клиента"]
    repo.commit({f"m{n}.py": function(text) for n, text in enumerate(rules + narration)}, "Start")
    queued = [found for found in mined(repo) if found.score >= QUEUE_FLOOR]
    assert sorted(found.content.evidence[0].quote for found in queued) == sorted(rules)


def test_a_coupling_is_scoped_to_both_sides_in_a_rescan_too(repo):
    files = {"web/limits.ts": "export const MAX_UPLOAD = 5\n", "db/schema.sql": "select 1;\n"}
    start = repo.commit(files, "Start")
    comment = "Keep in sync with `MAX_UPLOAD` and schema.sql, or uploads fail."
    repo.commit({"api/limits.py": f"# {comment}\nLIMIT = 5\n"}, "Add")
    [full], [again] = mined(repo), mined(repo, ["api/limits.py"], since=start)
    assert full.content.scope_paths == ("api/limits.py", "db/schema.sql", "web/limits.ts")
    assert full.content.scope_symbols == ("LIMIT", "MAX_UPLOAD")
    assert again == full


@pytest.mark.parametrize(
    ("path", "text", "scope"),
    [
        ("README.md", "# Shop\n\n{}\n\n```\n# We must not {{ because }}\n```\n", ("pay/till.py",)),
        ("docs/a.rst", "Shop\n====\n\n.. note::\n\n   {}\n", ("pay/till.py",)),
    ],
)
def test_a_doc_is_scoped_to_the_code_that_it_names(repo, path, text, scope):
    rule = "We never call `charge_card` from a request, because the bank can take a minute."
    repo.commit({path: text.format(rule), "pay/till.py": function("x", "charge_card")}, "Start")
    [found] = mined(repo)
    assert sources(found) == ["doc"]
    assert (found.content.scope_paths, found.content.scope_symbols) == (scope, ("charge_card",))
    assert found.content.summary == f"Shop: {rule[:-1]}"


@pytest.mark.parametrize("path", ["CONTRIBUTING.md", ".ai/guidelines.md"])
def test_a_contributing_guide_gives_conventions_for_the_whole_repository(repo, path):
    guide = "# Rules\n\n- Never edit a released migration, because customers have run it.\n"
    repo.commit({path: guide}, "Start")
    [found] = mined(repo)
    assert (found.content.kind, found.content.scope_paths) == ("convention", ())


def test_a_pin_names_its_package_and_its_end(repo):
    pin = "lxml<5  # pinned because 5.0 breaks our signer; remove once we drop Python 3.9\n"
    repo.commit({"requirements.txt": pin}, "Start")
    [found] = mined(repo)
    assert "`lxml<5`" in found.content.summary
    assert found.content.kind == "workaround"
    assert "3.9" in found.content.end_condition


@pytest.mark.parametrize(
    "files",
    [
        {"vendor/a.py": function(RULE)},
        {"web/node_modules/a/a.py": function(RULE)},
        {"a.ts": f"/* NOTE: This class is auto generated by OpenAPI. */\n\n// {RULE}\nf()\n"},
        {"theirs/a.py": function(RULE), ".gitattributes": "theirs/** linguist-vendored\n"},
        {"a.py": b"\0" + function(RULE).encode()},
        {"docs/postmortems/2024-outage.md": f"# Cause\n\n{RULE}\n"},
        {"tests/test_a.py": function(RULE)},
        {"examples/chat/src/a.py": function(RULE)},
        {"a.py": f"# Copyright 2020 Acme. {RULE}\n"},
    ],
)
def test_what_the_team_did_not_write_about_its_code_is_skipped(repo, files):
    repo.commit(files, "Start")
    assert mined(repo) == []


NOTEBOOK = {"cells": [{"cell_type": "code", "source": ["x = 1\n", f"# {RULE}\n", "pay()"]}]}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.astro", f"---\n// {RULE}\npay()\n---\n<p>x</p>\n"),
        ("a.tfvars", f"# {RULE}\nretries = 0\n"),
        ("a.prisma", f"model Order {{\n  /// {RULE}\n  note String?\n}}\n"),
        ("a.ex", f'defmodule Till do\n  @doc """\n  {RULE}\n  """\n  def pay, do: :ok\nend\n'),
        ("a.ipynb", json.dumps(NOTEBOOK, indent=1)),
    ],
)
def test_comments_of_other_formats_are_cited_on_their_line(repo, path, text):
    repo.commit({path: text}, "Start")
    [[evidence]] = [found.content.evidence for found in mined(repo)]
    assert evidence.quote == RULE and RULE in text.split("\n")[evidence.start - 1]


def test_a_java_package_called_example_is_no_example(repo):
    repo.commit({"src/main/java/com/example/A.java": f"// {RULE}\nclass A {{}}\n"}, "Start")
    assert [found.content.scope_symbols for found in mined(repo)] == [("A",)]


def test_a_remark_over_three_years_old_scores_less(repo):
    repo.commit({"a.py": function(RULE)}, "Start")
    [young] = mined(repo)
    other = function("Amounts are kept in cents, never floats, to avoid rounding errors.")
    later = repo.commit({"b.py": other}, "Add", date=datetime(2030, 1, 1, tzinfo=UTC))
    scores = {found.content.scope_paths: found.score for found in mined(repo)}
    assert scores["a.py",] < young.score
    repo.git("checkout", "--orphan", "fresh", later)
    repo.commit({"c.py": "x = 1"}, "Start again")
    assert scores["b.py",] in [found.score for found in mined(repo)]


@pytest.mark.parametrize(
    ("named", "traits"), [("OpenSSL 1.0.2", ("old", "dated")), ("HTTP/1.1", ("old",))]
)
def test_an_old_remark_about_a_version_scores_less_still(repo, named, traits):
    repo.commit({"a.py": function(f"We must not pipeline, because {named} would hang.")}, "Start")
    repo.commit({"b.py": "x = 1"}, "Add", date=datetime(2030, 1, 1, tzinfo=UTC))
    with Snapshot.open(repo.path) as snapshot:
        assert age_traits(snapshot, list(file_passages(Code(snapshot)))) == [traits]
    assert model("approval").values["dated"] < 0


@pytest.mark.parametrize(
    ("remark", "is_queued"),
    [
        ("Set busy timeout to avoid database is locked errors", False),
        ("We need an alias for backward compatibility", False),
        ("Must run before auth, or sessions leak.", True),
        ("Never retry, because the bank bans us.", True),
    ],
)
def test_a_few_words_reach_the_queue_only_with_grounds(repo, remark, is_queued):
    repo.commit({"a.py": function(remark)}, "Start")
    assert any(found.score >= QUEUE_FLOOR for found in mined(repo)) == is_queued


def test_a_rescan_reads_only_the_given_paths_and_reports_progress(repo):
    other = function("Amounts are kept in cents, never floats, to avoid rounding errors.")
    head = repo.commit({"a.py": function(RULE), "b.py": other}, "Start")
    steps = []
    with Snapshot.open(repo.path) as snapshot:
        history = snapshot.history(since=head)
        [found] = mine(snapshot, history, ["b.py", "gone.py"], lambda *step: steps.append(step))
    assert found.content.scope_paths == ("b.py",)
    assert steps == [(0, 1), (1, 1)]


def test_rewording_does_not_expose_a_secret(repo):
    body = "MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun"
    key = f"-----BEGIN RSA PRIVATE KEY-----\n    # {body}\n    # -----END RSA PRIVATE KEY-----"
    repo.commit({"a.py": function(f"{RULE}\n    # {key}")}, "Start")
    [found] = mined(repo)
    assert body not in found.content.summary + found.content.why


def test_a_doubtful_summary_waits_in_the_backlog(repo):
    rule = "Never retry a charge, because the bank would take the money twice"
    repo.commit({"a.py": function(rule)}, "Start")
    [clear] = mined(repo)
    repo.commit({"a.py": function(f"{rule}\n    # we tell the customer instead")}, "Add a remark")
    [doubtful] = mined(repo)
    assert doubtful.score < QUEUE_FLOOR < clear.score


QUEUE_MESSAGE = "Use SQS instead of Redis for jobs\n\nRedis lost jobs, so we must not rely on it."
QUEUE_CODE = "def push(job):\n    return sqs.send(job, delay=5)\n"


def test_a_commit_is_scoped_to_its_surviving_code_through_a_rename(repo):
    repo.commit({"jobs.py": "def push(job):\n    return redis.lpush(job)\n"}, "Start")
    commit = repo.commit({"jobs.py": QUEUE_CODE, "tests/test_jobs.py": "x = 1"}, QUEUE_MESSAGE)
    repo.commit({"jobs.py": None, "queue/jobs.py": QUEUE_CODE}, "Move")
    [found] = mined(repo)
    assert found.content.summary == (
        "`push`: Use SQS instead of Redis for jobs. Redis lost jobs, so we must not rely on it"
    )
    assert found.content.kind == "decision"
    assert (found.content.scope_paths, found.content.scope_symbols) == (
        ("queue/jobs.py",),
        ("push",),
    )
    assert found.content.evidence[0].commit == commit
    assert "sqs.send" in found.excerpt.text


@pytest.mark.parametrize("today", [None, "def push(job):\n    return kafka.publish(job)\n"])
def test_a_commit_whose_code_has_gone_is_not_proposed(repo, today):
    repo.commit({"jobs.py": "def push(job):\n    return redis.lpush(job)\n"}, "Start")
    repo.commit({"jobs.py": QUEUE_CODE}, QUEUE_MESSAGE)
    repo.commit({"jobs.py": today}, "Change")
    assert mined(repo) == []


def test_a_commit_is_named_after_the_file_that_its_message_speaks_of(repo):
    repo.commit({"a.py": "x = 1\n"}, "Start")
    other = "".join(f"unrelated_setting_{n} = {n}\n" for n in range(9))
    repo.commit({"a.py": other, "jobs.py": QUEUE_CODE}, QUEUE_MESSAGE)
    [found] = mined(repo)
    assert found.content.summary.startswith("jobs.py: Use SQS")


@pytest.mark.parametrize(("subject", "is_queued"), [("prevent a crash", True), ("crash", False)])
def test_a_fix_whose_subject_names_only_the_bug_waits_in_the_backlog(repo, subject, is_queued):
    repo.commit({"jobs.py": "x = 1\n"}, "Start")
    message = f"fix: {subject} on an empty batch, because SQS rejects it"
    repo.commit({"jobs.py": QUEUE_CODE}, message)
    [found] = mined(repo)
    assert (found.score >= QUEUE_FLOOR) == is_queued


def test_a_commit_to_an_example_is_not_proposed(repo):
    repo.commit({"a.py": "x = 1\n"}, "Start")
    repo.commit({"examples/jobs.py": QUEUE_CODE}, QUEUE_MESSAGE)
    assert mined(repo) == []


@pytest.mark.parametrize(("author", "count"), [("dependabot[bot]", 0), ("agent[bot]", 1)])
def test_trailers_that_an_updater_quotes_are_not_the_teams(repo, author, count):
    repo.commit({"a.py": QUEUE_CODE}, "Update the client\n\nWorkaround: Never stream a bundle")
    repo.git("commit", "--amend", "--no-edit", f"--author={author} <bot@example.com>")
    assert len(mined(repo)) == count


def test_trailers_are_found_in_every_paragraph_of_a_squash(repo):
    message = (
        "Rework billing (#7)\n\n* one\n\nDecision: Invoices are numbered per year\n"
        "Why: the tax office asks for it\n\n* two\n\nConstraint: The ledger takes 10 rows\n"
        "  at a time\nSigned-off-by: Ada <ada@example.com>\n\n* three\n\n"
        "Rejected: A nightly batch | too slow for refunds\n"
    )
    repo.commit({"bill.py": QUEUE_CODE}, message)
    found = [candidate.content for candidate in mined(repo)]
    assert {(content.kind, content.summary, content.why) for content in found} == {
        ("decision", "Invoices are numbered per year", "The tax office asks for it."),
        ("constraint", "The ledger takes 10 rows at a time", ""),
        ("decision", "Rejected: A nightly batch", "Too slow for refunds."),
    }
    assert {content.scope_paths for content in found} == {("bill.py",)}


def test_a_wrapped_sentence_is_no_trailer(repo):
    repo.commit(
        {"a.py": QUEUE_CODE}, "Add a counter\n\nIts name follows the\nconvention: jobs_total"
    )
    assert mined(repo) == []


def attempted(repo, reason, path="jobs.py"):
    before = "def push(job):\n    return redis.lpush(job)\n"
    repo.commit({"jobs.py": before, "queue/keep.py": "x = 1\n"}, "Start")
    attempt = repo.commit({path: QUEUE_CODE}, QUEUE_MESSAGE)
    subject, _, argument = QUEUE_MESSAGE.partition("\n\n")
    message = f'Revert "{subject}"\n\n{argument}\n\nThis reverts commit {attempt}.\n\n{reason}'
    return repo.commit({path: before if path == "jobs.py" else None}, message)


@pytest.mark.parametrize(("path", "scope"), [("jobs.py", "jobs.py"), ("queue/sqs.py", "queue")])
def test_a_revert_gives_its_own_reason_and_never_the_attempts(repo, path, scope):
    revert = attempted(repo, "SQS delivered jobs twice, which sent duplicate emails.", path)
    [found] = mined(repo)
    assert found.content.summary == '"Use SQS instead of Redis for jobs" was tried and reverted'
    assert found.content.why == "SQS delivered jobs twice, which sent duplicate emails."
    assert found.content.scope_paths == (scope,)
    assert [evidence.commit for evidence in found.content.evidence] == [revert]


def test_a_revert_without_a_reason_gives_nothing(repo):
    attempted(repo, "")
    assert mined(repo) == []


def test_an_attempt_that_came_back_stands_again(repo):
    revert = attempted(repo, "SQS delivered jobs twice, which sent duplicate emails.")
    repo.commit({"jobs.py": QUEUE_CODE}, f"Reapply it\n\nThis reverts commit {revert}.")
    [found] = mined(repo)
    assert found.content.summary == (
        "`push`: Use SQS instead of Redis for jobs. Redis lost jobs, so we must not rely on it"
    )


def test_a_revert_of_what_was_later_done_in_other_words_gives_nothing(repo):
    attempted(repo, "SQS delivered jobs twice, which sent duplicate emails.")
    repo.commit({"jobs.py": "def push(job):\n    sqs.send(job, delay=0, once=True)\n"}, "Move on")
    assert mined(repo) == []
