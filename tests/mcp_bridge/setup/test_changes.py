import json
import os
import stat
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.marked_blocks import blank_blocks
from mcp_bridge.clients import CLIENTS
from mcp_bridge.setup import json_text, toml_text
from mcp_bridge.setup.changes import make_changes
from mcp_bridge.setup.hook_command import find_hook_command
from mcp_bridge.setup.launch import Launch
from mcp_bridge.setup.places import is_installed
from mcp_bridge.setup.report import report

LOCAL = Launch(("/my home (é)/teamlore",), variables={"TEAMLORE_HOME": "/data"}, repo="/shop")
TEAM = Launch(LOCAL.program, ("--url", "https://lore.test"), portable=True, repo="acme/shop")
ALL = list(CLIENTS.values())
THEIRS = {
    ".mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "db"}\r\n\t}\r\n}',
    ".claude/settings.json": '{"hooks":{"PostToolUse":[{"hooks":[{"command":"lint"}]}]}}\n',
    ".gemini/settings.json": '// Mine\n{\n  "theme": "dark", // at night\n}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {}\n}\n',
    ".vscode/mcp.json": "{}",
    ".codex/config.toml": '# Mine\r\nmodel = "x"',
    "CLAUDE.md": "# Rules\n\nUse tabs.\n",
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path / "home"), "PATH": ""})
    return tmp_path / "home"


@pytest.fixture
def root(tmp_path):
    for name, text in THEIRS.items():
        (tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "shop" / name).write_bytes(text.encode())
    return tmp_path / "shop"


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes().decode() for file in found}


def change(root, launch, *names, dry_run=False):
    clients = [CLIENTS[name] for name in names] or ALL
    return make_changes(clients, root, launch, dry_run=dry_run, by_name=bool(names))


def test_setup_twice_adds_once_and_removal_restores_every_byte(root, home):
    folders = set(root.rglob("*"))
    change(root, LOCAL, dry_run=True)
    assert files(root) == THEIRS

    change(root, TEAM), change(root, LOCAL)
    once = files(root)
    assert {c.outcome for c in change(root, LOCAL)} == {"unchanged"}
    assert files(root) == once
    assert [name for name, text in once.items() if "lore.test" in text] == []
    assert [name for name, text in once.items() if "\ufeff" in text] == [".mcp.json"]
    after_tools = json.loads(once[".claude/settings.json"])["hooks"]["PostToolUse"]
    assert [" hook " in group["hooks"][0]["command"] for group in after_tools] == [False, True]

    change(root, None)
    assert files(root) == THEIRS
    assert set(root.rglob("*")) == folders
    assert files(home) == {}


def test_global_setup_writes_only_the_users_files_wherever_they_are_moved(root, home, tmp_path):
    os.environ["CODEX_HOME"] = str(tmp_path / "codex")
    (home / ".codeium/windsurf").mkdir(parents=True)
    change(None, LOCAL)
    assert files(root) == THEIRS
    assert set(files(tmp_path / "codex")) == {"config.toml", "hooks.json"}
    assert {".claude.json", ".codeium/windsurf/mcp_config.json"} < set(files(home))
    change(None, None)
    assert files(home) == files(tmp_path / "codex") == {}


def test_a_teams_files_hold_no_personal_path_but_the_users_own_do(root, home):
    change(root, TEAM)
    assert [name for name, text in files(root).items() if "my home" in text] == []
    cursor = json.loads(files(root)[".cursor/mcp.json"])["mcpServers"]["teamlore"]
    assert cursor["args"] == ["run_mcp", "--url", "https://lore.test", "--repo", "acme/shop"]
    [desktop] = files(home).values()
    assert "my home" in desktop
    assert "acme/shop" not in desktop


def test_a_rule_is_written_only_where_hooks_are_unproven_and_is_never_mined(root):
    change(root, LOCAL, "claude-code", "codex", "gemini", "copilot")
    assert not any("get_context" in text for text in files(root).values())
    change(root, LOCAL, "cursor", "zed")
    written = files(root)
    assert "alwaysApply: true" in written[".cursor/rules/teamlore.mdc"]
    # Zed reads one rule file, and a new AGENTS.md would hide this one.
    assert "get_context" in written["CLAUDE.md"]
    assert "get_context" not in blank_blocks(written["CLAUDE.md"])


