import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from contexts.services import retire_context
from ingestion.git import find_worktree
from ingestion.models import CheckCount
from mcp_bridge.checking.local import LocalChecks
from mcp_bridge.checking.watch import Watch, edited_checkouts
from mcp_bridge.checking.wording import BUDGET
from tests.ingestion.checks.app import MODELS, NEW_MODEL, SAVE, UNSAVED, checks

ORDER, REFUND = "db/models/order.py", "db/models/refund.py"


class Agent:
    def __init__(self, app, home, session="one"):
        self.app, self.home, self.session = app, home, session

    @property
    def watch(self):
        source = LocalChecks(self.app.owner, self.app.repository)
        return Watch(find_worktree(self.app.git.path), self.session, source, self.home)

    def edit(self, files):
        self.app.git.write(files)
        return self.watch.after_tool(list(files))

    def stop(self, **options):
        return self.watch.end_of_turn(**options)


@pytest.fixture
def agent(app, tmp_path):
    return Agent(app, tmp_path / "home")


def counts():
    return sum(
        (Counter({row.outcome: row.count}) for row in CheckCount.objects.all()), start=Counter()
    )


@pytest.mark.parametrize("started", [True, False])
def test_a_violation_is_told_once_after_the_edit_and_once_at_the_end(app, agent, started):
    if started:
        agent.watch.before_turn()
    assert agent.stop() == "" and edited_checkouts(agent.home, "one") == []
    told = agent.edit({REFUND: NEW_MODEL})
    for part in (f"#{app.forbid.pk} Use NaiveDateTime", "SQLite drops", f"{REFUND}:2"):
        assert part in told
    assert "allow" not in told and edited_checkouts(agent.home, "one") == [app.git.path]
    assert agent.edit({REFUND: "import os\n" + NEW_MODEL}) == ""
    assert agent.stop().startswith("[teamlore]") and agent.stop() == ""
    agent.watch.before_turn()
    assert agent.stop() == "" and counts() == {"caught": 1}


def test_what_is_mended_is_counted_and_not_handed_back(agent):
    agent.watch.before_turn()
    assert "db/store.py:3 removes" in agent.edit({"db/store.py": UNSAVED, REFUND: NEW_MODEL})
    agent.edit({"db/store.py": SAVE})
    text = agent.stop()
    assert f"{REFUND}:2" in text and "store.py" not in text
    agent.app.git.write({REFUND: None})
    assert agent.stop(hand_back=False) == "" and counts() == {"caught": 2, "mended": 2}


def test_rewording_excusing_and_retiring_mend_nothing(app, agent):
    agent.edit({REFUND: NEW_MODEL, "db/store.py": UNSAVED})
    agent.edit({REFUND: NEW_MODEL.replace("paid_at", "paid")})
    assert agent.stop(hand_back=False) == ""
    agent.edit({REFUND: f"x = DateTime()  # teamlore: allow #{app.forbid.pk}\n"})
    retire_context(app.owner, app.keep.pk)
    assert agent.stop() == "" and counts() == {"caught": 2}


def test_together_waits_for_the_end_and_accepts_a_file_that_a_script_wrote(app, agent):
    agent.watch.before_turn()
    assert agent.edit({"app/settings.py": "MAIL_SECRET = 1\n"}) == ""
    assert "app/settings.py:1 needs a change to app/log_filter.py" in agent.stop()
    app.git.write({"app/log_filter.py": "HIDDEN = ['MAIL_SECRET']\n"})
    agent.stop(hand_back=False)
    agent.watch.before_turn()
    agent.edit({"app/settings.py": "MAIL_SECRET = 1\nDB_SECRET = 2\n"})
    assert agent.stop() == "" and counts() == {"caught": 1, "mended": 1}


def test_only_its_own_lines_count(app, agent):
    app.git.write({ORDER: MODELS + "mine = DateTime(1)\n", "db/store.py": UNSAVED})
    agent.watch.before_turn()
    app.git.write({"db/models/another_agents.py": NEW_MODEL})
    assert agent.edit({ORDER: MODELS + "ours = DateTime(1)\nx = 1\n", "db/store.py": "\n"}) == ""
    assert agent.stop() == ""

    between_turns = MODELS + "ours = DateTime(1)\nx = 1\nlater = f(DateTime(2))\n"
    app.git.write({ORDER: between_turns, REFUND: NEW_MODEL})
    agent.watch.before_turn()
    assert agent.edit({REFUND: NEW_MODEL + "y = 1\n"}) == "" and agent.stop() == ""
    agent.edit({ORDER: between_turns + "new = g(DateTime(3))\n"})
    assert agent.stop().count(ORDER) == 1


