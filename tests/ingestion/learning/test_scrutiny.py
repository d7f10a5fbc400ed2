import json

import pytest

from ingestion.learning.answers import read_answer
from ingestion.learning.scrutiny import MAX_MATCHES
from ingestion.learning.second_look import second_look_calls
from tests.gitrepo import GitRepo
from tests.ingestion.learning.test_sources import AWARE, NAIVE, calls_of

FORBID = {"type": "forbid", "pattern": r"datetime\.now\(\)"}
TOGETHER = {"type": "together", "pattern": "JOB", "with": ["app/mail.py"]}
# What a value of 4 scores. Whatever is doubted must rank below it, even at a value of 5.
SOUND = 0.6


@pytest.fixture
def repo(tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit({"app/orders.py": NAIVE, "app/mail.py": NAIVE}, "feat: Start")
    repo.commit({"app/orders.py": AWARE}, "fix: Order times")
    return repo


def lesson_of(repo, **fields):
    fact = {"from": [{"id": 1, "quote": "order.at = timezone.now()"}], "value": 5}
    fact |= {"summary": "Use `timezone.now()`, never `datetime.now()`", "paths": ["app/"]}
    fact |= {"why": "Orders were an hour off."} | fields
    [lesson] = read_answer(calls_of(repo)[0], json.dumps({"facts": [fact]})).lessons
    return lesson


@pytest.mark.parametrize(
    ("fields", "is_doubted"),
    [
        ({}, False),
        ({"why": ""}, True),
        ({"paths": ["app/orders.py"]}, True),
        ({"paths": ["app/orders.py", "app/mail.py"]}, False),
        ({"paths": ["app/orders.py"], "symbols": ["stamp"], "callers": True}, False),
    ],
)
def test_a_lesson_with_no_reason_or_for_one_file_ranks_down(repo, fields, is_doubted):
    assert (lesson_of(repo, **fields).score < SOUND) == is_doubted


def test_a_lesson_ranks_down_once_its_cure_is_nowhere(repo):
    repo.commit({"app/orders.py": "", "app/clock.py": AWARE}, "refactor: Move it")
    assert lesson_of(repo).score > SOUND
    repo.commit({"app/clock.py": "NOW = clock.utc\n"}, "refactor: Use a clock")
    assert lesson_of(repo).score < SOUND


@pytest.mark.parametrize(("matches", "holds"), [(MAX_MATCHES, True), (MAX_MATCHES + 1, False)])
def test_a_mistake_that_the_code_makes_everywhere_is_no_mistake(repo, matches, holds):
    repo.commit({f"app/job{n}.py": NAIVE for n in range(matches - 1)}, "feat: Jobs")
    lesson = lesson_of(repo, checks=[FORBID])
    assert (bool(lesson.content.checks), lesson.score > SOUND) == (holds, holds)


@pytest.mark.parametrize(("alone", "is_kept"), [(2, True), (3, False)])
def test_a_coupling_that_accepted_commits_ignored_loses_its_check(repo, alone, is_kept):
    for number in range(alone):
        repo.commit({f"app/job{number}.py": f"JOB = {number}\n"}, "feat: A job")
    lesson = lesson_of(repo, checks=[TOGETHER])
    assert len(lesson.content.checks) == is_kept and lesson.score > SOUND


def test_a_second_look_shows_no_secret_that_only_the_line_above_gives_away(repo):
    repo.commit(
        {"app/pod.yaml": "env:\n  - name: DB_PASSWORD\n    value: tangerine42\n"}, "feat: Pod"
    )
    lesson = lesson_of(repo, summary="Give each `value` in UTC")
    [call] = second_look_calls({1: lesson}, calls_of(repo)[0].layout, 1)
    assert "app/pod.yaml: value: [REDACTED]" in call.prompt and "tangerine42" not in call.prompt
