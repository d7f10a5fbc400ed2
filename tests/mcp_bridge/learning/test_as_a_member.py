"""A member's commands, in a checkout that `setup` has pointed at a team server."""

from contextlib import ExitStack

import pytest

from tests.gitrepo import GitRepo
from tests.installation import Installation, eventually, free_port
from tests.learning import calls_made, converse, install
from tests.mcp_bridge.learning.test_at_a_terminal import at_terminal

RULE = "Invoices are never deleted."


@pytest.fixture
def server(home, checkout, installation):
    installation.run("connect", checkout)
    installation.token = installation.run("token", "create", "laptop").stdout.strip()
    return installation


@pytest.fixture
def member(home, tmp_path):
    install(home, "claude")
    return Installation(tmp_path / "member", XDG_CONFIG_HOME=str(tmp_path / "config"))


def set_up(member, server, url, checkout, *more):
    options = ("--url", url, "--token", server.token, "--client", "claude-code")
    member.run("setup", *options, *more, cwd=checkout)


def queue(server, checkout):
    return sorted(proposal["summary"] for proposal in server.json("proposals", cwd=checkout))


def test_commands_go_to_the_server_that_was_set_up(server, member, checkout, tmp_path):
    (tmp_path / "notes.md").write_text(f"Rule: {RULE}\n")
    with server.serve() as url:
        set_up(member, server, url, checkout)
        member.run("remember", "Prices are whole cents", cwd=checkout)
        member.run("learn", tmp_path / "notes.md", "--yes", cwd=checkout)
        assert member.json("check_diff", cwd=checkout)["repo"] == "acme/shop"
        member.run("export_rules", cwd=checkout)
        with at_terminal(member, "review") as terminal:
            terminal.answer("2 left")
        assert not list(member.home.glob("*.sqlite3"))
        assert f"team server at {url}" in member.error("proposals", cwd=checkout)

    # The server's own machine has the committed config and no token.
    server.run("remember", "Refunds need a ticket", cwd=checkout)
    assert queue(server, checkout) == [RULE, "Prices are whole cents", "Refunds need a ticket"]
    newcomer = Installation(tmp_path / "newcomer")
    assert f"teamlore setup --url {url}" in newcomer.error("remember", RULE, cwd=checkout)


def test_a_reviewers_token_overrides_the_one_stored_for_agents(server, member, checkout):
    with server.serve() as url:
        set_up(member, server, url, checkout)
        with at_terminal(member, "review") as terminal:
            terminal.answer("set TEAMLORE_TOKEN")
        made = server.run("token", "create", "reviews", "--scope", "review")
        member.env["TEAMLORE_TOKEN"] = made.stdout.strip()
        with at_terminal(member, "remember", RULE, "--approve") as terminal:
            terminal.answer("is active in acme/shop")


def test_the_repository_that_setup_named_is_used(server, member, checkout, tmp_path):
    copy = GitRepo(tmp_path / "copy")
    copy.commit({"pay/client.py": "pass\n"}, "Start")
    with server.serve() as url:
        set_up(member, server, url, copy, "--repo", "acme/shop")
        member.run("remember", RULE, "--path", "client.py", cwd=tmp_path / "copy/pay")
    [proposal] = server.json("proposals", cwd=checkout)
    assert proposal["scope_paths"] == ["pay/client.py"]


def test_review_opens_while_learn_is_at_work(server, member, home, checkout):
    converse(home, "claude-code", checkout, f"Rule: {RULE}")
    install(home, "claude", first="import time; time.sleep(60)")
    with server.serve() as url:
        set_up(member, server, url, checkout)
        with member.process("learn", "--yes", cwd=checkout):
            eventually(lambda: calls_made(home))
            with at_terminal(member, "review") as terminal:
                terminal.answer("Nothing more of yours is waiting.")


def test_what_was_agreed_while_the_server_was_down_is_sent_later(server, member, home, checkout):
    converse(home, "claude-code", checkout, f"Rule: {RULE}")
    port = free_port()
    with ExitStack() as running:
        set_up(member, server, running.enter_context(server.serve(port)), checkout)
        with at_terminal(member, "learn", "--yes") as terminal:
            terminal.answer("[s]end")
            running.close()
            terminal.answer("[q]uit", "s")
            terminal.answer("cannot be reached")
    with server.serve(port), at_terminal(member, "review") as terminal:
        terminal.answer(RULE)
    assert queue(server, checkout) == [RULE]
