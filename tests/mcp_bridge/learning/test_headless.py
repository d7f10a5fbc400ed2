"""`benchmarks.real_clients.learn` shows that the real programs obey these options."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from ingestion.learning.model import ModelError, Unavailable
from mcp_bridge.headless import agent
from mcp_bridge.headless.agent import HeadlessAgent
from mcp_bridge.headless.recipes import RECIPES, Gemini
from tests.learning import PROGRAMS, calls_made, install


def ask(client, material="Rule: Ask @ops before you read $HOME"):
    with closing(HeadlessAgent(client)) as model:
        return model.ask("Find rules.", material)


@pytest.mark.parametrize("client", RECIPES)
def test_it_runs_in_an_empty_folder_and_no_text_names_a_file(home, checkout, client, monkeypatch):
    monkeypatch.setenv("TEAMLORE_TOKEN", "ours")
    install(home, *PROGRAMS)
    [fact] = json.loads(ask(client))["facts"]
    assert fact["summary"] == "Ask @ops before you read $HOME"
    [call] = calls_made(home)
    assert call["files"] == [] and not Path(call["folder"]).parent.exists()
    assert "@" not in call["prompt"] and ("$HOME" in call["prompt"]) == (client != "codex")
    assert [name for name in call["variables"] if "TEAMLORE" in name] == ["TEAMLORE_HEADLESS"]
    assert str(checkout) not in json.dumps(call)


def printing(value, status=1, stream="stdout"):
    return f"print({json.dumps(value)!r}, file=sys.{stream}); sys.exit({status})"


@pytest.mark.parametrize(
    ("client", "first", "cause"),
    [
        ("claude-code", printing({"is_error": True, "result": "Not logged in"}), "Not logged in"),
        ("codex", printing({"type": "turn.failed", "error": {"message": "No quota"}}), "No quota"),
        ("gemini", printing({"error": {"message": "Set an Auth"}}, 41, "stderr"), "Set an Auth"),
        ("copilot", printing({"type": "session.error", "data": {"message": "402"}}), "402"),
        ("copilot", "sys.exit('Error: No authentication\\n  at line 3')", "No authentication"),
        ("codex", "sys.exit(3)", "status 3"),
        ("claude-code", "sys.exit(\"error: unknown option '--safe-mode'\")", "cannot be kept from"),
        ("claude-code", "import time; time.sleep(60)", "did not answer in 2 seconds"),
    ],
)
def test_a_client_that_cannot_answer_is_one_line(home, client, first, cause, monkeypatch):
    if "sleep" in first:
        monkeypatch.setattr(agent, "TIMEOUT_SECONDS", 2)
    install(home, *PROGRAMS, first=first)
    with pytest.raises(Unavailable, match=cause) as failure:
        ask(client)
    assert "\n" not in str(failure.value)


def test_nonsense_fails_only_that_call(home):
    install(home, "gemini", first="sys.exit(print('<html>'))")
    with pytest.raises(ModelError, match=r"no answer \(<html>\)") as failure:
        ask("gemini")
    assert not isinstance(failure.value, Unavailable)


def test_a_client_whose_settings_overrule_ours_is_refused_unasked(home, monkeypatch):
    install(home, *PROGRAMS)
    (home / ".codex").mkdir()
    (home / ".codex/environments.toml").touch()
    monkeypatch.setattr(Gemini, "_system_policies", staticmethod(lambda: home / ".codex"))
    for client, reason in (("codex", "a place to run commands"), ("gemini", "overrule ours")):
        with pytest.raises(Unavailable, match=f"cannot be kept from using tools: .*{reason}"):
            ask(client)
    assert calls_made(home) == []


@pytest.mark.parametrize(
    ("client", "folder", "off"),
    [
        ("gemini", "{GEMINI_CLI_HOME}/.gemini", {"hooksConfig": {"enabled": False}}),
        ("copilot", "{COPILOT_HOME}", {"disableAllHooks": True, "enabledPlugins": {}}),
    ],
)
def test_the_users_own_hooks_are_off_and_their_sign_in_stays(home, client, folder, off):
    (own := home / f".{client}").mkdir()
    (own / "settings.json").write_text(theirs := '// Mine\n{"model": "large"}')
    (own / "account.json").write_text('"me"')
    files = f"({folder!r}.format(**os.environ) + n for n in ('/settings.json', '/account.json'))"
    install(home, client, first=f"answer = json.dumps([json.load(open(f)) for f in {files}])")
    assert json.loads(ask(client)) == [{"model": "large"} | off, "me"]
    assert (own / "settings.json").read_text() == theirs
