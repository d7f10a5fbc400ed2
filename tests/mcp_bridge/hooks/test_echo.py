"""What the agent has before it is not said again, whether the knowledge is here or on a server."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.models import Context, Remote
from contexts.services import edit_context
from contexts.values import Evidence, Source
from ingestion.git import find_worktree
from ingestion.repositories.locate import Located
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks.checkout import placements
from mcp_bridge.hooks.delivery import deliver
from mcp_bridge.hooks.payloads import read_event
from mcp_bridge.hooks.remote import RemoteKnowledge
from mcp_bridge.hooks.seen import Sight, find_quote
from mcp_bridge.hooks.served import answer_event, answer_payload
from mcp_bridge.team_server import TeamServer
from proposals.changes import request_change
from proposals.models import Action, Origin
from proposals.review import approve_proposal
from tests.factories import make_context, make_proposal
from tests.gitrepo import GitRepo

SUMMARY = "Never retry a charge"
COMMENT = "# Never retry a charge:\n    # the bank bills twice."
# As a scan stores it.
QUOTE = "Never retry a charge:\nthe bank bills twice."
CODE = f"import bank\n\ndef charge(secret_card):\n    {COMMENT}\n    bank.send()\n"
MINED = {
    "why": "The bank bills twice.",
    "evidence": (Evidence(Source.COMMENT, "pay/a.py", 1, 2, quote=QUOTE),),
}
READ = {"tool_name": "Read", "tool_input": {"file_path": "pay/a.py"}}
CAT = {"tool_name": "Bash", "tool_input": {"command": "cat pay/a.py"}}


@pytest.fixture
def checkout(tmp_path):
    repo = GitRepo(tmp_path / "shop", remote="https://github.com/acme/shop")
    repo.write({"pay/a.py": CODE})
    return repo


@pytest.fixture(params=["local", "team"])
def tell(request, owner, repository, checkout, tmp_path):
    identity = "github.com/acme/shop"
    Remote.objects.create(organization=owner.organization, repository=repository, identity=identity)

    class InProcess(TeamServer):
        def send(self, method, path, body, **options):
            assert "bank" not in str(body)
            assert "secret_card" not in str(body)
            return 200, json.loads(json.dumps(answer_event(owner, json.loads(json.dumps(body)))))

    def answer(fields, client="claude-code"):
        event = read_event(CLIENTS[client], {"hook_event_name": "PostToolUse"} | fields)
        [[(_, event)]] = placements(event._replace(folder=str(checkout)))
        worktree = find_worktree(checkout.path)
        if request.param == "team":
            return (
                RemoteKnowledge(InProcess("http://127.0.0.1", "t"), tmp_path / "state")
                .ask(worktree, event, "", 0)
                .text
            )
        sight, located = Sight(worktree.root, event), Located(repository, worktree.root)
        return deliver(owner, located, event, lambda _, q: sight.line_of(q), by_meaning=False).text

    return answer


NUMBERED = "".join(f"{n:6}\t{line}\n" for n, line in enumerate(CODE.splitlines(), 1))


@pytest.mark.parametrize(
    ("fields", "has_seen"),
    [
        (READ, True),
        (CAT, True),
        (READ | {"tool_response": {"file": {"content": CODE}}}, True),
        (CAT | {"tool_response": NUMBERED}, True),
        (CAT | {"tool_response": {"stdout": CODE[:60]}}, False),
        (READ | {"tool_input": {"file_path": "pay/a.py", "offset": 5}}, False),
        (READ | {"tool_input": {"path": "pay/a.py", "view_range": [1, 4]}}, False),
        (READ | {"hook_event_name": "PreToolUse"}, False),
        (CAT | {"tool_input": {"command": "cat pay/a.py | wc -l"}}, False),
        ({"tool_name": "Edit", "tool_input": {"path": "pay/a.py", "new_str": "bank"}}, False),
    ],
)
def test_a_comment_that_was_just_read_is_pointed_at(tell, owner, repository, fields, has_seen):
    context = make_context(owner, repository, SUMMARY, "pay/a.py", **MINED)
    make_context(owner, repository, "Refunds go through the ledger", "pay/")
    reply = tell(fields | {"session_id": "s"})
    assert (f"[#{context.pk} decision] As you just read at pay/a.py:4." in reply) == has_seen
    assert (SUMMARY in reply) != has_seen
    assert "Refunds" in reply
    assert tell(fields | {"session_id": "s"}) == ""


@pytest.mark.parametrize("since", ["reworded", "cut", "approved", "flagged", "ended", "deleted"])
def test_it_is_told_in_full_if_the_comment_is_not_all(tell, owner, repository, checkout, since):
    edits = {"why": ""} if since == "approved" else {}
    proposal = make_proposal(owner, repository, SUMMARY, "pay/a.py", **MINED)
    context = approve_proposal(owner, proposal.pk, edits=edits)
    if since in ("reworded", "cut"):
        why = "Use the outbox instead." if since == "reworded" else "The bank bills."
        edit_context(owner, context.pk, replace(context.content, why=why))
    elif since == "flagged":
        request_change(owner, context.pk, Action.RECHECK, "It has keys now", origin=Origin.AGENT)
    elif since == "ended":
        Context.objects.update(end_condition_met=True)
    elif since == "deleted":
        checkout.write({"pay/a.py": CODE.replace(COMMENT, "")})
    assert SUMMARY in tell(READ)


def test_a_comment_is_told_in_full_for_another_file(tell, owner, repository):
    make_context(owner, repository, SUMMARY, "pay/", **MINED)
    assert SUMMARY in tell(READ | {"tool_input": {"file_path": "pay/b.py"}})


RULE = "- Use tabs"
WRITE = {"tool_name": "Write", "tool_input": {"file_path": "pay/a.py", "content": "x"}}


def mdc(front_matter):
    return f"---\n{front_matter}\n---\n{RULE}\n"


@pytest.mark.parametrize(
    ("client", "files", "fields", "is_loaded"),
    [
        ("claude-code", {"CLAUDE.md": RULE}, CAT, True),
        ("claude-code", {"CLAUDE.md": "\ufeff# Rules\r\n\r\n-  Use\r\n  tabs\r\n"}, READ, True),
        ("codex", {"CLAUDE.md": RULE}, CAT, False),
        ("claude-code", {"CLAUDE.md": "See teamlore."}, READ, False),
        ("claude-code", {"CLAUDE.md": f"<!--\n{RULE}\n-->"}, READ, False),
        ("claude-code", {"pay/CLAUDE.md": RULE}, READ, True),
        ("claude-code", {"pay/CLAUDE.md": RULE}, CAT, False),
        ("claude-code", {"pay/CLAUDE.md": RULE}, WRITE, True),
        ("copilot", {"pay/CLAUDE.md": RULE}, WRITE, False),
        ("copilot", {".claude/CLAUDE.md": RULE}, READ, False),
        ("gemini", {".gemini/GEMINI.md": RULE}, READ, False),
        ("codex", {"AGENTS.md": RULE}, CAT, True),
        ("codex", {"AGENTS.md": RULE, "AGENTS.override.md": "Hides it."}, CAT, False),
        ("codex", {"AGENTS.md": "Too long.\n" * 4_000 + RULE}, CAT, False),
        ("claude-code", {"web/CLAUDE.md": RULE}, READ, False),
        ("claude-code", {"AGENTS.md": RULE}, READ, True),
        ("claude-code", {"AGENTS.md": RULE, ".claude/CLAUDE.md": "Hides it."}, READ, False),
        ("codex", {"pay/AGENTS.md": RULE}, CAT, False),
        ("claude-code", {".claude/rules/a.md": RULE}, CAT, True),
        ("claude-code", {".claude/rules/a.md": mdc("paths:\n  - pay/**")}, READ, True),
        ("claude-code", {".claude/rules/a.md": mdc("paths:\n  - web/**")}, READ, False),
        ("cursor", {".cursor/rules/a.mdc": mdc("alwaysApply: true")}, CAT, True),
        ("cursor", {".cursor/rules/a.mdc": mdc("globs: *.py")}, READ, True),
        ("cursor", {".cursor/rules/a.md": mdc("alwaysApply: true")}, READ, False),
        ("cursor", {".cursor/rules/a.mdc": mdc("description: Tabs\nglobs:")}, READ, False),
        ("cursor", {".cursor/rules/a.mdc": RULE}, READ, False),
        ("windsurf", {".devin/rules/a.md": mdc("trigger: manual\nglobs: *.py")}, READ, False),
        ("copilot", {".github/instructions/a.instructions.md": RULE}, READ, False),
    ],
)
def test_a_rule_is_withheld_only_from_a_client_that_has_loaded_it(
    tell, owner, repository, checkout, client, files, fields, is_loaded
):
    evidence = Evidence(Source.RULE, next(iter(files)), 1, 1, quote=RULE)
    make_context(owner, repository, "Indent with tabs", "pay/", evidence=(evidence,))
    checkout.write(files)
    assert ("Indent with tabs" in tell(fields, client)) != is_loaded


def test_a_rule_that_a_reviewer_reworded_is_told(tell, owner, repository, checkout):
    evidence = Evidence(Source.RULE, "CLAUDE.md", 1, 1, quote=RULE)
    context = make_context(owner, repository, "Use tabs", "pay/", evidence=(evidence,))
    checkout.write({"CLAUDE.md": RULE})
    edit_context(owner, context.pk, replace(context.content, summary="Use tabs, except in YAML"))
    assert "except in YAML" in tell(READ)


def test_a_clients_own_http_hook_goes_by_its_payload_and_the_last_scan(owner, repository):
    def told(fields):
        payload = {"hook_event_name": "PostToolUse", "cwd": "/shop"} | fields
        return str(answer_payload(owner, "claude-code", payload, "acme/shop", ""))

    make_context(owner, repository, SUMMARY, "pay/a.py", **MINED)
    evidence = Evidence(Source.RULE, "pay/CLAUDE.md", 1, 1, quote=RULE)
    make_context(owner, repository, "Use tabs", "pay/", evidence=(evidence,))
    reply = told(READ | {"tool_response": {"file": {"content": CODE}}})
    assert "As you just read at pay/a.py:1." in reply
    assert "Use tabs" not in reply
    reply = told(CAT | {"tool_response": {"stdout": "import bank"}})
    assert SUMMARY in reply
    assert "Use tabs" in reply


@given(
    st.lists(st.text(" \tab\r", max_size=6), max_size=6), st.sampled_from([" ", "\n  # ", "\r\n"])
)
def test_a_quote_is_found_on_its_line_however_it_is_wrapped(before, gap):
    text = "\n".join([*before, f"  # one{gap}two", "b"])
    assert find_quote("one\ntwo", text) == len(before) + 1


def test_the_line_of_code_in_front_of_a_comment_adds_nothing_to_it(owner, repository, tell):
    summary = f"`charge`, at `bank.send()`: {SUMMARY}"
    make_context(owner, repository, summary, "pay/a.py", **MINED)
    assert "As you just read at pay/a.py:4" in tell(READ)