def test_its_commits_count_but_not_those_that_it_pulls(app, agent):
    app.git.git("switch", "--create", "theirs")
    app.git.commit({ORDER: MODELS + "theirs = DateTime(1)\n"})
    app.git.git("switch", "main")
    agent.watch.before_turn()
    app.git.git("merge", "theirs")
    assert agent.edit({ORDER: MODELS + "theirs = DateTime(1)\nx = 1\n"}) == ""
    agent.edit({REFUND: NEW_MODEL})
    app.git.commit()
    app.git.git("switch", "--create", "mine")
    text = agent.stop()
    assert REFUND in text and ORDER not in text


def test_moved_and_ignored_files_violate_nothing(app, agent):
    app.git.commit({".gitignore": "local.py\n"})
    app.git.write({"db/models/local.py": NEW_MODEL})
    agent.watch.before_turn()
    app.git.git("mv", ORDER, "db/models/sale.py")
    assert agent.edit({"db/models/sale.py": MODELS + "x = 1\n"}) == ""
    assert agent.edit({"db/models/local.py": NEW_MODEL + "x = 1\n"}) == ""
    assert agent.edit({"db/store.py": None, "lib/store.py": SAVE}) == agent.stop() == ""


def test_a_file_that_must_not_change_may_be_put_back(app, agent):
    app.approve("app/log_filter.py", summary="It is generated", checks=checks("forbid"))
    assert "app/log_filter.py changes a file" in agent.edit({"app/log_filter.py": "x\n"})
    agent.edit({"app/log_filter.py": "HIDDEN = []\r\n"})
    assert agent.stop() == ""


def test_sessions_are_apart_and_hooks_of_one_say_it_once(transactional_db, app, agent):
    other = Agent(app, agent.home, "two")
    other.watch.before_turn()
    agent.watch.before_turn()
    app.git.write({REFUND: NEW_MODEL})
    watches = [agent.watch for _ in range(3)]
    for watch in watches:
        watch.after_tool([])
        watch._source.report = lambda counts: None
    with ThreadPoolExecutor(3) as threads:
        assert sum(map(bool, threads.map(lambda w: w.after_tool([REFUND]), watches))) == 1
    assert other.stop() == ""


def test_a_long_answer_is_cut_and_says_so(app, agent):
    for n in range(20):
        app.approve(summary=f"Rule {n}", why="So. " * 200, checks=checks("forbid `bad`"))
    text = agent.edit({"a.py": "".join(f"bad{n}\n" for n in range(50))})
    assert len(text) <= BUDGET and text.count("more, which the check_diff tool lists") > 1


def test_without_checks_nothing_is_stored(app, agent):
    assert LocalChecks(app.owner, app.repository).version
    for context in (app.forbid, app.together, app.keep):
        retire_context(app.owner, context.pk)
    agent.watch.before_turn()
    assert agent.edit({REFUND: NEW_MODEL}) == agent.stop() == ""
    assert LocalChecks(app.owner, app.repository).version == "" and not agent.home.exists()


def test_removing_a_folder_removes_its_files(app, agent):
    agent.watch.before_turn()
    shutil.rmtree(app.git.path / "db")
    assert "db/store.py:3 removes" in agent.watch.after_tool(["db"])
    assert "db/store.py:3 removes" in agent.stop()


@pytest.mark.parametrize("moved", ["db", "db/store.py"])
def test_a_move_into_a_folder_removes_nothing(app, agent, moved):
    agent.watch.before_turn()
    shutil.move(app.git.path / moved, app.git.path / "app")
    assert (agent.watch.after_tool([moved]), agent.stop()) == ("", "")


