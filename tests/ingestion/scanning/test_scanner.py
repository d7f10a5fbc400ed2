import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import DatabaseError, connection
from django.utils import timezone

from contexts.errors import UserError
from contexts.models import Repository
from ingestion.git import MAX_FILE_BYTES, Git, Snapshot
from ingestion.models import Heartbeat, Scan
from ingestion.scan_runs.schedule import record_heartbeat, request_scan, scheduler_health
from ingestion.scanning import steps
from ingestion.scanning.lock import scan_lock
from ingestion.scanning.scanner import run_due_scans, scan_now
from proposals.models import Proposal, State
from tests.factories import make_proposal
from tests.gitrepo import GitRepo
from tests.ingestion.scanning.knowledge import EXPORT, PAYMENTS, POOL, POOL_MESSAGE


def scan(repository, **options):
    outcome = scan_now(repository, **options)
    assert outcome.errors == []
    return outcome


def open_paths():
    return sorted(path for p in Proposal.objects.open() for path in p.scope_paths)


def age(repository, **time):
    Scan.objects.filter(repository=repository).update(
        finished_at=timezone.now() - timedelta(**time)
    )


def test_proposals_follow_their_code_and_go_with_it(owner, shop, connect):
    shop.commit({"pay.py": PAYMENTS, "export.py": EXPORT})
    shop.commit({"db.py": POOL}, POOL_MESSAGE)
    repository = connect(shop)
    assert scan(repository).added == 3
    make_proposal(owner, repository, "Pools stay small", "db.py")

    shop.commit({"pay.py": None, "billing/pay.py": "\n" * 30 + PAYMENTS})
    shop.move("db.py", "storage/db.py")
    assert scan(repository).added == 0
    assert open_paths() == ["billing/pay.py", "export.py", "storage/db.py", "storage/db.py"]

    shop.remove("export.py", "storage/db.py")
    assert scan(repository).withdrawn == 3
    assert scan(repository, full=True).added == 0
    assert open_paths() == ["billing/pay.py"]


def test_a_reverted_commit_takes_its_proposal_along(shop, connect):
    shop.commit({"db.py": "x = 1\n"})
    shop.commit({"db.py": POOL}, POOL_MESSAGE)
    repository = connect(shop)
    scan(repository)
    [proposal] = Proposal.objects.open()

    shop.git("revert", "--no-edit", "HEAD")
    scan(repository)
    proposal.refresh_from_db()
    assert proposal.status == State.WITHDRAWN


def test_a_rescan_reads_only_what_changed(shop, connect, monkeypatch):
    shop.set_remote("https://example.com/acme/shop")
    shop.commit({"pay.py": PAYMENTS})
    repository = connect(shop)
    scan(repository)
    shop.commit({"export.py": EXPORT})
    read, started = [], []
    read_many, start = Snapshot.read_many, Git.start

    def recording(snapshot, paths):
        for path, content in read_many(snapshot, paths):
            read.append(path)
            yield path, content

    monkeypatch.setattr(Snapshot, "read_many", recording)
    assert scan(repository).added == 1
    assert "export.py" in read and "pay.py" not in read

    monkeypatch.setattr(Git, "start", lambda *a, **k: started.append(a[1]) or start(*a, **k))
    assert scan(repository).unchanged
    assert started == ["for-each-ref"]


@pytest.mark.parametrize("collected", [False, True])
def test_a_force_push_drops_its_commits_and_reviews_survive(shop, connect, collected):
    base = shop.commit({"pay.py": PAYMENTS})
    shop.commit({"db.py": POOL}, POOL_MESSAGE)
    repository = connect(shop)
    scan(repository)
    Proposal.objects.filter(scope_paths=["pay.py"]).update(status=State.REJECTED)

    shop.git("reset", "--hard", base)
    shop.commit({"export.py": EXPORT})
    if collected:
        shop.git("reflog", "expire", "--expire=now", "--all")
        shop.git("gc", "--prune=now")

    assert scan(repository).commit == shop.head
    assert open_paths() == ["export.py"]
    assert Proposal.objects.get(status=State.REJECTED).scope_paths == ["pay.py"]


