import json
import shutil
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ingestion.git import find_worktree
from mcp_bridge.transcripts import reading, recently_typed
from mcp_bridge.transcripts.finding import Project, find_transcripts
from mcp_bridge.transcripts.reading import Reader
from tests.gitrepo import GitRepo
from tests.learning import CLIENTS, append, converse

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def typed(checkout):
    return sorted(recently_typed(checkout.path, LONG_AGO))


def reader(checkout, start=0):
    project = Project(find_worktree(checkout))
    [transcript] = find_transcripts(project)
    return Reader(transcript, project, start)


@pytest.mark.parametrize("client", CLIENTS)
def test_only_the_persons_words_are_read_each_with_the_reply_before(home, checkout, client):
    converse(home, client, checkout, "Use <v-btn> here", "Ne touche pas à ça", reply="Shall I?")
    messages = [(message.text, message.reply) for message in reader(checkout).messages()]
    assert messages == [("Use <v-btn> here", ""), ("Ne touche pas à ça", "Shall I?")]


@pytest.mark.parametrize("client", CLIENTS)
def test_subfolders_and_worktrees_count_and_other_projects_never(home, checkout, tmp_path, client):
    checkout.git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    checkout.git("worktree", "add", "--quiet", str(tmp_path / "deleted"))
    shutil.rmtree(tmp_path / "deleted")
    places = {
        "ours: subfolder": checkout.path / "pay",
        "ours: worktree": tmp_path / "linked",
        "ours: deleted worktree": tmp_path / "deleted",
        "sibling": GitRepo(tmp_path / "my-shop-2").path,
        "nested": GitRepo(checkout.path / "vendor/lib").path,
        "same slug": GitRepo(tmp_path / "my/shop").path,
        "above": tmp_path,
    }
    for number, (name, folder) in enumerate(places.items()):
        converse(home, client, folder, name, name=f"chat{number}")
    assert typed(checkout) == sorted(name for name in places if name.startswith("ours"))


def test_what_is_said_after_leaving_for_another_project_is_not_read(home, checkout, tmp_path):
    file = converse(home, "claude-code", checkout, "At home")
    away = converse(home, "claude-code", GitRepo(tmp_path / "other"), "Away", reply="Its secret")
    file.write_text(file.read_text() + away.read_text())
    converse(home, "claude-code", checkout, "Back")
    assert [(m.text, m.reply) for m in reader(checkout).messages()] == [
        ("At home", ""),
        ("Back", ""),
    ]


def test_codex_is_known_by_its_remote_and_its_subagents_are_not_people(home, checkout):
    def session(name, **meta):
        said = {"type": "event_msg", "payload": {"type": "user_message", "message": name}}
        file = home / f".codex/sessions/rollout-{name}.jsonl"
        append(file, {"type": "session_meta", "payload": meta}, said)

    session("clone", cwd="/gone", git={"repository_url": "git@git.example.com:acme/shop.git"})
    session("other", cwd="/gone", git={"repository_url": "git@git.example.com:acme/blog.git"})
    session("helper", cwd=str(checkout), source={"subagent": "review"})
    assert typed(checkout) == ["clone"]


def test_an_older_gemini_document_and_a_message_queued_in_claude_code(home, checkout):
    file = converse(home, "gemini", checkout)
    document = {"projectHash": "0", "messages": [{"type": "user", "content": "In a document"}]}
    file.with_suffix(".json").write_text(json.dumps(document, indent=2))
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Queued"}
    line = {"type": "attachment", "attachment": queued, "cwd": str(checkout)}
    append(converse(home, "claude-code", checkout), line)
    assert typed(checkout) == ["In a document", "Queued"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_bom_crlf_and_lines_that_make_no_sense_lose_nothing(home, checkout, client, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE", 2_000)
    file = converse(home, client, checkout, "First")
    append(file, {"type": "from-the-future"}, [], 7, {"type": "user", "output": "x" * 5_000})
    with file.open("ab") as stream:
        stream.write(b'\n\xff\x00{"cut off\n')
    converse(home, client, checkout, "Second")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert typed(checkout) == ["First", "Second"]


@pytest.mark.parametrize("client", CLIENTS)
def test_reading_resumes_with_the_reply_before_the_next_message(home, checkout, client):
    converse(home, client, checkout, "First", reply="A question?")
    first = reader(checkout)
    assert len(list(first.messages())) == 1
    converse(home, client, checkout, "Second")
    [message] = reader(checkout, first.resume_at).messages()
    assert (message.text, message.reply) == ("Second", "A question?")


_KEYS = """type cwd message content text payload item data context role attachment origin git
    messages output reason source prompt commandMode repository_url timestamp""".split()  # noqa: SIM905
_TYPES = """user assistant attachment queued_command session_meta event_msg item_completed
    UserMessage gemini session.start hook.end user.message""".split()  # noqa: SIM905
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from([*_TYPES, "\0", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner),
    max_leaves=12,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(client=st.sampled_from(CLIENTS), records=st.lists(_JSON, max_size=8))
def test_no_line_stops_the_reading(home, checkout, client, records):
    file = append(converse(home, client, checkout, "First"), *records)
    try:
        assert "First" in typed(checkout)
    finally:
        file.unlink()


def test_markup_inside_a_sentence_is_the_persons_own(home, checkout):
    said = "Wrap it as <date-picker>the day</date-picker> here"
    added = "<system-reminder>A</system-reminder>\n<agent-note>B</agent-note>"
    converse(home, "claude-code", checkout, f"{said} {added}")
    assert typed(checkout) == [said]


def test_a_message_that_gemini_writes_again_is_read_once(home, checkout):
    message = {"id": "1", "type": "user", "content": "No cron"}
    append(converse(home, "gemini", checkout), message, message, message | {"id": "2"})
    assert typed(checkout) == ["No cron"] * 2


def test_a_hook_that_makes_gemini_go_on_is_neither_read_nor_a_repeat(home, checkout):
    hook = {"id": "9", "type": "user", "content": "Run the tests", "displayContent": "No cron"}
    append(converse(home, "gemini", checkout, "No cron"), hook)
    assert typed(checkout) == ["No cron"]


def test_what_copilot_queues_right_after_a_stop_hook_is_not_the_persons(home, checkout):
    def ended(moment):
        return {"type": "hook.end", "data": {"hookType": moment}}

    def message(text, delivery):
        return {"type": "user.message", "data": {"content": text, "delivery": delivery}}

    append(
        converse(home, "copilot", checkout),
        *(ended("agentStop"), message("Run the tests", "queued")),
        *(ended("agentStop"), message("No cron", "idle")),
        *(ended("agentStop"), ended("userPromptSubmitted"), message("No mocks", "queued")),
    )
    assert typed(checkout) == ["No cron", "No mocks"]
