"""A hook beside a real `run_mcp`, and what becomes of an event that it has no time for."""

import json
import marshal
import os
import signal
import socket
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from pathlib import Path

import pytest

from mcp_bridge.hooks import channel, missed
from mcp_bridge.hooks.answering import Told
from mcp_bridge.hooks.call import HookCall
from mcp_bridge.hooks.listener import answering_hooks
from tests.gitrepo import GitRepo
from tests.mcp_bridge.laptop import (
    CENTS,
    CHARGE,
    SLOW,
    announced,
    hook,
    laptop,
    read_payload,
    run_mcp,
)
from tests.meaning import model_folder

# The hook then cannot answer by itself.
BARE = "sys.modules.update(dict.fromkeys(['json', 'typing', 'pathlib', 'django']))"


def test_run_mcp_answers_hooks_over_a_private_socket_until_it_ends(world, session):
    machine, repo = world
    payload = read_payload(repo, session=session)
    with run_mcp(machine, repo):
        [fields] = announced(machine)
        [file] = (machine.home / "hooks").glob("*.listener")
        folder = Path(fields["address"]).parent
        assert [stat.S_IMODE(each.stat().st_mode) for each in (file, folder)] == [0o600, 0o700]
        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(lambda _: hook(machine, payload, first=BARE), range(6)))
        assert [CHARGE in reply for reply in replies if reply] == [True]

        fresh = read_payload(repo, session="")
        assert CHARGE in hook(machine, fresh, first=BARE)
        other_version = "from mcp_bridge.hooks import channel; channel.VERSION = 'other'"
        assert hook(machine, fresh, first=f"{BARE}; {other_version}") == ""
        assert CHARGE in hook(machine, fresh, first=other_version)
        # It does not answer from its own database for a hook that means another.
        assert hook(machine, fresh, "codex", "--url", "http://127.0.0.1:1") == ""
    assert not announced(machine)
    assert not folder.exists()
    assert hook(machine, payload) == ""


def test_a_hook_answers_by_itself_beside_a_process_that_is_suspended_or_killed(world):
    machine, repo = world
    payload = read_payload(repo, session="")
    hasty = "from mcp_bridge.hooks import channel; channel._GREETING_SECONDS = 0.1"
    with run_mcp(machine, repo) as process:
        process.send_signal(signal.SIGSTOP)
        try:
            assert CHARGE in hook(machine, payload, first=hasty)
        finally:
            process.kill()
    [fields] = announced(machine)
    assert CHARGE in hook(machine, payload)
    assert not announced(machine)
    assert not Path(fields["address"]).parent.exists()


def test_the_relay_answers_hooks_from_the_team_server(world, session, tmp_path):
    server, repo = world
    teammate = laptop(tmp_path)
    teammate.env["TEAMLORE_TOKEN"] = server.run("token", "create", "relay").stdout.strip()
    with server.serve() as url, run_mcp(teammate, repo, "--url", url):
        arguments = (read_payload(repo, session=session), "codex", "--url", url)
        assert hook(teammate, *arguments, first=BARE, env={"TEAMLORE_TOKEN": "another"}) == ""
        assert CHARGE in hook(teammate, *arguments, first=BARE)


def test_what_a_hook_had_no_time_for_comes_with_the_next_event_and_the_doctor_knows(world, session):
    machine, repo = world
    start = read_payload(repo, session=session, hook_event_name="SessionStart")
    assert hook(machine, start, first=SLOW) == ""
    assert hook(machine, read_payload(repo, session=session), first=SLOW) == ""
    assert hook(machine, read_payload(repo, "README.md", session="another")) == ""

    harmless = read_payload(repo, "README.md", session=session)
    reply = hook(machine, harmless)
    assert CENTS in reply
    assert CHARGE in reply
    assert hook(machine, harmless) == ""
    assert not list((machine.home / "hooks").glob("*.missed"))
    report = machine.run("doctor", cwd=repo, check=False).stdout
    assert "warn  missed hooks: 2 hooks ran out of time" in report