def test_the_default_branch_is_read_wherever_it_is_ahead(shop, connect, tmp_path):
    clone = shop.clone(tmp_path / "clone")
    clone.git("switch", "-c", "feature")
    feature = clone.commit({"feature.py": "x"})
    repository = connect(clone)
    assert scan(repository).commit == shop.head

    shop.commit({"pushed.py": "x"})
    clone.git("fetch")
    assert scan(repository).commit == shop.head
    clone.git("switch", "main")
    clone.git("merge", "origin/main")
    unpushed = clone.commit({"local.py": "x"})
    assert scan(repository).commit == unpushed
    assert scan(connect(clone, branch="feature")).commit == feature
    assert scan(connect(clone)).commit == feature
    with pytest.raises(UserError, match="no branch named absent"):
        connect(clone, branch="absent")


def test_a_detached_head_without_branches_is_read_as_it_is(shop, connect):
    shop.git("switch", "--detach")
    shop.git("branch", "-D", "main")
    assert scan(connect(shop)).commit == shop.head


def test_a_mistaken_source_leaves_nothing_behind(connect, tmp_path):
    for source, cause in [
        (GitRepo(tmp_path / "empty"), "no commits yet"),
        (tmp_path, "is not a git repository"),
        (tmp_path / "absent", "There is no folder"),
        ("ftp://user:secret@host/a/b", "neither a folder nor a git URL"),
    ]:
        with pytest.raises(UserError, match=cause):
            connect(source)
    assert not Repository.objects.exists()


def test_an_old_git_is_refused(shop, connect, monkeypatch):
    monkeypatch.setattr(Git, "text", lambda *args: "git version 2.25.1")
    with pytest.raises(UserError, match=r"needs git 2\.31 or later"):
        connect(shop)


def test_what_is_skipped_or_cut_is_reported(shop, connect, tmp_path, monkeypatch):
    monkeypatch.setattr("ingestion.git.history.MAX_CHANGES", 2)
    files = {"dump.sql": "x" * (MAX_FILE_BYTES + 1), "pay.py": PAYMENTS, "a": "", "b": ""}
    shop.commit(files, "Import\n\n" + "word " * 200_000)
    repository = connect(shop)

    notices = " ".join(scan(repository).notices)
    assert "over 2 MB: dump.sql" in notices and "cut at 64 KB" in notices
    assert "are linked to it" in notices
    assert open_paths() == ["pay.py"]
    scan(repository)
    assert " ".join(Scan.objects.get().notices) == notices

    thin = shop.clone(tmp_path / "thin", "--depth=1", "--filter=blob:limit=1m", "--no-checkout")
    thin.set_remote("https://example.com/acme/thin")
    notices = " ".join(scan(connect(thin)).notices)
    assert "shallow clone" in notices and "partial clone: dump.sql" in notices


def test_a_scan_leaves_the_checkout_as_it_was(shop, connect):
    shop.commit({"pay.py": PAYMENTS})

    def state():
        return {file: file.stat().st_mtime_ns for file in shop.path.rglob("*")}

    before = state()
    scan(connect(shop))
    assert state() == before


def test_a_failed_step_keeps_the_bookmark_and_is_retried(shop, connect, monkeypatch):
    repository = connect(shop)
    first = scan(repository).commit
    shop.commit({"pay.py": PAYMENTS})
    with monkeypatch.context() as patch:
        patch.setattr(steps, "STEPS", [*steps.STEPS, steps.Step("Dividing", lambda run: 1 / 0)])
        scan_now(repository)
    row = Scan.objects.get()
    assert (row.status, Repository.objects.get().scanned_commit) == ("failed", first)
    assert row.error.startswith("Dividing failed: ZeroDivisionError")
    assert run_due_scans() == 0

    # No diff from the bookmark shows this file, but the failed scan stored its proposal.
    shop.remove("pay.py")
    Scan.objects.update(retry_at=timezone.now())
    assert run_due_scans() == 1
    assert (Scan.objects.get().status, open_paths()) == ("done", [])


