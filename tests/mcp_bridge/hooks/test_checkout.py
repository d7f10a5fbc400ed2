"""Which files an event concerns. Their names are all that a team server gets of a tool call."""

import pytest

from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks.checkout import placements
from mcp_bridge.hooks.payloads import read_event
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
