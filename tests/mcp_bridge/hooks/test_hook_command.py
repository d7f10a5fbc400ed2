import json
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.gitrepo import GitRepo
from tests.installation import free_port
from tests.mcp_bridge.laptop import CENTS, CHARGE, hook, laptop, read_payload, shop
from tests.mcp_client import over_stdio


def test_of_hooks_that_fire_together_one_delivers_and_the_checkout_is_untouched(world, session):
    machine, repo = world
    payload = read_payload(repo.path / "pay", "client.py", session)
    with ThreadPoolExecutor() as pool:
        [reply] = filter(None, pool.map(lambda _: hook(machine, payload), range(2)))
    assert list(json.loads(reply)) == ["hookSpecificOutput"]
    assert CHARGE in reply
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_linked_worktree_backslashes_and_the_projects_own_settings(world, session, tmp_path):
    machine, repo = world
    GitRepo(linked := repo.clone(tmp_path / "clone").path, remote="git@git.example.com:acme/shop")
    GitRepo(linked).git("worktree", "add", "-q", str(tmp_path / "tree"))
    foreign = {"DJANGO_SETTINGS_MODULE": "nope", "GIT_DIR": "/nope", "TEAMLORE_LOG_LEVEL": "debug"}
    payload = read_payload(tmp_path / "tree", "pay\\client.py", session)
    assert CHARGE in json.loads(hook(machine, payload, "copilot", env=foreign))["additionalContext"]


def test_claudes_hook_stands_in_for_copilot_unless_that_has_its_own(world, tmp_path):
    machine, _ = world
    clone = shop(tmp_path)
    from_copilot = read_payload(clone, session="", timestamp="2027-01-02T09:00:00Z")
    assert CHARGE in json.loads(hook(machine, from_copilot))["additionalContext"]
    clone.write({".github/hooks/teamlore.json": '{"command": "teamlore hook copilot"}'})
    assert hook(machine, from_copilot) == ""


def test_a_relative_path_is_found_in_any_of_cursors_roots(world, session, tmp_path):
    machine, repo = world
    roots = [str(tmp_path), str(repo)]
    payload = read_payload(repo, session=session, cwd="", workspace_roots=roots)
    assert CHARGE in hook(machine, payload, "cursor")


def test_a_briefing_that_failed_comes_with_the_next_event(world, session):
    machine, repo = world
    start = read_payload(repo, session=session, hook_event_name="SessionStart")
    assert hook(machine, start, first="hook._start_django = lambda _: 1 / 0") == ""
    assert CENTS in hook(machine, read_payload(repo, session=session))


def test_a_client_that_learn_runs_gets_silence(world, session):
    machine, repo = world
    assert hook(machine, read_payload(repo, session=session), env={"TEAMLORE_HEADLESS": "1"}) == ""


def test_an_unconnected_checkout_gets_silence(world, session, tmp_path):
    machine, _ = world
    other = GitRepo(tmp_path / "shop", remote="https://git.example.com/hobby/shop")
    assert hook(machine, read_payload(other, session=session)) == ""
    assert hook(machine, read_payload(tmp_path, hook_event_name="SessionStart")) == ""


def test_the_briefing_has_the_notebook_that_another_client_wrote(world, session):
    machine, repo = world
    notes = "## Refunds\n" + "Half done. " * 500 + "\nNext: the receipt"
    with over_stdio(machine, cwd=repo) as agent:
        agent.call("init_project", projectPath=str(repo))
        agent.call("update_memory", projectIdOrPath=str(repo), sections={"active_context": notes})
    reply = hook(machine, read_payload(repo, session=session, hook_event_name="SessionStart"))
    text = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    assert text.index(CENTS) < text.index("personal notes") < text.index("\n> ## Refunds")
    assert "> Next: the receipt" in text
    assert len(text) < 2_500


def test_geminis_transcript_shows_its_compaction(world, session, tmp_path):
    machine, repo = world
    transcript = tmp_path / "chat.jsonl"
    fields = {"hook_event_name": "AfterTool", "transcript_path": str(transcript)}
    payload = read_payload(repo, session=session, **fields)
    assert CHARGE in hook(machine, payload, "gemini")
    reply = [{"text": "Got it. Thanks for the additional context!"}]
    transcript.write_text(json.dumps({"type": "gemini", "content": reply}, separators=",:"))
    again = hook(machine, payload, "gemini")
    assert CHARGE in again
    assert CENTS in again


def test_a_long_write_does_not_keep_context_from_the_agent(world, session):
    machine, repo = world
    with closing(sqlite3.connect(machine.home / "teamlore.sqlite3")) as database:
        database.execute("BEGIN IMMEDIATE")
        assert CHARGE in hook(machine, read_payload(repo, session=session))


@pytest.mark.parametrize(
    "arguments", [["--bogus"], ["nobody"], ["claude-code", "--url"], ["codex", "--url=ftp://x"]]
)
def test_bad_arguments_end_in_silence(world, session, arguments):
    machine, repo = world
    assert hook(machine, read_payload(repo, session=session), *arguments) == ""


@pytest.mark.parametrize(
    "payload", ["", "\0ÿ", "[]", "[" * 10**5, '{"hook_event_name": 7}'], ids=len
)
def test_garbage_ends_in_silence(world, payload):
    assert hook(world[0], payload) == ""


def test_bad_settings_and_a_missing_or_broken_database_end_in_silence(world, session, tmp_path):
    machine, repo = world
    payload = read_payload(repo, session=session)
    assert hook(machine, payload, env={"TEAMLORE_DEBUG": "perhaps"}) == ""
    assert hook(machine, payload, "codex", "--home", str(tmp_path / "none")) == ""
    assert not (tmp_path / "none").exists()
    (empty := tmp_path / "teamlore.sqlite3").touch()
    assert hook(machine, payload, "codex", "--home", str(tmp_path)) == ""
    assert empty.stat().st_size == 0


def test_a_server_that_never_answers_and_input_that_never_ends_are_given_up(world):
    machine, repo = world
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        command = [*machine.command, "hook", "codex", "--url", url]
        options = {"env": machine.env | {"TEAMLORE_TOKEN": "t"}, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, stdin=subprocess.PIPE, **options) as waiting:
            done = subprocess.run(command, input=read_payload(repo).encode(), timeout=8, **options)
            assert (done.returncode, done.stdout, waiting.wait(8)) == (0, b"", 0)


def test_a_team_server_answers_a_hook_that_has_no_django_or_database(world, session, tmp_path):
    server, repo = world
    teammate = laptop(tmp_path)
    env = {
        "TEAMLORE_TOKEN": server.run("token", "create", "hook", "--scope", "read").stdout.strip()
    }
    payload = read_payload(repo, session=session)
    dead = f"http://127.0.0.1:{free_port()}"
    assert hook(teammate, payload, "codex", "--url", dead, env=env) == ""
    with server.serve() as url:
        arguments = ("codex", "--url", url)
        assert hook(teammate, payload, *arguments, env={"TEAMLORE_TOKEN": "wrong"}) == ""
        assert CHARGE in hook(teammate, payload, *arguments, env=env)
        assert hook(teammate, payload, *arguments, env=env) == ""
    assert [each.name for each in teammate.home.iterdir()] == ["hooks"]
