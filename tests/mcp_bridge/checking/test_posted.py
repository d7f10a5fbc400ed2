"""Checks through a client's own HTTP hook. The payloads are as the real clients post them."""

import json

import pytest

from contexts.tokens import create_token
from mcp_bridge.models import Conversation
from tests.ingestion.checks.app import MODELS, NEW_MODEL, SAVE, UNSAVED, checks
from tests.mcp_bridge.checking.test_watch import ORDER, REFUND, counts


class Agent:
    def __init__(self, app, client):
        self.client, self.repo = client, app.repository.name
        self.headers = {"Authorization": f"Bearer {create_token(app.owner, 'hook', 'read')[1]}"}

    def send(self, name, caller="claude-code", **fields):
        payload = {"hook_event_name": name, "session_id": "s", "cwd": "/shop"} | fields
        route = f"/hooks/{caller}?repo={self.repo}"
        reply = self.client.post(route, payload, "application/json", headers=self.headers)
        assert reply.status_code == 200
        return reply.json()

    def use(self, tool, arguments, response=None, caller="claude-code"):
        fields = {"tool_name": tool, "tool_input": arguments, "tool_response": response}
        text = json.dumps(self.send("PostToolUse", caller, **fields))
        return text if "[teamlore]" in text else ""

    def write(self, path, before, after):
        response = {"type": "update" if before else "create", "originalFile": before or None}
        return self.use("Write", {"file_path": f"/shop/{path}", "content": after}, response)

    def stop(self, active=False):
        return self.send("Stop", stop_hook_active=active).get("reason", "")


@pytest.fixture
def agent(app, client):
    return Agent(app, client)


def test_a_violation_is_told_after_the_edit_and_handed_back_once(app, agent):
    assert agent.stop() == ""
    edit = {"file_path": ORDER, "old_string": "x = 1", "new_string": "x = DateTime(1)"}
    told = agent.use("Edit", edit, {"originalFile": f"{MODELS}x = 1\n".replace("\n", "\r\n")})
    assert f"{ORDER}:4" in told and told.count("adds forbidden") == 1
    assert agent.write(ORDER, f"{MODELS}x = DateTime(1)\n", f"{MODELS}y = DateTime(1)\n") == ""
    assert agent.stop(active=True) == ""
    assert f"#{app.forbid.pk} Use NaiveDateTime" in agent.stop()
    assert agent.stop() == "" and counts() == {"caught": 1}
    stored = json.dumps(list(Conversation.objects.values_list("told")))
    assert "DateTime" not in stored and "order" not in stored


def test_what_is_mended_excused_or_changed_by_a_command_is_not_handed_back(app, agent):
    assert "db/store.py:3 removes" in agent.write("db/store.py", SAVE, UNSAVED)
    assert agent.write("db/store.py", UNSAVED, SAVE) == ""
    assert agent.write(REFUND, "", NEW_MODEL)
    agent.use("Bash", {"command": f"rm {REFUND}"})
    assert agent.write(ORDER, "", "x = DateTime()\n")
    agent.write(ORDER, "x = DateTime()\n", f"x = DateTime()  # teamlore: allow #{app.forbid.pk}\n")
    assert agent.stop() == "" and counts() == {"caught": 3, "mended": 1}


@pytest.mark.parametrize("order", [1, -1])
def test_a_match_may_move_in_two_edits(agent, order):
    moves = [(ORDER, MODELS, ""), (REFUND, "", MODELS)]
    moves += [("db/store.py", SAVE, ""), ("lib/store.py", "", SAVE)]
    for edit in moves[::order]:
        agent.write(*edit)
    assert agent.stop() == ""


def test_together_waits_for_the_end(agent):
    assert agent.write("app/settings.py", "", "MAIL_SECRET = 1\n") == ""
    assert "needs a change to app/log_filter.py" in agent.stop()
    agent.write("app/log_filter.py", "", "x\n")
    agent.write("app/settings.py", "MAIL_SECRET = 1\n", "MAIL_SECRET = 1\nDB_SECRET = 2\n")
    assert agent.stop() == "" and counts() == {"caught": 1, "mended": 1}


def test_a_file_that_must_not_change_may_be_put_back(app, agent):
    app.approve("a.lock", summary="It is generated", checks=checks("forbid"))
    assert "a.lock changes a file" in agent.write("a.lock", "1", "2")
    assert agent.write("a.lock", "2", "3") == agent.write("a.lock", "3", "1") == agent.stop() == ""
    assert agent.write("a.lock", "1", "2") and agent.stop()


def test_few_of_a_flood_of_violations_are_followed(app, agent):
    flood = "".join(f"x{n} = DateTime({n})\n" for n in range(1_000))
    assert agent.write(ORDER, "", flood)
    assert max(len(row.told) for row in Conversation.objects.all()) == 100
    assert agent.write(ORDER, flood, "") == agent.stop() == ""


def test_copilot_shows_only_what_it_replaced(agent):
    edit = {"path": f"/shop/{ORDER}", "old_str": "a = DateTime()", "new_str": "b = DateTime()"}
    assert agent.use("Edit", edit, caller="copilot") == ""
    assert f"{ORDER} adds" in agent.use("Edit", edit | {"old_str": "a"}, caller="copilot")
    patch = f"*** Begin Patch\n*** Add File: {REFUND}\n+x\n+DateTime()\n*** Update File: {ORDER}\n"
    told = agent.use("apply_patch", f"{patch}@@\n DateTime()\n+y\n*** End Patch", caller="copilot")
    assert f"{REFUND}:2" in told and ORDER + " adds" not in told


@pytest.mark.parametrize(
    "arguments", [{"edits": [7]}, {"content": 7}, {"old_string": None}, {"new_str": "\ud800"}]
)
def test_an_odd_edit_violates_nothing(agent, arguments):
    assert agent.use("Edit", {"file_path": ORDER} | arguments, {"originalFile": []}) == ""
