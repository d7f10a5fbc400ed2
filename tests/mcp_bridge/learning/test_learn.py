import json
from dataclasses import replace
from io import StringIO

import pytest
from django.core.management import call_command

from contexts.errors import UserError
from ingestion.learning import prompts
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from mcp_bridge.transcripts.reading import Reader
from proposals.models import Proposal, State
from proposals.review import reject_proposal
from tests.learning import PROGRAMS, append, calls_made, converse, install, slug

RULE = "Old mobile apps still read the total field."
TOPICS = """invoices timezones webhooks passwords thumbnails migrations currencies sessions fonts
    exports coupons avatars sitemaps captchas backups locales refunds cookies metrics uploads
    comments ratings shipping taxes inventory reports search themes badges polls""".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def shop(owner, checkout, home):
    shop = connect_repository(replace(owner, is_operator=True), str(checkout)).repository
    scan_now(shop)
    install(home, *PROGRAMS)
    return shop


def learn(*arguments):
    output, notes = StringIO(), StringIO()
    call_command("learn", *arguments, stdout=output, stderr=notes)
    return output.getvalue(), notes.getvalue()


def planned(*arguments):
    return json.loads(learn("--dry-run", "--json", *arguments)[0])


def long_talk(home, checkout, calls):
    """Enough for that many calls."""
    talk = (f"Rule: Keep module{n} apart\n{'Some more words. ' * 190}" for n in range(12 * calls))
    converse(home, "claude-code", checkout, *talk)


def test_a_rule_said_twice_is_one_proposal_that_quotes_only_its_sentence(home, checkout):
    converse(home, "claude-code", checkout, f"Tidy the API.\nRule: {RULE}\nMy cat is ill.")
    converse(home, "codex", checkout, f"Rule: {RULE}")
    said, _ = learn("--yes")
    assert "To Claude Code: 1 call, about" in said and "1 typed message" in said
    assert "Made 2 calls: 1 new, 1 already known." in said
    proposal = Proposal.objects.get()
    assert (proposal.status, proposal.why, proposal.times_said) == ("pending", "", 2)
    assert {(e["source"], e["quote"], e["verified"]) for e in proposal.evidence} == {
        ("conversation", RULE, True)
    }


def test_a_conversation_goes_only_to_the_client_that_held_it_unless_told(home, checkout):
    for client in ("claude-code", "codex", "gemini", "copilot", "cursor"):
        converse(home, client, checkout, f"Said to {client.upper()}")
    (home / "bin/copilot").unlink()
    _, notes = learn("--yes")
    heard = {c["program"]: c["prompt"].split("Said to ")[1:] for c in calls_made(home)}
    assert {program: [text[:5] for text in said] for program, said in heard.items()} == {
        "claude": ["CLAUD"],
        "codex": ["CODEX"],
        "gemini": ["GEMIN"],
    }
    assert "Cursor cannot be asked" in notes and "Copilot CLI is not on the PATH" in notes

    learn("--yes", "--with", "Codex")
    later = calls_made(home)[3:]
    assert [call["program"] for call in later] == ["codex", "codex"]
    assert "CURSOR" in str(later) and "COPILOT" in str(later) and "NOT-TYPED" not in str(later)


def test_a_dry_run_needs_no_model_and_prints_what_a_real_run_sends(home, checkout):
    key = "AKIA" + "IOSFODNN7EXAMPLE"
    reply = f"BEGINNING {'words ' * 200}{key} Shall I?"
    file = converse(home, "claude-code", checkout, "Deploy it", f"Use {key} for S3", reply=reply)
    fix = checkout.commit({"pay/client.py": "def charge(order):\n    return 1\n"}, "fix: Charge")
    for program in PROGRAMS:
        (home / "bin" / program).unlink()
    rows = planned()
    assert [(row["source"], row["refs"]) for row in rows] == [
        ("conversations", [str(file)]),
        ("fixes", [fix]),
    ]
    prompt = rows[0]["prompt"]
    assert prompt.startswith(prompts.CONVERSATIONS) and "[REDACTED] Shall I?" in prompt
    assert key not in prompt and "BEGINNING" not in prompt
    with pytest.raises(UserError, match="There is no model to ask"):
        learn("--yes")

    install(home, "claude")
    learn("--yes")
    assert [call["prompt"] for call in calls_made(home)] == [
        row["prompt"].replace("@", "＠") for row in rows
    ]


def test_nothing_is_sent_without_consent(home, checkout):
    converse(home, "claude-code", checkout, f"Rule: {RULE}")
    with pytest.raises(UserError, match="add --yes"):
        learn()
    assert calls_made(home) == [] and len(planned()) == 1


def test_a_second_run_reads_and_sends_only_what_is_new(home, checkout, monkeypatch):
    file = converse(home, "claude-code", checkout, "The first message", reply="Which one?")
    converse(home, "claude-code", checkout, "In another conversation", name="two")
    learn("--yes")
    assert "nothing new" in learn("--yes")[0]

    size, starts, read = file.stat().st_size, [], Reader.messages
    monkeypatch.setattr(Reader, "messages", lambda self: starts.append(self.start) or read(self))
    converse(home, "claude-code", checkout, "The second message")
    [row] = planned()
    assert "Which one?\n</agent>\nThe second message" in row["prompt"]
    assert row["prompt"].count("<message ") == 1
    assert len(starts) == 1 and size - 400 < starts[0] < size

    learn("--yes")
    file.with_name("fork.jsonl").write_bytes(file.read_bytes())
    assert planned() == []


