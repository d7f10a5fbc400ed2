import json

import pytest

from contexts.models import Repository, Usage
from contexts.retrieval import save_counts, saving_in_background
from mcp_bridge.server import INSTRUCTIONS
from mcp_bridge.tools import context as context_tools
from proposals.intake import submit_candidates
from proposals.models import Proposal
from proposals.review import approve_proposal, reject_proposal
from tests.factories import candidate, make_context
from tests.mcp_client import in_process

FACT = {"kind": "constraint", "summary": "Charges need a key", "why": "The gateway retries."}


@pytest.fixture
def agent(transactional_db, member, repository):
    with in_process(member) as session:
        yield session


def _schemas(schema):
    yield schema
    for child in (*schema.get("properties", {}).values(), schema.get("items")):
        yield from _schemas(child) if child else ()


def test_the_tool_list_is_small_and_plain(agent):
    listed = agent.ask("list_tools").model_dump(by_alias=True, exclude_none=True)["tools"]
    assert len(json.dumps(listed, separators=(",", ":")).encode()) < 8_000
    for tool in listed:
        assert 0 < len(tool["description"]) <= 400
        assert "outputSchema" not in tool
        for schema in _schemas(tool["inputSchema"]):
            assert isinstance(schema["type"], str)
            assert not {"anyOf", "oneOf", "$ref", "default"} & schema.keys()
    tools = {tool["name"]: tool for tool in listed}
    assert tools["get_context"]["annotations"] == {"readOnlyHint": True, "openWorldHint": False}
    assert tools["get_context"]["_meta"] == {"anthropic/alwaysLoad": True}
    assert tools["propose_context"]["annotations"]["destructiveHint"] is False
    assert tools["propose_context"]["inputSchema"]["required"] == ["kind", "summary"]


def test_the_start_of_the_instructions_is_enough():
    assert "get_context" in INSTRUCTIONS[:250]
    assert "call propose_context" in INSTRUCTIONS[:250]


