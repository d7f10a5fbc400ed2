from dataclasses import replace
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from contexts.models import Context, Repository
from contexts.services import confirm_context, edit_context
from ingestion.checks.due import untried_repositories
from ingestion.checks.fixes import borne_out
from ingestion.git import Snapshot
from ingestion.models import CheckCount, Scan, Trial
from ingestion.scanning import steps
from ingestion.scanning.scanner import run_due_scans
from proposals.models import Proposal, State
from tests.factories import make_context, make_proposal
from tests.ingestion.checks.app import KEEP, MODELS, NEW_MODEL, SAVE, TOGETHER, UNSAVED, checks

NO_PRINT = checks(r"forbid `print\(`")


def counted(context):
    rows = CheckCount.objects.filter(context=context).order_by("pk")
    return list(rows.values_list("outcome", "count"))


def test_a_proposed_check_is_tried_soon_and_again_after_an_edit(app, signed_in, monkeypatch):
    app.git.commit({"a.py": "print('<b>', password='hunter2hunter2')\n"}, "Add a")
    app.git.git("switch", "--create", "side")
    app.git.commit({"b.py": "print(1)\n"})
    app.git.commit({"b.py": "print(1)\nprint(2)\n"})
    app.git.git("switch", "main")
    app.git.git("merge", "--no-ff", "side", "-m", "Merge side")
    app.commit({"b.py": "\nprint(1)\nprint(2)\n"})
    assert untried_repositories() == []
    proposal = make_proposal(app.owner, app.repository, "Log, never print", checks=NO_PRINT)
    page = lambda: signed_in(app.owner).get(f"/admin/review/{proposal.pk}/").text  # noqa: E731
    assert "Not tried yet" in page()

    monkeypatch.setattr("ingestion.checks.due._last_look", -1e9)
    paid = steps.Step("Asking", lambda run: pytest.fail("A trial calls no model"), costs_money=True)
    with monkeypatch.context() as patch:
        patch.setattr(steps, "FOLLOW_UPS", [paid, *steps.FOLLOW_UPS])
        assert run_due_scans() == 1
    trial = proposal.trials.get()
    assert [(p["path"], p["line"]) for p in trial.places] == [("a.py", 1), ("b.py", 2), ("b.py", 3)]
    assert [commit["subject"] for commit in trial.stopped] == ["Merge side", "Add a"]
    shown = page()
    assert "Matches 3 places today" in shown and "stopped 2 of the last 3 commits" in shown
    lines = signed_in(app.owner).get(reverse("api:proposal-trial", args=[proposal.pk])).json()
    assert lines["lines"][0].endswith(
        "matches 3 today; would have stopped 2 of the last 3 commits."
    )
    assert "&lt;b&gt;" in shown and "hunter2" not in shown

    Proposal.objects.filter(pk=proposal.pk).update(scope_paths=["a.py"])
    assert "Not tried yet" in page() and untried_repositories() == [app.repository]
    app.scan()
    assert "Matches 1 place today" in page()
    Proposal.objects.filter(pk=proposal.pk).update(status=State.REJECTED)
    app.scan()
    assert not proposal.trials.exists()


def test_a_repository_that_cannot_be_scanned_is_not_asked_again_and_again(app):
    assert untried_repositories() == [app.repository]
    Scan.objects.update(retry_at=timezone.now() + timedelta(hours=1))
    assert untried_repositories() == []


def test_todays_places_follow_the_code(app, signed_in):
    def places():
        return [(p["path"], p["line"]) for p in app.forbid.trials.get().places]

    app.scan()
    app.commit({"db/models/a.py": NEW_MODEL})
    assert places() == [("db/models/a.py", 2), ("db/models/order.py", 2)]
    app.commit({"db/models/order.py": None})
    assert places() == [("db/models/a.py", 2)]
    url = reverse("admin:contexts_context_change", args=[app.forbid.pk])
    assert "db/models/a.py:2" in signed_in(app.owner).get(url).text


def test_an_organizations_check_shows_nothing_of_a_restricted_repository(app, member, signed_in):
    standard = make_context(app.owner, None, "No time zones", checks=checks(r"forbid `DateTime`"))
    for number in range(3):
        app.commit({f"secret{number}.py": NEW_MODEL})
    Repository.objects.update(restricted=True)
    url = reverse("admin:contexts_context_change", args=[standard.pk])
    assert "secret0.py" in signed_in(app.owner).get(url).text
    for address in (url, reverse("admin:impact")):
        shown = signed_in(member).get(address).text
        assert "secret0" not in shown and "acme/shop" not in shown and "3 without" not in shown
    assert app.git.head[:7] not in app.rechecks(standard)[0].note


