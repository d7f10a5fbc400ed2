import pytest

from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks import MARKER
from mcp_bridge.hooks.checkout import placements
from mcp_bridge.hooks.payloads import (
    END_OF_TURN,
    FILES,
    PROMPT,
    RESTART,
    START,
    Event,
    calling_client,
    read_event,
    reply,
)
from mcp_bridge.hooks.remote import RemoteKnowledge
from mcp_bridge.team_server import TeamServer
from tests.gitrepo import GitRepo

CLAUDE = CLIENTS["claude-code"]
PATCH = "*** Begin Patch\n*** Update File: a.py\n-old\n+new\n*** End Patch"


def paths_of(tool, arguments):
    payload = {"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": arguments}
    event = read_event(CLAUDE, payload)
    return list(event.paths) if event else []


@pytest.mark.parametrize(
    ("tool", "arguments", "paths"),
    [
        ("Read", {"file_path": "/r/a.py"}, ["/r/a.py"]),
        ("NotebookEdit", {"notebook_path": "a.ipynb"}, ["a.ipynb"]),
        ("view", {"path": "a.py"}, ["a.py"]),
        ("read_file", {"filePath": "a.py"}, ["a.py"]),
        ("read_many_files", {"include": ["a.py", "b.py"]}, ["a.py", "b.py"]),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a.py"}]}, ["a.py"]),
        ("apply_patch", {"command": PATCH}, ["a.py"]),
        ("apply_patch", PATCH, ["a.py"]),
        ("shell", {"command": ["bash", "-lc", "cat a.py"], "workdir": "pay"}, ["pay/a.py"]),
        ("Grep", {"pattern": "x", "path": "pay/a.py"}, ["pay/a.py"]),
        ("Grep", {"pattern": "x", "paths": "pay/a.py"}, ["pay/a.py"]),
        ("Grep", {"pattern": "x", "path": "/r/.github"}, []),
        ("grep_search", {"includePattern": "**/*.py"}, []),
        ("Glob", {"path": "a.py"}, []),
        ("teamlore-get_context", {"paths": ["a.py"]}, []),
        ("Read", {"file_path": 7}, []),
        ("Read", None, []),
    ],
)
def test_paths_of_a_tool_call(tool, arguments, paths):
    assert paths_of(tool, arguments) == paths


@pytest.mark.parametrize(
    ("tool", "arguments", "written"),
    [
        ("Write", {"file_path": "a.py", "content": "new"}, "new"),
        ("Write", {"path": "a.py", "file_text": "new"}, "new"),
        ("Edit", {"file_path": "a.py", "old_string": "old", "new_string": "new"}, "new"),
        ("Edit", {"path": "a.py", "old_str": "old", "new_str": ""}, ""),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"new_string": "new"}] * 2}, "new\nnew"),
        ("apply_patch", {"command": PATCH}, "new"),
        ("Bash", {"command": "cat b.py; echo new >> a.py"}, "new"),
    ],
)
def test_what_an_edit_wrote_is_known_and_is_not_for_a_server(tool, arguments, written):
    payload = {"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": arguments}
    event = read_event(CLAUDE, payload)
    assert (event.tool.edited, event.tool.written) == (("a.py",), written)
    assert "new" not in str(event.for_server())


@pytest.mark.parametrize(
    ("client", "name", "fields"),
    [
        ("claude-code", "Stop", {"decision": "block", "reason": "x"}),
        ("codex", "Stop", {"decision": "block", "reason": "x"}),
        ("gemini", "AfterAgent", {"decision": "block", "reason": "x"}),
        ("cursor", "stop", {"followup_message": "x"}),
    ],
)
def test_the_reply_that_makes_an_agent_go_on(client, name, fields):
    payload = {"hook_event_name": name}
    assert read_event(CLIENTS[client], payload).kind == END_OF_TURN
    assert reply(CLIENTS[client], payload, "x") == fields
    assert reply(CLIENTS[client], payload, "") == {}


@pytest.mark.parametrize(
    ("fields", "may_go_on"),
    [
        ({"stop_hook_active": False}, True),
        ({"stop_hook_active": True}, False),
        ({"status": "completed", "loop_count": 0}, True),
        ({"status": "completed", "loop_count": 1}, False),
        ({"status": "aborted", "loop_count": 0}, False),
    ],
)
def test_a_turn_goes_on_only_once_and_never_after_the_user_stopped_it(fields, may_go_on):
    assert read_event(CLAUDE, {"hook_event_name": "Stop"} | fields).may_go_on == may_go_on