def test_what_the_user_added_to_our_entry_stays(root):
    change(root, LOCAL, "codex")
    file, path = root / ".codex/config.toml", ["mcp_servers", "teamlore"]
    text = file.read_text()
    entry = toml_text.load(text)["mcp_servers"]["teamlore"]
    entry |= {"required": True, "args": ["run_mcp", "--tools", "context"], "url": "https://old"}
    entry |= {"http_headers": {"X-Team": "pay"}, "env_http_headers": {"X-Key": "KEY"}}
    file.write_text(toml_text.put(text, path, entry))
    change(root, TEAM, "codex")
    entry = toml_text.load(file.read_text())["mcp_servers"]["teamlore"]
    assert (entry["required"], entry["args"][-2:]) == (True, ["--tools", "context"])
    assert not {"url", "env", "http_headers", "env_http_headers"} & set(entry)


def test_an_option_that_the_user_wrote_as_one_word_stays(root):
    change(root, LOCAL, "cursor")
    file = root / ".cursor/mcp.json"
    file.write_text(file.read_text().replace('"run_mcp"', '"run_mcp", "--tools=context"'))
    change(root, LOCAL, "cursor")
    arguments = json.loads(file.read_text())["mcpServers"]["teamlore"]["args"]
    assert arguments[-2:] == ["--tools", "context"]


def test_a_hook_that_the_user_put_beside_ours_stays(root):
    change(root, LOCAL, "codex")
    file = root / ".codex/hooks.json"
    mine = {"type": "command", "command": "echo teamlore hooks are on"}
    file.write_text(json_text.put(file.read_text(), ["hooks", "SessionStart", 0, "hooks", 1], mine))
    change(root, None, "codex")
    assert json.loads(file.read_text()) == {"hooks": {"SessionStart": [{"hooks": [mine]}]}}