@pytest.mark.parametrize(
    ("line", "written", "is_told"),
    [
        ("y = 2", "y = 2", False),
        ("y = DateTime(2)", "y = DateTime(2)\n", True),
        ("y = DateTime(2)", "Time(2", True),
        ("y = DateTime(2)\nz = 3", "DateTime(2)\nz", True),
    ],
)
def test_a_first_event_that_is_an_edit_leaves_earlier_work_alone(
    app, agent, line, written, is_told
):
    app.git.write({ORDER: f"{MODELS}mine = DateTime(one)\n{line}\n"})
    for text in (agent.watch.after_tool([ORDER], written), agent.stop()):
        assert f"{ORDER}:4" not in text and (f"{ORDER}:5" in text) == is_told


def test_a_first_edit_whose_text_is_not_in_the_file_is_judged_whole(app, agent):
    app.git.write({REFUND: NEW_MODEL})
    assert f"{REFUND}:2" in agent.watch.after_tool([REFUND], "s/Date/DateTime/")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_file_is_checked_however_it_is_saved(app, agent, encoding):
    app.approve("app/", summary="No café", checks=checks("forbid `^café`"))
    app.git.commit({"app/menu.txt": "café noir\r\n".encode(encoding)})
    agent.watch.before_turn()
    told = agent.edit({"app/menu.txt": "café noir\r\nthé\r\ncafé crème\r\n".encode(encoding)})
    assert "app/menu.txt:3" in told and "app/menu.txt:1" not in told


def test_a_match_moves_between_edits_once(app, agent):
    agent.watch.before_turn()
    assert agent.edit({ORDER: "x = 1\n"}) == agent.edit({REFUND: MODELS}) == ""
    agent.edit({"db/models/sale.py": MODELS})
    assert agent.stop().count("adds forbidden code") == 1


def test_a_checkout_that_is_made_anew_in_its_place_is_read(app, agent, tmp_path):
    assert agent.edit({ORDER: MODELS + "x = 1\n"}) == ""
    shutil.move(app.git.path, tmp_path / "old")
    shutil.copytree(tmp_path / "old", app.git.path)
    app.git.commit({ORDER: MODELS + "theirs = DateTime(1)\n"})
    later = Agent(app, agent.home, "two")
    assert later.edit({ORDER: MODELS + "theirs = DateTime(1)\nx = 1\n"}) == ""


@pytest.mark.parametrize(
    "command", [("stash", "pop"), ("merge", "--no-ff", "--no-commit", "theirs")]
)
def test_lines_from_a_stash_or_an_unfinished_merge_are_not_its_own(app, agent, command):
    theirs = MODELS + "theirs = DateTime(1)\n"
    app.git.git("switch", "--create", "theirs")
    app.git.commit({ORDER: theirs})
    app.git.git("switch", "main")
    app.git.write({ORDER: theirs})
    app.git.git("stash")
    agent.watch.before_turn()
    app.git.git(*command)
    for text in (agent.edit({ORDER: theirs + "mine = f(DateTime(2), x)\n"}), agent.stop()):
        assert f"{ORDER}:5" in text and f"{ORDER}:4" not in text


def test_its_own_lines_stay_its_own_through_a_rebase(app, agent):
    app.git.git("switch", "--create", "theirs")
    app.git.commit({"README": "x\n"})
    app.git.git("switch", "main")
    agent.watch.before_turn()
    agent.edit({REFUND: NEW_MODEL})
    app.git.commit()
    app.git.git("rebase", "theirs")
    assert f"{REFUND}:2" in agent.stop()


def test_a_moved_file_keeps_the_checks_that_name_it(app, agent):
    app.approve("db/store.py", summary="No print", checks=checks("forbid `print`"))
    agent.watch.before_turn()
    assert agent.edit({"db/store.py": None, "lib/saving.py": SAVE}) == ""
    told = agent.edit({"lib/saving.py": UNSAVED + "print()\n"})
    assert "lib/saving.py:3 removes" in told and "adds forbidden" in told


def test_a_violation_that_comes_back_is_new_and_a_reworded_one_is_not(agent):
    agent.edit({REFUND: NEW_MODEL})
    assert agent.stop()
    agent.edit({REFUND: NEW_MODEL.replace("paid_at", "paid")})
    assert agent.stop() == ""
    agent.edit({REFUND: "x = 1\n"})
    agent.watch.before_turn()
    assert agent.edit({REFUND: NEW_MODEL}) and agent.stop()