def test_a_prompt_is_matched_by_meaning_on_a_laptop(world, session):
    machine, repo = copy(world[0]), world[1]
    machine.env = machine.env | {"TEAMLORE_EMBEDDING_MODEL": model_folder()}
    prompt = "Store the price in dollars as a float"
    payload = read_payload(repo, session=session, hook_event_name="UserPromptSubmit", prompt=prompt)
    assert CENTS not in hook(machine, payload)
    with run_mcp(machine, repo):
        assert CENTS in hook(machine, payload, first=BARE)


def test_cursor_is_briefed_on_every_root(world, session, tmp_path):
    machine, repo = world
    other = GitRepo(tmp_path / "mail", remote="https://git.example.com/acme/mail")
    other.commit({"README.md": "Mail"})
    machine.run("connect", other)
    row = json.dumps({"kind": "convention", "summary": "Mail is plain text"})
    machine.run("import_contexts", "-", "--approve", cwd=other, input=row)
    roots = [str(tmp_path), str(repo), str(other)]
    payload = {"hook_event_name": "sessionStart", "conversation_id": session}
    reply = hook(machine, "\ufeff" + json.dumps(payload | {"workspace_roots": roots}), "cursor")
    assert CENTS in reply
    assert "Mail is plain text" in reply


class Scripted:
    """Answers with each event's first path, and takes its time over `slow.py`."""

    def __init__(self):
        self.may_go_on = threading.Event()

    def ask(self, worktree, event, repo, deadline):
        if event.paths == ("slow.py",):
            self.may_go_on.wait(60)
        return Told(f"About {event.paths[0]}")


@pytest.fixture(params=["unix socket", "loopback, as on Windows"])
def in_process(request, world, tmp_path, monkeypatch):
    """Gives the knowledge, and a function that asks as a hook does."""
    monkeypatch.setenv("TEAMLORE_HOME", str(tmp_path))
    if "Windows" in request.param:
        monkeypatch.delattr(socket, "AF_UNIX")
    state, source = channel.settings("", "")

    def ask(path, seconds=60):
        fields = {"client": "codex", "options": {}, "state": state, "source": source, "folder": ""}
        payload = read_payload(world[1], path).encode()
        fields |= {"payload": payload, "id": os.urandom(6).hex(), "deadline": time.time() + seconds}
        return channel.ask_listener(fields)

    knowledge = Scripted()
    with answering_hooks("", lambda options: knowledge):
        yield knowledge, ask
        knowledge.may_go_on.set()


def test_a_slow_event_holds_up_no_other_and_is_made_up_for(in_process):
    knowledge, ask = in_process
    assert ask("slow.py", seconds=0.3) == b""
    reply = ask("a.py", seconds=2)
    assert b"About a.py" in reply
    assert b"slow.py" not in reply
    knowledge.may_go_on.set()
    assert b"About b.py\\n\\nAbout slow.py" in ask("b.py")
    assert b"slow.py" not in ask("c.py")


@pytest.mark.parametrize("secret", ["password", "greeting"])
def test_each_end_must_know_its_secret(in_process, tmp_path, secret):
    _, ask = in_process
    assert ask("a.py")
    [(file, fields)] = channel.listeners(str(tmp_path / "hooks"))
    Path(file).write_bytes(marshal.dumps(fields | {secret: bytes(channel.SECRET_BYTES)}))
    assert ask("a.py") is None


@pytest.mark.parametrize("is_in_time", [True, False])
def test_a_prompts_answer_by_words_is_not_lost_with_a_late_one_by_meaning(
    world, session, tmp_path, is_in_time
):
    payload = read_payload(
        world[1], session=session, hook_event_name="UserPromptSubmit", prompt="Mend the charge"
    )
    request = {"client": "claude-code", "options": {}, "state": tmp_path, "folder": "", "id": "a"}
    call, outputs = HookCall(request | {"payload": payload.encode()}), []

    class Loading:
        def ask(self, worktree, event, repo, deadline):
            if not event.is_late:
                return Told("by words", is_partial=True, wait=lambda seconds: True)
            outputs.extend([] if is_in_time else [call.finish()])
            return Told("by meaning")

    call.run(Loading, 0)
    output = (outputs or [call.finish()])[0].decode()
    assert "by words" in output and ("by meaning" in output) == is_in_time
    assert missed.any_for(tmp_path, session) != is_in_time
    assert missed.timeouts_since(tmp_path, 0) == []
