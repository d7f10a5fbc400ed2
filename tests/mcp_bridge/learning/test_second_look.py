import json
import re
from contextlib import ExitStack

import pytest

from tests.installation import Installation
from tests.model_server import completion, model_server

KEY = "AKIA" + "IOSFODNN7EXAMPLE"
CHECK = {"type": "forbid", "pattern": r"datetime\.now\(\)"}
# Each lesson's summary, and what the second look says of it.
LESSONS = {
    "Stamp orders with `timezone.now()`": {"chance": 60, "checks": False},
    "Jobs must not call `datetime.now()`": {"chance": 90},
    "Naive times are wrong in a job": {"chance": 95, "same_as": "Jobs must"},
    "Read the `removed_helper` first": {"chance": 5},
}


def job(number, clock):
    steps = "".join(f"step_{number}_{n} = run('{'x' * 60}', {clock})\n" for n in range(30))
    return f"at = {clock}; key = '{KEY}'\n{steps}"


@pytest.fixture
def laptop(checkout, tmp_path):
    """With fixes enough for three calls."""
    checkout.commit({f"jobs/{n}.py": job(n, "datetime.now()") for n in range(30)}, "feat: Jobs")
    for n in range(30):
        checkout.commit({f"jobs/{n}.py": job(n, "timezone.now()")}, f"fix: Job {n}")
    laptop = Installation(tmp_path / "laptop")
    laptop.run("connect", checkout)
    return laptop


def answer(instructions, material):
    ids = {text: n for n, text in re.findall(r'<lesson id="(\d+)">\n(.*)', material)}
    verdicts = [LESSONS[text] | {"id": n} for text, n in ids.items()]
    for verdict in (verdict for verdict in verdicts if "same_as" in verdict):
        [verdict["same_as"]] = (n for text, n in ids.items() if verdict["same_as"] in text)
    verdicts.append({"note": "A remark with no id is no lesson that the others repeat."})
    fact = {"from": [{"quote": "at = timezone.now()"}], "value": 4, "why": "An hour off."}
    facts = [fact | {"summary": text, "paths": ["jobs/"], "checks": [CHECK]} for text in LESSONS]
    return completion(json.dumps({"facts": facts, "verdicts": verdicts}))


@pytest.mark.parametrize("is_member", [False, True])
def test_lessons_are_ranked_beside_todays_code(laptop, home, checkout, tmp_path, is_member):
    with ExitStack() as stack:
        model, learner = stack.enter_context(model_server(answer)), laptop
        if is_member:
            token = laptop.run("token", "create", "laptop").stdout.strip()
            url = stack.enter_context(laptop.serve())
            learner = Installation(tmp_path / "member", TEAMLORE_URL=url, TEAMLORE_TOKEN=token)
        env = {"TEAMLORE_LLM_BASE_URL": model.url, "TEAMLORE_LLM_MODEL": "small"}
        command = ("learn", "--from", "fixes", "--yes")
        said = learner.run(*command, cwd=checkout, env=env).stdout
        assert "with lines of today's code (up to 1 call" in said and "Made 4 calls" in said
        assert "nothing new" in learner.run(*command, cwd=checkout, env=env).stdout
    shown = model.requests[-1][1]["messages"][1]["content"]
    assert "`timezone.now` is in 30 files\n  jobs/0.py: at = timezone.now()" in shown
    assert "`removed_helper` is in 0 files" in shown and KEY not in shown
    learned = (p for p in laptop.json("proposals", cwd=checkout) if p["origin"] == "model")
    ranked = [(p["summary"][:5], bool(p["checks"])) for p in learned]
    assert ranked == [("Jobs ", True), ("Stamp", False), ("Read ", True), ("Naive", True)]