def test_a_shared_file_stays_while_another_client_uses_it(root):
    change(root, LOCAL, "vscode", "copilot")
    change(root, None, "vscode")
    assert ".github/hooks/teamlore.json" in files(root)
    change(root, None, "copilot")
    assert files(root) == THEIRS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"mcpServers": {', "not valid JSON"),
        (b'{"mcpServers": null}', "not an object"),
        ("{}".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_with_a_snippet(root, content, cause):
    (root / ".mcp.json").write_bytes(content)
    changes = change(root, LOCAL, "claude-code")
    said = "\n".join(report(changes, root, LOCAL, dry_run=False))
    assert (root / ".mcp.json").read_bytes() == content
    assert "left alone   .mcp.json" in said
    assert cause in said
    assert '"run_mcp"' in said
    assert "updated      .claude/settings.json" in said


def test_removal_passes_over_a_broken_file_that_we_were_never_in(root):
    (root / ".mcp.json").write_text("{oops")
    assert not any(each.problem for each in change(root, None))


def test_a_linked_file_keeps_its_link_and_mode(root, tmp_path):
    target = (root / ".mcp.json").rename(tmp_path / "dotfiles.json")
    target.chmod(0o600)
    (root / ".mcp.json").symlink_to(target)
    change(root, LOCAL, "claude-code")
    assert "teamlore" in target.read_text()
    change(root, None, "claude-code")
    assert (root / ".mcp.json").is_symlink()
    assert target.read_bytes().decode() == THEIRS[".mcp.json"]
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_client_is_found_by_its_folder(home):
    (home / ".cursor").mkdir(parents=True)
    assert [client.name for client in ALL if is_installed(client)] == ["cursor"]


OURS = "'/my home (é)/teamlore' hook claude-code --home /data"


@pytest.mark.parametrize(
    ("line", "updated", "removed"),
    [
        ("./audit.sh && {}", "./audit.sh && {}", "./audit.sh"),
        ("{} --home '/old; home' ; ./after.sh", "{} ; ./after.sh", "./after.sh"),
        ("a && {} 2>>log && b", "a && {} 2>>log && b", "a && b"),
        ("LANG=C {} 2>&1 || true", "LANG=C {} 2>&1 || true", ""),
        ("tee -a log | {}", "tee -a log | {}", "tee -a log | true"),
        ("/usr/bin/python3 /src/manage.py hook claude-code", "{}", ""),
        ('& "C:/my home/teamlore.exe" hook claude-code --url=https://old', "{}", ""),
        ("uvx {}", "uvx teamlore hook claude-code", ""),
    ],
)
def test_the_users_part_of_a_hook_stays(root, line, updated, removed):
    file = root / ".claude/settings.json"
    handler = {"type": "command", "command": line.format("teamlore hook claude-code"), "timeout": 9}
    file.write_text(
        json.dumps({"hooks": {"PostToolUse": [{"matcher": "Read", "hooks": [handler]}]}})
    )

    def groups():
        return json.loads(file.read_text())["hooks"]["PostToolUse"]

    def group(command):
        return {"matcher": "Read", "hooks": [handler | {"command": command}]}

    change(root, LOCAL, "claude-code")
    assert groups() == [group(updated.format(OURS))]
    change(root, None, "claude-code")
    assert groups() == ([group(removed)] if removed else [])


@given(st.text(st.sampled_from([*"'\"\\ \n;&|<>()=-", "a"]), max_size=20))
def test_whatever_follows_our_hook_survives_its_replacement(rest):
    found = find_hook_command(f"a && teamlore hook codex --home x; {rest}")
    assert found.replaced_by("ours") == f"a && ours; {rest}"


@pytest.mark.parametrize(
    "entry",
    [
        {"type": "http", "url": "https://lore.test/mcp", "headers": {"Authorization": "Bearer x"}},
        {"command": "npx", "args": ["mcp-remote", "https://lore.test/mcp"]},
    ],
)
def test_a_hand_written_server_entry_is_neither_replaced_nor_removed(root, entry):
    (root / ".mcp.json").write_text(text := json.dumps({"mcpServers": {"teamlore": entry}}))
    for launch in (LOCAL, None):
        said = "\n".join(report(change(root, launch, "claude-code"), root, launch, dry_run=False))
        assert (root / ".mcp.json").read_text() == text
        assert "kept         .mcp.json: its teamlore server entry was not written by setup" in said
        assert ("teamlore" in files(root)[".claude/settings.json"]) == bool(launch)


def test_claude_desktops_entry_goes_with_the_last_project_that_set_it_up(root, home, tmp_path):
    other, third = tmp_path / "other", tmp_path / "third"
    change(root, LOCAL, "claude-desktop"), change(other, LOCAL, "claude-desktop")
    for project in (third, root):
        said = "\n".join(report(change(project, None), project, None, dry_run=False))
        assert "it serves other projects" in said
        assert "run_mcp" in str(files(home))
    change(other, None)
    assert files(home) == {}


def test_a_global_entry_of_claude_desktop_leaves_a_project_only_by_name(root, home):
    change(None, LOCAL, "claude-desktop"), change(root, LOCAL), change(root, None)
    assert "run_mcp" in str(files(home))
    change(root, None, "claude-desktop")
    assert files(home) == {}


def test_the_end_of_a_turn_is_hooked_until_it_is_left_out(root):
    def events(end_of_turn):
        change(root, replace(LOCAL, end_of_turn=end_of_turn), "claude-code", "gemini")
        names = (".claude/settings.json", ".gemini/settings.json")
        hooked = {event for name in names for event in json_text.load(files(root)[name])["hooks"]}
        return hooked & {"Stop", "AfterAgent"}

    assert events(None) == {"Stop", "AfterAgent"}
    assert events(False) == events(None) == set()
    assert events(True) == {"Stop", "AfterAgent"}


def test_the_matcher_of_the_first_release_is_brought_up_to_date(root):
    handler = {"type": "command", "timeout": 5, "command": OURS}
    group = {
        "matcher": "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
        "hooks": [handler],
    }
    (root / ".claude/settings.json").write_text(json.dumps({"hooks": {"PostToolUse": [group]}}))
    change(root, LOCAL, "claude-code")
    [updated] = json.loads(files(root)[".claude/settings.json"])["hooks"]["PostToolUse"]
    assert updated == group | {"matcher": f"{group['matcher']}|Grep"}