def test_three_merges_against_a_check_open_one_recheck(app):
    app.scan()
    excused = f"x = DateTime()  # teamlore: allow #{app.forbid.pk}\n"
    app.git.commit({"db/models/a.py": NEW_MODEL + "y = DateTime(1)\nz = DateTime(2)\n"})
    app.git.commit({"db/models/order.py": "import os\n" + MODELS})
    app.commit({"db/models/b.py": excused})
    assert counted(app.forbid) == [("merged", 3), ("excused", 1)] and not app.rechecks(app.forbid)

    app.commit({"db/models/c.py": NEW_MODEL})
    app.scan(full=True)
    app.commit({"db/models/d.py": NEW_MODEL})
    [recheck] = app.rechecks(app.forbid)
    assert "3 changes were merged against its check" in recheck.note
    assert app.state(app.forbid)[0] == "fresh"

    Proposal.objects.filter(pk=recheck.pk).update(status=State.REJECTED)
    app.commit({"db/models/e.py": NEW_MODEL})
    assert not app.rechecks(app.forbid)
    app.commit({"db/models/f.py": NEW_MODEL})
    assert len(app.rechecks(app.forbid)) == 1


def test_a_merge_is_judged_as_a_whole_and_counted_once(app):
    app.scan()
    app.git.git("switch", "--create", "side")
    app.git.commit({"app/settings.py": "A_SECRET = 1\n", "db/models/a.py": NEW_MODEL})
    app.git.commit({"app/log_filter.py": "HIDDEN = ['A_SECRET']\n"})
    app.git.git("switch", "main")
    app.git.git("merge", "--no-ff", "side", "-m", "Merge side")
    app.scan()
    app.git.git("commit", "--amend", "--no-edit", env={"GIT_COMMITTER_NAME": "Grace"})
    app.scan()
    assert (counted(app.together), counted(app.forbid)) == ([], [("merged", 1)])


def test_what_was_committed_before_the_approval_is_not_counted(app):
    now = timezone.now()
    Repository.objects.update(scanned_at=now - timedelta(days=2))
    app.git.commit({"db/models/a.py": NEW_MODEL}, date=now - timedelta(days=1))
    app.scan()
    assert counted(app.forbid) == []


def test_a_merged_violation_of_keep_marks_it_changed_until_a_person_answers(app):
    app.git.move("db/store.py", "db/saving.py")
    commit = app.commit({"db/saving.py": UNSAVED})
    app.commit({"README.md": "Shop"})
    app.scan(full=True)
    assert app.state(app.keep) == ("changed", "db/saving.py")
    assert f"Commit {commit[:10]} removed" in app.rechecks(app.keep)[0].note
    confirm_context(app.owner, app.keep.pk)
    app.commit({"README.md": "A shop"})
    assert app.state(app.keep)[0] == "fresh"


def test_a_checks_paths_follow_moved_files(app):
    app.scan()
    app.git.move("db/models", "db/tables")
    app.git.move("app/log_filter.py", "app/logs.py")
    app.commit({"app/settings.py": "A_SECRET = 1\n", "app/logs.py": "HIDDEN = []\nMORE = 1\n"})
    forbid, together = (Context.objects.get(pk=c.pk).checks[0] for c in (app.forbid, app.together))
    assert (forbid["paths"], together["with"]) == (["db/tables/"], ["app/logs.py"])
    assert not CheckCount.objects.exists()


def test_a_check_that_wants_a_deleted_file_goes_and_a_person_is_asked(app):
    app.scan()
    app.git.git("rm", "app/log_filter.py")
    app.commit({"README.md": "A shop"})
    assert Context.objects.get(pk=app.together.pk).checks == []
    [recheck] = app.rechecks(app.together)
    assert "was removed: together" in recheck.note and "with app/log_filter.py" in recheck.note
    app.commit({"app/settings.py": "A_SECRET = 1\n"})
    assert not CheckCount.objects.exists() and app.state(app.together)[0] == "changed"


def test_removing_the_checks_removes_their_trial(app):
    app.scan()
    edit_context(app.owner, app.forbid.pk, replace(app.forbid.content, checks=()))
    app.scan()
    assert set(Trial.objects.values_list("context", flat=True)) == {app.keep.pk, app.together.pk}


def test_a_fixs_forbid_must_fire_before_it_and_not_after(app):
    fix = app.git.commit({"db/models/order.py": MODELS.replace("DateTime", "NaiveDateTime")})
    app.git.commit({"db/store.py": SAVE + "\n"})
    good = checks([r"forbid `\bDateTime\(`", TOGETHER, KEEP])
    bad = checks([r"forbid `DateTime\(`", "forbid `Naive`", "forbid `eval`", "forbid", "keep `zz`"])
    with Snapshot.open(app.git.path) as head:
        assert borne_out(head, [*good, *bad], ("db/",), ["0" * 40, fix]) == good
        assert borne_out(head, good[:1], ("app/",), [fix]) == ()