def test_our_own_text_is_no_prompt():
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": f"{MARKER} Mend pay/a.py"}
    assert read_event(CLIENTS["copilot"], payload) is None


def test_a_prompt_is_the_users_own_words_and_the_files_it_names():
    prompt = (
        "<hook_context>- [#1] Said before</hook_context>\n\nFix @pay/client.py, see http://a.b/c.d"
    )
    event = read_event(CLIENTS["gemini"], {"hook_event_name": "BeforeAgent", "prompt": prompt})
    assert (event.kind, event.paths) == (PROMPT, ("pay/client.py",))
    assert event.prompt.startswith("Fix")


@pytest.mark.parametrize(("typed", "kept"), [("Continue.", ""), ("缓存清理", "缓存清理")])
def test_a_prompt_of_one_english_word_is_not_searched_for(typed, kept):
    assert (
        read_event(CLAUDE, {"hook_event_name": "UserPromptSubmit", "prompt": typed}).prompt == kept
    )


@pytest.mark.parametrize(("source", "kind"), [("resume", START), ("compact", RESTART)])
def test_only_a_start_that_lost_the_history_starts_afresh(source, kind):
    assert read_event(CLAUDE, {"hook_event_name": "SessionStart", "source": source}).kind == kind


def test_a_subagent_has_a_conversation_of_its_own():
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_input": {"path": "a"}}
    main, sub = read_event(CLAUDE, payload), read_event(CLAUDE, payload | {"agent_id": "x"})
    assert main.kind == sub.kind == FILES
    assert main.conversation != sub.conversation


def test_a_client_that_runs_claudes_hooks_gets_its_own_form_of_reply():
    payload = {"hook_event_name": "PostToolUse"}
    copilot = calling_client(CLAUDE, payload | {"timestamp": "2027-01-02T09:00:00Z"})
    cursor = calling_client(CLAUDE, payload | {"cursor_version": "2"})
    assert reply(copilot, payload, "x")["additionalContext"] == "x"
    assert reply(cursor, payload, "x") == {"additional_context": "x"}
    assert reply(calling_client(CLAUDE, payload), payload, "x") == {
        "hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "x"}
    }


def test_a_prompt_is_not_sent_from_a_checkout_that_the_server_does_not_know():
    sent = []

    class Unaware(TeamServer):
        def send(self, method, path, body, **options):
            sent.append(body)
            return 404, {"detail": "This checkout is not connected."}

    event = Event(PROMPT, "codex", "c", ("diary.md",), "Edit diary.md, my secret")
    assert RemoteKnowledge(Unaware("http://127.0.0.1", "token"), "").ask(None, event, "", 0) is None
    assert "diary" not in str(sent)


def placed_paths(command, folder):
    payload = {"hook_event_name": "PostToolUse", "tool_input": {"command": command}}
    event = read_event(CLAUDE, payload)._replace(folder=str(folder))
    [[(_, placed)]] = placements(event)
    return placed.paths


@pytest.mark.parametrize("folder", ["", "shop"])
@pytest.mark.parametrize(
    "command",
    [
        "cd ./shop/ && cat a.py",
        "cat shop/a.py; cd shop",
        'cat "$(git rev-parse --show-toplevel)/shop/a.py"',
    ],
)
def test_a_read_is_placed_whether_or_not_the_folder_followed_cd(tmp_path, command, folder):
    repo = GitRepo(tmp_path / "shop")
    repo.commit({"shop/a.py": "x = 1\n"})
    assert placed_paths(command, repo.path / folder) == ("shop/a.py",)


def test_a_file_also_goes_by_the_name_that_it_had_before_git_mv(tmp_path):
    repo = GitRepo(tmp_path)
    repo.commit({"pay/a.py": "x = 1\n"})
    assert placed_paths("cat pay/a.py", tmp_path) == ("pay/a.py",)
    repo.git("mv", "pay", "billing")
    assert placed_paths("cat billing/a.py", tmp_path) == ("billing/a.py", "pay/a.py")


def test_the_end_of_a_long_prompt_is_read_but_not_sent():
    typed = f"Look at this. {'log ' * 1_000}\nMend the charge."
    event = read_event(CLAUDE, {"hook_event_name": "UserPromptSubmit", "prompt": typed})
    assert event.prompt.endswith("Mend the charge.") and len(event.prompt) <= 2_000
    assert typed.startswith(event.for_server()["prompt"])
