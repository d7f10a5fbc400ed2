"""What an edit brings, through the real hook, alone and beside `run_mcp`."""

import json
import uuid
from contextlib import ExitStack

import pytest

from mcp_bridge.hooks import MARKER
from tests.mcp_bridge.laptop import CENTS, SLOW, hook, laptop, run_mcp

RULE = "Times are aware of their zone"
CALLERS = "Callers pass their own key"
OLD = "first = utcnow()\n"


@pytest.fixture(scope="module")
def world(world):
    machine, repo = world
    repo.commit({"jobs/a.py": OLD})
    checks = [{"type": "forbid", "pattern": r"utcnow\("}]
    row = {"kind": "convention", "summary": RULE, "scope_paths": ["jobs/"], "checks": checks}
    scope = {"scope_paths": ["pay/client.py"], "scope_symbols": ["charge"], "scope_callers": True}
    rows = "\n".join(map(json.dumps, [row, {"kind": "constraint", "summary": CALLERS} | scope]))
    machine.run("import_contexts", "-", "--approve", cwd=repo, input=rows)
    machine.run("scan", cwd=repo)
    return machine, repo


class Conversation:
    def __init__(self, machine, repo, *options):
        self.machine, self.repo, self.options = machine, repo, options
        self.session = uuid.uuid4().hex
        repo.write({"jobs/a.py": OLD})
        self.send("SessionStart")

    def send(self, name, *options, first="", **fields):
        payload = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.repo)}
        arguments = ("claude-code", *self.options, *options)
        return hook(self.machine, json.dumps(payload | fields), *arguments, first=first)

    def write(self, text, **options):
        self.repo.write({"jobs/a.py": text})
        tool_input = {"file_path": "jobs/a.py", "content": text}
        return self.send("PostToolUse", tool_name="Write", tool_input=tool_input, **options)

    def stop(self, *options, active=False):
        return json.loads(self.send("Stop", *options, stop_hook_active=active) or "{}")


@pytest.fixture(params=["by itself", "run_mcp", "team server"])
def agent(request, world, tmp_path):
    machine, repo = world
    with ExitStack() as stack:
        options = ()
        if request.param == "run_mcp":
            stack.enter_context(run_mcp(machine, repo))
        elif request.param == "team server":
            options = ("--url", stack.enter_context(machine.serve()))
            token = machine.run("token", "create", "hook").stdout.strip()
            machine = laptop(tmp_path)
            machine.env["TEAMLORE_TOKEN"] = token
        yield Conversation(machine, repo, *options)


def test_a_violation_is_named_after_the_edit_and_handed_back_once(agent):
    assert agent.stop() == {}

    reply = agent.write(f"{OLD}second = utcnow()\n")
    assert "jobs/a.py:2" in reply
    assert "jobs/a.py:1" not in reply
    assert "decision" not in json.loads(reply)
    assert agent.stop("--end-of-turn", "off") == agent.stop(active=True) == {}

    handed_back = agent.stop()
    assert handed_back["decision"] == "block"
    assert handed_back["reason"].startswith(MARKER)
    assert RULE in handed_back["reason"]
    assert agent.stop() == {}


def test_an_edit_brings_the_rules_of_the_text_and_the_symbols_in_it(agent):
    agent.session = "one that was not briefed " + agent.session
    reply = agent.write("x = 1\n")
    assert CENTS not in reply
    assert CALLERS not in reply
    reply = agent.write("from pay.client import charge\n\ncharge(money_in_whole_cents)\n")
    assert CENTS in reply
    assert CALLERS in reply


def test_what_was_mended_lets_the_turn_end(world):
    agent = Conversation(*world)
    assert "jobs/a.py:2" in agent.write(f"{OLD}second = utcnow()\n")
    agent.write(f"{OLD}second = now(UTC)\n")
    assert agent.stop() == {}


@pytest.mark.parametrize("following", ["Stop", "UserPromptSubmit"])
def test_an_edit_whose_hook_ran_out_of_time_is_still_checked(world, following):
    agent = Conversation(*world)
    assert agent.write(f"{OLD}second = utcnow()\n", first=SLOW) == ""
    assert "jobs/a.py:2" in agent.send(following, prompt="Thanks.")


def test_what_was_missed_comes_with_a_command_that_touches_no_file(world):
    agent = Conversation(*world)
    assert agent.write(f"{OLD}second = utcnow()\n", first=SLOW) == ""
    command = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    assert "jobs/a.py:2" in agent.send("PostToolUse", **command)
    assert agent.send("PostToolUse", **command) == ""
