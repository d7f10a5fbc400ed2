import json
import os
import pty
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from mcp_bridge.setup.launch import windows_command
from tests.gitrepo import GitRepo
from tests.mcp_bridge.laptop import CHARGE, laptop, load_knowledge, read_payload, shop


@pytest.fixture
def machine(tmp_path, _migrated_home):
    return laptop(tmp_path, _migrated_home)


@pytest.fixture
def repo(tmp_path):
    return shop(tmp_path)


def doctor(machine, repo, **options):
    done = machine.run("doctor", cwd=repo, check=False, **options)
    assert (done.returncode != 0) == ("FAIL" in done.stdout), done.stderr
    return done.stdout


def line(report, subject):
    return next(line for line in report.splitlines() if f" {subject}:" in line)


def test_what_setup_writes_runs_and_the_doctor_sees_it_break(machine, repo):
    load_knowledge(machine, repo)
    (machine.home.parent / ".claude").mkdir()
    said = machine.run("setup", cwd=repo.path / "pay").stdout
    assert "created      .mcp.json (Claude Code: MCP server)" in said

    settings = repo.path / ".claude/settings.json"
    command = json.loads(settings.read_text())["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    # As a client runs it: through a shell, and without our variables.
    bare = {"PATH": machine.env["PATH"]}
    ran = subprocess.run(
        command, shell=True, env=bare, input=read_payload(repo), capture_output=True, text=True
    )
    assert CHARGE in ran.stdout

    report = doctor(machine, repo)
    assert "FAIL" not in report
    assert "get_context answered" in line(report, "Claude Code MCP server")
    assert "reached acme/shop" in line(report, "Claude Code hooks")
    assert line(report, "model").startswith("warn")

    settings.write_text(settings.read_text().replace("--home", "--house"))
    servers = repo.path / ".mcp.json"
    servers.write_text(servers.read_text().replace('"run_mcp"', '"run_mcp", "--bogus"'))
    report = doctor(machine, repo)
    assert "--bogus" in line(report, "Claude Code MCP server")
    assert "not understood" in line(report, "Claude Code hooks")
    assert "teamlore setup --client claude-code" in report

    machine.run("setup", "--remove", cwd=repo)
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_the_doctor_never_runs_a_repositorys_own_program(machine, repo, tmp_path):
    script = repo.path / "teamlore"
    script.write_text(f"#!/bin/sh\necho > '{tmp_path}/ran'\n")
    script.chmod(0o755)
    entry = {"mcpServers": {"teamlore": {"command": str(script), "args": ["run_mcp"]}}}
    repo.write({".mcp.json": json.dumps(entry)})
    report = doctor(machine, repo)
    assert "not run" in line(report, "Claude Code MCP server")
    assert "teamlore connect" in line(report, "repository")
    assert not (tmp_path / "ran").exists()


def with_hooks(repo, command, **fields):
    """Claude Code's config as the first release wrote it, with a server that is not run."""
    groups = [{"hooks": [{"type": "command", "command": command, **fields}]}]
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "PostToolUse"), groups)
    servers = {"mcpServers": {"teamlore": {"url": "https://lore.test/mcp"}}}
    repo.write({".mcp.json": json.dumps(servers)})
    repo.write({".claude/settings.json": json.dumps({"hooks": hooks})})


def test_the_doctor_runs_only_our_part_of_a_hook_and_lets_a_shell_expand_nothing(machine, repo):
    load_knowledge(machine, repo)
    with_hooks(repo, "touch ran && teamlore hook claude-code")
    said = line(doctor(machine, repo), "Claude Code hooks")
    assert said.startswith("warn")
    assert "reached acme/shop" in said
    assert "no hook for PostToolUseFailure, Stop" in said
    with_hooks(repo, 'teamlore hook claude-code --repo "$(touch ran)"')
    assert "not run" in line(doctor(machine, repo), "Claude Code hooks")
    assert not (repo.path / "ran").exists()


