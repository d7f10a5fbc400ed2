"""`remember` and `review` at a real terminal, on the local database and against a team server."""

import json
import os
import re
import select
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.gitrepo import GitRepo
from tests.installation import Installation

pty = pytest.importorskip("pty")

RULE = "Never retry a failed charge"


class Screen:
    def __init__(self, terminal, process):
        self.terminal, self.process, self.unread = terminal, process, ""

    def until(self, text):
        """What has been printed up to `text`."""
        while text not in self.unread:
            assert select.select([self.terminal], [], [], 60)[0], f"no {text!r} in {self.unread}"
            printed = os.read(self.terminal, 65536).decode(errors="replace")
            self.unread += re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", printed)
        seen, _, self.unread = self.unread.partition(text)
        return seen + text

    def press(self, keys, until="Q quit"):
        os.write(self.terminal, keys.encode())
        return self.until(until) if until else self.process.wait(60)


class Laptop:
    def __init__(self, installation, folder, server):
        self.installation, self.folder, self.server = installation, folder, server

    def run(self, *arguments, **options):
        return self.installation.run(*arguments, cwd=self.folder, **options)

    @contextmanager
    def terminal(self, *arguments, **variables):
        ours, theirs = pty.openpty()
        env = self.installation.env | {"TERM": "xterm"} | variables
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command = [*self.installation.command, *arguments]
        with subprocess.Popen(command, cwd=self.folder, env=env, **streams) as process:
            try:
                yield Screen(ours, process)
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)

    def pending(self):
        return self.server.json("proposals", "--repo", "acme/shop")

    def contexts(self):
        lines = self.server.run("export_contexts", "--all").stdout.splitlines()
        return list(map(json.loads, lines))


@pytest.fixture(params=["local", "team"])
def laptop(request, installation, tmp_path):
    shop = GitRepo(tmp_path / "shop", remote="git@github.com:acme/shop.git")
    shop.commit({"pay/client.py": "def charge(): ...\n", "jobs/run.py": "x = 1\n"})
    installation.run("connect", shop.path)
    with ExitStack() as running:
        here = installation
        if request.param == "team":
            token = installation.run("token", "create", "t", "--scope", "review").stdout.strip()
            url = running.enter_context(installation.serve())
            here = Installation(tmp_path / "member", TEAMLORE_URL=url, TEAMLORE_TOKEN=token)
        yield Laptop(here, shop.path / "pay", installation)


def test_remember_proposes_and_only_a_person_approves(laptop):
    key = "ghp_" + "Zq3v9XkL2mPq8RtY7wNb4Hc6Jd1Fg5Sa0UeI"
    done = laptop.run("remember", RULE, "--path", "client.py", "--why", f"It bills {key} twice")
    assert ("pending review" in done.stdout, "[REDACTED]" in done.stderr) == (True, True)
    assert "said 2 times" in laptop.run("remember", "Failed charges must not be retried").stdout
    [proposal] = laptop.pending()
    assert (proposal["summary"], proposal["scope_paths"]) == (RULE, ["pay/client.py"])
    assert not any(evidence["verified"] for evidence in proposal["evidence"])

    approve = ("remember", "Use pnpm", "--kind", "convention", "--approve")
    assert "interactive terminal" in laptop.installation.error(*approve, cwd=laptop.folder)
    with laptop.terminal(*approve, GEMINI_CLI="1") as screen:
        screen.until("interactive terminal")
    assert "terminal" in laptop.installation.error("review", cwd=laptop.folder)
    with laptop.terminal(*approve) as screen:
        screen.until("is active in acme/shop")
    [context] = laptop.contexts()
    assert (context["summary"], context["evidence"][0]["verified"]) == ("Use pnpm", True)


def test_review_takes_the_pages_keys(laptop):
    invented = {"path": "pay/client.py", "quote": "Retries bill twice", "verified": False}
    rows = [
        {"summary": RULE, "scope_paths": ["pay/client.py"], "evidence": [invented]},
        {"summary": "Prices are whole cents"},
    ]
    lines = "".join(json.dumps(row | {"kind": "constraint"}) + "\n" for row in rows)
    old = json.dumps({"kind": "decision", "summary": "Retry a failed charge"})
    laptop.server.run("import_contexts", "-", input=lines)
    laptop.server.run("import_contexts", "-", "--approve", input=old)
    with laptop.terminal("review") as screen:
        card = screen.until("Q quit")
        assert RULE in card
        assert "quote not found there" in card
        assert "May contradict context 1" in card
        assert "whole cents" in screen.press("s")
        assert RULE in screen.press("\x1b[200~a pasted remark\x1b[201~u")
        assert "will be superseded" in screen.press("1")
        screen.press("e", until="Esc")
        screen.press("w", until="Why:")
        assert "Why: It bills twice" in screen.press("It bills twice\r")
        assert "Applies to: everywhere" in screen.press("+")
        screen.press("-")
        assert "Context 2 is active" in screen.press("A")
        assert "Why: It bills twice" in screen.press("u")
        screen.press("a")
        screen.press("w", until="Reason:")
        assert "Nothing left to review" in screen.press("Not true\r")
        assert screen.press("q", until=None) == 0
    assert laptop.pending() == []
    assert [(c["status"], c["why"], c["scope_paths"]) for c in laptop.contexts()] == [
        ("superseded", "", []),
        ("active", "It bills twice", ["pay/client.py"]),
    ]


@pytest.mark.parametrize("laptop", ["team"], indirect=True)
def test_without_the_right_to_review_one_keeps_or_drops_ones_own(laptop):
    token = laptop.server.run("token", "create", "agent").stdout.strip()
    for rule in (RULE, "Prices are whole cents"):
        laptop.run("remember", rule)
    with laptop.terminal("review", TEAMLORE_TOKEN=token) as screen:
        assert "approve" not in screen.until("Q quit")
        assert "Dropped" in screen.press("r")
        screen.press("s", until="takes the right to review")
    assert [row["summary"] for row in laptop.pending()] == ["Prices are whole cents"]