@pytest.mark.parametrize(
    "arguments",
    [
        {"paths": '["pay/client.py"]', "offset": "0"},
        {"paths": "pay/client.py", "symbols": None, "intent": None, "repo": None},
        {"path": "/home/x/shop/pay/client.py", "repo": " ", "offset": ""},
        {"paths": "a.py, pay/client.py"},
        {"paths": "pay/client.py\na.py"},
        {"paths": "['a.py', 'pay/client.py']"},
        {"paths": "pay/{client,tax}.py"},
        {"paths": ["pay/client.py::Client::charge"]},
        {"paths": ["**/*.py"]},
        {"paths": [None, "", "pay/client.py"], "repo": "shop"},
    ],
)
def test_arguments_are_read_leniently(agent, owner, repository, arguments):
    make_context(owner, repository, "Charges are idempotent", "pay/client.py")
    result = agent.ask("call_tool", "get_context", arguments)
    assert "Charges are idempotent" in result.content[0].text
    assert result.structured_content is None


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("get_context", {"query": "x"}, "query: is not one of: paths"),
        ("get_context", {"paths": [{"a": 1}]}, "paths: must be text"),
        ("get_context", {"offset": "many"}, "offset: must be a whole number"),
        ("get_context", {"repo": "acme/none"}, "acme/shop"),
        ("propose_context", FACT | {"checks": [{"type": "keep", "pattern": "("}]}, "checks: "),
        ("propose_context", {"kind": "plan", "why": "y"}, "summary: is required"),
        ("propose_context", FACT | {"kind": "hunch"}, "kind: 'hunch' is not one of decision"),
        ("propose_context", FACT | {"summary": "x" * 201}, "the limit is 200"),
        ("propose_context", FACT | {"scope": "a.py"}, "scope: must be an object"),
        ("propose_context", FACT | {"scope": {"paths": ["../a"]}}, "repository root"),
        ("propose_context", FACT | {"scope": {"paths": ["/etc/a"]}}, "repository root"),
        ("propose_context", FACT | {"refines": 10**17}, "no proposal"),
        ("flag_context", {"id": 10**17, "reason": "x"}, "no context"),
        ("flag_context", {"id": 1}, "reason: is required"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(agent, tool, arguments, named):
    assert named in agent.error(tool, **arguments)
    assert not Proposal.objects.exists()


def test_between_two_repositories_it_names_the_choices(agent, owner):
    Repository.objects.create(organization=owner.organization, name="acme/blog")
    assert "acme/blog, acme/shop" in agent.error("get_context", paths=["a.py"])


def test_a_proposal_is_served_only_once_approved(agent, owner):
    scope = json.dumps({"paths": ["/home/x/shop/pay/"], "symbols": "charge"})
    evidence = {"path": "pay\\client.py", "start": "3", "quote": "retried"}
    assert "pending review" in agent.call("propose_context", **FACT, scope=scope, evidence=evidence)
    proposal = Proposal.objects.get()
    assert (proposal.scope_paths, proposal.scope_symbols) == (["pay/"], ["charge"])
    assert [(e["source"], e["path"], e["start"]) for e in proposal.evidence] == [
        ("agent", "pay/client.py", 3)
    ]
    assert "Charges" not in agent.call("get_context", paths=["pay/a.py"], intent="charges key")
    assert "already says this" in agent.call("propose_context", **FACT, scope=scope)

    context = approve_proposal(owner, proposal.pk)
    assert FACT["summary"] in agent.call("get_context", paths=["pay/a.py"])
    assert f"context #{context.pk} already" in agent.call("propose_context", **FACT, scope=scope)
    assert Proposal.objects.count() == 1


def test_a_rule_needs_no_reason_and_may_bring_checks_and_an_end(agent):
    check = {"type": "together", "pattern": "_SECRET", "with": ["log.py"]}
    agent.call(
        "propose_context",
        kind="workaround",
        summary="Secrets are filtered from logs by name",
        scope={"symbols": ["log"], "callers": True},
        checks=[check],
        end_condition="1 March 2031",
    )
    proposal = Proposal.objects.get()
    assert (proposal.why, proposal.scope_callers, proposal.checks) == ("", True, [check])
    assert proposal.end_condition == "2031-03-01"


def test_a_rejection_is_reported(agent, owner):
    agent.call("propose_context", **FACT)
    reject_proposal(owner, Proposal.objects.get().pk, "Wrong")
    assert "rejected this before" in agent.call("propose_context", **FACT)


def test_a_mined_proposal_can_be_refined(agent, repository):
    submit_candidates(repository, [candidate("we always send the key because of the retries")])
    agent.call("propose_context", **FACT, refines=Proposal.objects.get().pk)
    proposal = Proposal.objects.get()
    assert (proposal.summary, proposal.scope_paths) == (FACT["summary"], ["app.py"])


def test_flags_gather_in_one_recheck(agent, owner, repository):
    context = make_context(owner, repository, "Charges are idempotent", "a.py")
    agent.call("flag_context", id=f"#{context.pk}", reason="The key is gone")
    agent.call("flag_context", id=context.pk, reason="So is the client")
    recheck = Proposal.objects.get(target=context, action="recheck")
    assert recheck.note == "The key is gone\nSo is the client"
    assert "Charges are idempotent" in agent.call("get_context", paths=["a.py"])


def test_counts_are_saved_by_the_time_the_server_ends(transactional_db, owner, repository):
    save_counts()
    context = make_context(owner, repository, "Charges are idempotent", "a.py")
    make_context(owner, repository, "Never asked for", "b.py")
    with saving_in_background(), in_process(owner) as agent:
        for _ in range(3):
            agent.call("get_context", paths=["a.py"])
    assert list(Usage.objects.values_list("context", "served")) == [(context.pk, 3)]


def test_a_failure_inside_is_an_error_that_gives_nothing_away(agent, monkeypatch):
    monkeypatch.setattr(context_tools, "answer_query", lambda *_: {}["/srv/private"])
    message = agent.error("get_context")
    assert "KeyError" in message
    assert "private" not in message


def test_joined_scopes_are_stored_one_by_one(agent):
    scope = {"paths": "a.{c,h}, {{name}}/b.py::run", "symbols": "charge(a, b), Map<K, V>"}
    agent.call("propose_context", **FACT, scope=scope)
    proposal = Proposal.objects.get()
    assert proposal.scope_paths == ["a.c", "a.h", "{{name}}/b.py"]
    assert proposal.scope_symbols == ["charge(a, b)", "Map<K, V>"]
