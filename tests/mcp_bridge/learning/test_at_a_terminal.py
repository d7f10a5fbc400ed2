"""`learn` as a real process, with a person at a pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.installation import Installation, eventually, free_port
from tests.learning import calls_made, converse, install

RULE = "Old mobile apps still read the total field."


class Terminal:
    def __init__(self, process, side):
        self.process, self.side, self.shown = process, side, ""

    def answer(self, question, typed=None):
        """Returns what was shown up to the question."""
        while question not in self.shown:
            assert select.select([self.side], [], [], 60)[0], self.shown
            try:
                self.shown += os.read(self.side, 9_999).decode(errors="replace")
            except OSError:
                pytest.fail(f"It ended without {question!r}:\n{self.shown}")
        before, _, self.shown = self.shown.partition(question)
        if typed is not None:
            os.write(self.side, f"{typed}\n".encode())
        return before


@contextmanager
def at_terminal(installation, *arguments):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = [*installation.command, *map(str, arguments)]
    with subprocess.Popen(command, env=installation.env, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)


@pytest.fixture
def laptop(home, checkout, installation):
    installation.env |= {"HOME": str(home), "PATH": str(home / "bin")}
    installation.run("connect", checkout)
    install(home, "claude")
    converse(home, "claude-code", checkout, f"Rule: {RULE}")
    return installation


def test_it_asks_first_and_ends_in_the_review(laptop, home):
    with at_terminal(laptop, "learn") as terminal:
        assert "To Claude Code: 1 call" in terminal.answer("Send it? [y/N]", "")
        terminal.answer("Nothing was sent.")
    assert calls_made(home) == []
    with at_terminal(laptop, "learn") as terminal:
        terminal.answer("Send it?", "y")
        terminal.answer("1 new.")
        terminal.answer(RULE)


def test_up_offers_it_and_then_serves(laptop, checkout):
    with at_terminal(laptop, "up", "--port", free_port()) as terminal:
        terminal.answer("Attach Claude Code", "n")
        terminal.answer("Send it?", "y")
        terminal.answer("Serving")
    assert [p["summary"] for p in laptop.json("proposals", cwd=checkout)] == [RULE]


def test_ctrl_c_ends_the_client_and_the_next_run_resumes(laptop, home, checkout):
    converse(home, "claude-code", checkout, *[f"Slow {'words ' * 550}"] * 20)
    # A suite started in the background inherits an ignored SIGINT, and would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pause = "open(f'{home}/pid', 'w').write(str(os.getpid())); import time; time.sleep(60)"
    install(home, "claude", first=f"if not rules: {pause}")
    with at_terminal(laptop, "learn", "--yes") as terminal:
        client = int(eventually(lambda: (home / "pid").exists() and (home / "pid").read_text()))
        assert "Another `teamlore learn`" in laptop.error("learn", "--yes", cwd=checkout)
        terminal.process.send_signal(signal.SIGINT)
        terminal.answer("Stopped after 1 call: 1 new.")
        assert terminal.process.wait(20) == 130
    with pytest.raises(ProcessLookupError):
        os.kill(client, 0)
    [left] = laptop.json("learn", "--dry-run", cwd=checkout)
    assert left["prompt"].replace("@", "＠") == calls_made(home)[1]["prompt"]


def test_a_team_server_gets_only_proposals_and_no_quote_unseen(laptop, home, checkout, tmp_path):
    server, token = laptop, laptop.run("token", "create", "laptop").stdout.strip()
    converse(home, "claude-code", checkout, "Rule: Never tell Bob about the layoffs.")
    (tmp_path / "notes.md").write_text("Rule: Invoices are never deleted.\n")

    def queue():
        return sorted(proposal["summary"] for proposal in server.json("proposals", cwd=checkout))

    with server.serve() as url:
        member = Installation(tmp_path / "member", TEAMLORE_URL=url, TEAMLORE_TOKEN=token)
        assert "where the database is" in member.error("learn", "--from", "queue", cwd=checkout)
        both = ("learn", tmp_path / "notes.md", "--from", "conversations", "--yes")
        assert "2 from your conversations wait" in member.run(*both, cwd=checkout).stderr
        assert queue() == ["Invoices are never deleted."]

        with at_terminal(member, "review") as terminal:
            assert f"> {RULE}" in terminal.answer("[s]end", "s")
            assert "layoffs" in terminal.answer("[s]end", "d")
        assert queue() == ["Invoices are never deleted.", RULE]
        assert "nothing new" in member.run(*both, cwd=checkout).stdout
    assert len(calls_made(home)) == 2 and not list(member.home.glob("*.sqlite3"))


def test_a_members_run_of_several_calls_reaches_the_server(laptop, checkout, tmp_path):
    server, token = laptop, laptop.run("token", "create", "laptop").stdout.strip()
    rules = ["Invoices are never deleted.", "Prices are whole cents."]
    for number, rule in enumerate(rules):
        filler = "".join(f"Item {number}.{n} was discussed at length.\n" for n in range(1_000))
        (tmp_path / f"notes{number}.md").write_text(f"Rule: {rule}\n{filler}")
    with server.serve() as url:
        member = Installation(tmp_path / "member", TEAMLORE_URL=url, TEAMLORE_TOKEN=token)
        said = member.run("learn", *tmp_path.glob("notes?.md"), "--yes", cwd=checkout).stdout
        assert "Made 2 calls: 2 new." in said
        assert sorted(p["summary"] for p in server.json("proposals", cwd=checkout)) == rules