def test_a_database_error_is_shown_and_resumed(transactional_db, shop, connect, monkeypatch):
    repository = connect(shop)
    with monkeypatch.context() as patch, pytest.raises(DatabaseError):
        broken = steps.Step("Storing", lambda run: connection.cursor().execute("SELECT nothing"))
        patch.setattr(steps, "STEPS", [broken])
        scan_now(repository)

    assert Scan.objects.get().error.startswith("Storing failed")
    assert (run_due_scans(), Scan.objects.get().status) == (1, "done")


def test_a_failed_follow_up_undoes_nothing(shop, connect, monkeypatch):
    def unreachable(run):
        raise UserError("The model is unreachable.")

    later = steps.Step("Later", lambda run: run.notice("Still ran."))
    monkeypatch.setattr(steps, "FOLLOW_UPS", [steps.Step("Model", unreachable), later])
    outcome = scan_now(connect(shop))

    row = Scan.objects.get()
    assert outcome.commit == Repository.objects.get().scanned_commit == shop.head
    assert (row.error, row.follow_up_notices) == ("The model is unreachable.", ["Still ran."])


def test_the_schedule(shop, connect):
    repository = connect(shop)
    assert [run_due_scans(), run_due_scans()] == [1, 0]

    for _ in range(5):
        request_scan(repository)
    assert run_due_scans() == 1
    age(repository, minutes=59)
    assert run_due_scans() == 0
    age(repository, days=3)
    assert run_due_scans() == 1
    Repository.objects.update(scan_interval=None)
    age(repository, days=3)
    assert run_due_scans() == 0


def test_a_request_made_during_a_scan_is_not_lost(shop, connect, monkeypatch):
    fulls = []

    def push(run):
        fulls.append(run.full)
        if len(fulls) == 1:
            request_scan(run.repository, full=True)

    monkeypatch.setattr(steps, "STEPS", [steps.Step("Push", push)])
    connect(shop)
    assert (run_due_scans(), fulls) == (2, [True, True])


def test_the_queue_is_refilled_weekly_without_new_commits(shop, connect):
    shop.commit({"pay.py": PAYMENTS})
    repository = connect(shop)
    scan(repository)
    Proposal.objects.update(status=State.BACKLOG, score=0.9)

    scan(repository)
    assert Proposal.objects.get().status == State.BACKLOG
    Repository.objects.update(refilled_at=timezone.now() - timedelta(days=8))
    scan(repository)
    assert Proposal.objects.get().status == State.PENDING


def test_one_scan_runs_a_repository_at_a_time(transactional_db, shop, connect):
    def elsewhere():
        try:
            return run_due_scans()
        finally:
            connection.close()

    repository = connect(shop)
    with ThreadPoolExecutor(1) as pool:
        with scan_lock(repository.pk) as held:
            assert held and pool.submit(elsewhere).result() == 0
        assert pool.submit(elsewhere).result() == 1


def test_another_checkout_stands_in_for_one_that_is_gone(shop, connect, tmp_path):
    connect(shop)
    repository = connect(shop.clone(tmp_path / "scratch"))
    scan(repository)
    shutil.rmtree(tmp_path / "scratch")
    newest = shop.commit()

    assert scan(repository).commit == newest


def test_health_shows_a_dead_worker_and_overdue_scans(client, shop, connect):
    def health():
        report = client.get("/healthz").json()
        return report["status"], report["worker"], report["overdue_scans"]

    repository = connect(shop)
    scan(repository)
    record_heartbeat()
    assert health() == ("ok", "ok", 0)
    age(repository, hours=2)
    assert health() == ("degraded", "ok", 1)
    Heartbeat.objects.update(seen_at=timezone.now() - timedelta(minutes=3))
    assert health() == ("degraded", "down", 1)
    assert "No worker" in scheduler_health().problem