def test_the_budget_holds_peoples_words_come_first_and_the_next_run_goes_on(home, checkout):
    long_talk(home, checkout, calls=5)
    checkout.commit({"pay/client.py": "def charge(order):\n    return 1\n"}, "fix: Charge")
    assert [row["source"] for row in planned("--calls", "1")] == ["conversations"]
    assert [row["source"] for row in planned("--calls", "4")] == [*["conversations"] * 3, "fixes"]
    for _ in range(3):
        learn("--yes", "--calls", "2", "--from", "conversations")
    sent = [call["prompt"] for call in calls_made(home)]
    assert max(map(len, sent)) <= 50_000
    assert ["".join(sent).count(f"module{n} ") for n in range(60)] == [1] * 60


def test_the_best_25_of_a_run_are_pending(home, checkout):
    rules = [f"Rule: {topic.title()}: see {topic}.md" for topic in TOPICS]
    converse(home, "claude-code", checkout, *rules[:15])
    converse(home, "codex", checkout, *rules[15:], name="two")
    install(home, "codex", first="answer = answer.replace('\"value\": 5', '\"value\": 3')")
    learn("--yes")
    backlog = Proposal.objects.filter(status=State.BACKLOG)
    assert Proposal.objects.pending().count() == 25 and len(backlog) == 5
    assert {f"Rule: {proposal.summary}" for proposal in backlog} < set(rules[15:])


def test_a_client_that_fails_keeps_what_was_learned_and_stops_no_other(home, checkout):
    long_talk(home, checkout, calls=6)
    converse(home, "gemini", checkout, f"Rule: {RULE}")
    install(home, "claude", first="if 'module0 ' not in prompt: sys.exit('Usage limit reached')")
    with pytest.raises(UserError, match=r"Claude Code failed on 3 of 4 calls: Usage limit"):
        learn("--yes")
    assert Proposal.objects.filter(summary__in=[RULE, "Keep module0 apart"]).count() == 2
    left = "".join(row["prompt"] for row in planned())
    assert "module0 " not in left and "module20 " in left and RULE not in left


def test_a_rejection_sticks_when_the_rule_is_said_again(owner, home, checkout):
    converse(home, "claude-code", checkout, f"Rule: {RULE}")
    learn("--yes")
    reject_proposal(owner, Proposal.objects.get().pk)
    converse(home, "claude-code", checkout, f"Rule: {RULE}")
    learn("--yes")
    assert Proposal.objects.get().status == State.REJECTED


def test_memory_notes_are_read_but_never_as_typed_words(home, checkout):
    memory = home / ".claude/projects" / slug(checkout) / "memory"
    memory.mkdir(parents=True)
    (memory / "MEMORY.md").write_text("- [INDEX](api.md) of notes")
    (memory / "api.md").write_bytes(f"\ufeff---\r\ntype: project\r\n---\r\nRule: {RULE}".encode())
    (memory / "me.md").write_text("---\nname: me\ntype: user\n---\nPERSONAL: new to Python")
    checkout.write({".claude/settings.local.json": '{"autoMemoryDirectory": "~/moved"}'})
    append(home / "moved/more.md", "MOVED by a setting")
    learn("--yes")
    [call] = calls_made(home)
    assert "MOVED" in call["prompt"]
    assert "INDEX" not in call["prompt"] and "PERSONAL" not in call["prompt"]
    assert Proposal.objects.get().evidence[0]["source"] == "agent"


def test_a_file_of_which_nothing_can_be_read_is_named(home, checkout):
    good = converse(home, "claude-code", checkout, f"Rule: {RULE}")
    good.with_name("binary.jsonl").write_bytes(b"\x28\xb5\x2f\xfd" * 99)
    append(good.with_name("future.jsonl"), {"type": "message.v9", "words": "Hello"})
    _, notes = learn("--yes")
    assert "binary.jsonl could be read" in notes and "future.jsonl could be read" in notes
    assert "one.jsonl" not in notes and Proposal.objects.count() == 1


def test_named_files_are_the_only_source(home, checkout, tmp_path):
    converse(home, "claude-code", checkout, "Something private")
    (tmp_path / "notes.md").write_text(f"# Monday\n\nRule: {RULE}\n")
    tally = json.loads(learn(str(tmp_path / "notes.md"), "--yes", "--json")[0])
    assert (tally["calls"], tally["added"], tally["failures"]) == (1, 1, [])
    proposal = Proposal.objects.get()
    assert (proposal.why, proposal.evidence[0]["source"]) == ("(From notes.md)", "document")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--with cursor", "Cursor cannot be run without tools"),
        ("--with gpt", "--with takes one of claude, codex, gemini, copilot, endpoint"),
        ("--with endpoint", "Set TEAMLORE_LLM_BASE_URL"),
        ("--with copilot", "`copilot` is not on the PATH"),
        ("--calls 0", "not a number from 1 up"),
        ("--from mail", "invalid choice"),
        ("missing.md", "There is no file or folder missing.md"),
    ],
)
def test_a_mistake_is_named(home, arguments, cause):
    (home / "bin/copilot").unlink()
    with pytest.raises(UserError, match=cause):
        learn("--yes", *arguments.split())
