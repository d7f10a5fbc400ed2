"""Which files an event concerns. Their names are all that a team server gets of a tool call."""

import json
import time

import pytest

from ingestion.git import find_worktree
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks.checkout import placements
from mcp_bridge.hooks.payloads import read_event
from mcp_bridge.hooks.remote import RemoteKnowledge
from mcp_bridge.team_server import TeamServer
from tests.mcp_bridge.laptop import shop


@pytest.fixture
def repo(tmp_path):
    repo = shop(tmp_path)
    repo.write({"pay/[id]/page.tsx": "", "pay/refund.py": ""})
    return repo


def placed(folder, command, **more):
    tool = {"tool_name": "Shell", "tool_input": {"command": command} | more}
    event = read_event(CLIENTS["cursor"], {"hook_event_name": "postToolUse"} | tool)
    return [each for found in placements(event._replace(folder=str(folder))) for _, each in found]


@pytest.mark.parametrize(
    "command",
    [
        "grep -nA 3 secret pay/client.py",
        "awk -i inplace '{print secret}' pay/client.py",
        "[[ a > secret ]] && cat pay/client.py",
        "python -c \"open('pay/client.py', 'w').write('secret.key')\"",
    ],
)
def test_a_word_that_names_no_file_goes_no_further(repo, command):
    [event] = placed(repo, command)
    assert event.paths == ("pay/client.py",)


def test_a_deleted_file_still_counts(repo):
    [event] = placed(repo, "rm pay/gone.py")
    assert event.tool.edited == ("pay/gone.py",)


def test_patterns_are_expanded(repo):
    [event] = placed(repo, "sed -i s/a/b/ pay/*.py; cat pay/[id]/*")
    assert event.tool.edited == ("pay/client.py", "pay/refund.py")
    assert event.paths == (*event.tool.edited, "pay/[id]/page.tsx")


@pytest.mark.parametrize(
    ("reported", "command", "more"),
    [
        ("", "cd .. && cat pay/client.py", {}),
        ("pay", "cd ../pay && cat client.py", {}),
        ("pay", "cat pay/client.py; cd pay", {}),
        ("", "cat client.py", {"cwd": "pay"}),
    ],
)
def test_a_file_is_found_from_where_the_command_ran(repo, reported, command, more):
    [event] = placed(repo.path / reported, command, **more)
    assert event.paths == ("pay/client.py",)


def test_what_find_prints_is_read_without_ignored_files(repo):
    repo.write({".gitignore": "build/\n", "build/client.py": ""})
    [event] = placed(repo, "find . -name 'c*.py' -print0 | xargs -0 cat")
    assert event.paths == ("pay/client.py",)


@pytest.mark.parametrize(
    "command",
    [
        "grep -rl x . | xargs sed -i s/x/y/",
        "sed -i s/x/y/ $(git grep -l x)",
        'for f in $(rg -l x); do perl -pi -e s/x/y/ "$f"; done',
        "find pay -name '*.py' -exec sed -i s/x/y/ {} +",
    ],
)
def test_files_that_a_command_does_not_name_are_those_that_changed_as_it_ran(
    repo, command, monkeypatch
):
    repo.commit()
    repo.write({"pay/refund.py": "y\n"})
    [event] = placed(repo, command)
    assert event.paths == event.tool.edited == ("pay/refund.py",)
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert placed(repo, command) == []


@pytest.mark.parametrize("command", ["rm pay/r*.py", "find pay -name 'r*' -delete"])
def test_a_pattern_means_the_files_that_it_deleted(repo, command):
    repo.commit()
    repo.write({"pay/refund.py": None})
    [event] = placed(repo, command)
    assert event.tool.edited == ("pay/refund.py",)


@pytest.mark.parametrize("new", ["client.py", "billing/gateway.py"])
def test_a_file_keeps_its_old_name_after_a_plain_move(repo, new):
    lines = "".join(f"line{n}\n" for n in range(10))
    repo.commit({"pay/client.py": lines, "pay/refund.py": "other\n"})
    repo.write({"pay/client.py": None, "pay/refund.py": None, new: lines + "x\n", "new.py": "y\n"})
    assert placed(repo, f"cat {new}")[0].paths == (new, "pay/client.py")
    assert placed(repo, "cat new.py")[0].paths == ("new.py",)
    repo.write({"pay/client.py": lines, "copy.py": lines})
    assert placed(repo, "cat copy.py")[0].paths == ("copy.py",)


@pytest.mark.parametrize(
    "index_format", ["--index-version=2", "--index-version=4", "--split-index"]
)
def test_a_tracked_file_is_no_move_of_a_deleted_one_like_it(repo, index_format):
    lines = "".join(f"line{n}\n" for n in range(10))
    repo.commit({"pay/client.py": lines, "pay/refund.py": lines})
    repo.git("update-index", index_format)
    repo.write({"pay/client.py": None})
    assert placed(repo, "cat pay/refund.py")[0].paths == ("pay/refund.py",)


def test_a_server_gets_no_name_or_prompt_until_it_confirms_the_checkout(repo, tmp_path):
    sent, status = [], 404

    class Server(TeamServer):
        def send(self, method, path, body, timeout):
            sent.append(json.dumps(body))
            return status, {"text": ""}

    [event] = placed(repo, "cat pay/client.py")
    knowledge = RemoteKnowledge(Server("http://127.0.0.1", "token"), tmp_path / "state")
    worktree = find_worktree(repo.path)
    for each in (event, event._replace(prompt="Mend the client")):
        assert knowledge.ask(worktree, each, "", 0) is None
    assert not any(word in body for body in sent for word in ("client.py", "Mend", str(repo.path)))
    sent[:], status = [], 200
    for _ in range(2):
        knowledge.ask(worktree, event, "", 0)
    assert ["client.py" in body for body in sent] == [False, True, True]


def test_a_file_behind_a_link_goes_by_both_names(repo):
    (repo.path / "billing").symlink_to("pay")
    [event] = placed(repo, "echo x >> billing/client.py")
    assert event.tool.edited == ("billing/client.py", "pay/client.py")