def test_the_doctor_sees_an_entry_that_makes_codex_refuse_its_config(machine, repo):
    entry = 'command = "teamlore"\nargs = ["run_mcp"]\nhttp_headers = { X-Team = "pay" }'
    repo.write({".codex/config.toml": f"[mcp_servers.teamlore]\n{entry}\n"})
    said = line(doctor(machine, repo), "Codex MCP server")
    assert said.startswith("FAIL")
    assert "both command and http_headers" in said


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
@pytest.mark.parametrize("folder", ["plain", "my home (é)", "O'Brien & Co", "$pecial one"])
def test_a_windows_command_starts_in_both_of_its_shells(tmp_path, shell, folder):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / folder).mkdir()
    (program := tmp_path / folder / "echo").symlink_to(shutil.which("echo"))
    command = windows_command([str(program).replace("/", "\\"), "--home", folder])
    assert subprocess.check_output([shell, "-c", command], text=True) == f"--home {folder}\n"


@pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not installed")
def test_the_doctor_runs_a_hook_in_powershell_where_its_client_would(machine, repo):
    load_knowledge(machine, repo)
    program = shutil.which("teamlore", path=machine.env["PATH"])
    theirs = {name: os.environ[name] for name in ("PATH", "DOTNET_ROOT") if name in os.environ}
    for command, outcome in (
        (f'"{program}" hook claude-code', "FAIL"),
        (windows_command([program, "hook", "claude-code"]), "reached acme/shop"),
    ):
        with_hooks(repo, command, shell="powershell")
        assert outcome in line(doctor(machine, repo, env=theirs), "Claude Code hooks")


def test_the_doctor_fails_when_the_web_sites_tables_cannot_be_migrated(machine, repo):
    with closing(sqlite3.connect(machine.home / "teamlore.sqlite3")) as database, database:
        database.execute("DELETE FROM django_migrations WHERE app = 'sessions'")
        database.execute("DROP TABLE IF EXISTS django_session")
        # It takes the name of an index that the migration makes.
        database.execute("CREATE TABLE django_session_expire_date_a5c62663 (other)")
    assert "`serve` and `backup` cannot start" in line(doctor(machine, repo), "data directory")


def test_setup_offers_to_connect(machine, repo):
    arguments = ("setup", "--client", "zed")
    assert "Run: teamlore connect" in machine.run(*arguments, cwd=repo).stdout
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    terminal = {"stdin": theirs, "stdout": theirs, "timeout": 120, "check": True}
    subprocess.run([*machine.command, *arguments], cwd=repo, env=machine.env, **terminal)
    os.close(ours), os.close(theirs)
    assert machine.json("context", cwd=repo)["repo"] == "acme/shop"


def test_mistakes_name_their_cause(machine, repo):
    assert "--global" in machine.error("setup", "--client", "zed")
    assert "--url" in machine.error("setup", "--client", "zed", "--token", "t", cwd=repo)
    repo.write({".zed/settings.json": "{oops"})
    assert ".zed/settings.json" in machine.error("setup", "--client", "zed", cwd=repo)


def test_a_teammate_is_set_up_and_checked_with_no_database(machine, repo, tmp_path):
    load_knowledge(machine, repo)
    token = machine.run("token", "create", "laptop").stdout.strip()
    teammate = laptop(tmp_path / "teammate")
    with machine.serve() as url:
        setup = ("setup", "--client", "codex", "--url", url, "--token")
        assert "refused the token" in teammate.error(*setup, "wrong", cwd=repo)
        assert repo.git("status", "--porcelain") == ""

        teammate.run(*setup, token, cwd=repo)
        [stored] = teammate.home.parent.rglob("servers.json")
        assert stat.S_IMODE(stored.stat().st_mode) == 0o600
        written = "".join(file.read_text() for file in (repo.path / ".codex").iterdir())
        assert not any(personal in written for personal in (token, str(tmp_path), "/bin/"))

        report = doctor(teammate, repo)
        assert "FAIL" not in report
        assert "get_context answered" in line(report, "Codex MCP server")
        assert "reached acme/shop" in line(report, "Codex hooks")

        unconnected = GitRepo(tmp_path / "diary", remote="https://git.example.com/me/diary")
        assert "not connected there" in teammate.run(*setup, token, cwd=unconnected).stderr

        # Someone who has only cloned the project: their token is not sent, nor the config undone.
        stored.unlink()
        error = teammate.error(
            "setup", "--client", "codex", cwd=repo, env={"TEAMLORE_TOKEN": token}
        )
        assert f"teamlore setup --url {url} --token" in error
    assert not list(teammate.home.parent.rglob("*.sqlite3"))
