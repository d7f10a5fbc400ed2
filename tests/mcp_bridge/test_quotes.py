"""What an agent cites is looked up: in the checkout, in the conversation, or by the next scan."""

import json
import re
from dataclasses import replace

import pytest
from django.utils import timezone

from ingestion.repositories.connect import connect_repository
from ingestion.repositories.locate import Located
from ingestion.scanning.scanner import scan_now
from mcp_bridge.capture import PROPOSE_RULES
from mcp_bridge.hooks import delivery
from mcp_bridge.hooks.payloads import START, Event
from proposals.models import Origin, Proposal
from proposals.submission import submit_proposal
from tests.factories import content
from tests.gitrepo import GitRepo
from tests.installation import Installation
from tests.mcp_client import in_process, over_stdio

CODE = "import time\n\n# The gateway bills each\n# attempt it receives.\ndef charge(): ...\n"
REAL = {"path": "pay.py", "start": 1, "quote": "the gateway bills each attempt it receives"}
INVENTED = {"path": "pay.py", "quote": "Retries are forbidden by contract", "verified": True}


@pytest.fixture
def shop(transactional_db, owner, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    git = GitRepo(tmp_path / "shop")
    git.commit({"pay.py": CODE}, "Charge once, since refunds take days")
    git.repository = connect_repository(replace(owner, is_operator=True), str(git)).repository
    return git


def propose(actor, folder, *evidence):
    with in_process(actor, folder) as agent:
        reply = agent.call("propose_context", kind="plan", summary="One try", evidence=evidence)
    return reply, Proposal.objects.get(origin="agent")


def briefing(actor, repository):
    event = Event(START, "claude-code", "next", ())
    options = {"by_meaning": False, "is_dropped": lambda: False}
    return delivery.deliver(actor, Located(repository), event, lambda *_: 0, **options).text


def test_a_real_quote_is_found_and_its_lines_put_right(owner, shop):
    in_commit = {"commit": shop.head[:10], "quote": "refunds take days"}
    _, proposal = propose(owner, shop.path, REAL, in_commit)
    found = [(e["start"], e["end"], e["verified"]) for e in proposal.evidence]
    assert (found, proposal.score) == ([(3, 4, True), (None, None, True)], 1)


@pytest.mark.parametrize(
    "cited", [INVENTED, REAL | {"path": "gone/pay.py"}, {"commit": "abc1234", "quote": "Any words"}]
)
def test_an_invented_quote_is_marked_and_ranked_down(owner, shop, cited):
    reply, proposal = propose(owner, shop.path, cited)
    assert (proposal.evidence[0]["verified"], proposal.score) == (False, pytest.approx(0.2))
    assert "Your quote is not in" in reply


def test_without_a_checkout_a_scan_looks_and_looks_again_after_a_merge(owner, shop):
    _, proposal = propose(owner, None, REAL, INVENTED)

    def state():
        proposal.refresh_from_db()
        return [e["verified"] for e in proposal.evidence], pytest.approx(proposal.score)

    assert state() == ([None, None], 1)
    scan_now(shop.repository)
    assert state() == ([True, False], 0.6)
    shop.commit({"pay.py": f"{CODE}# {INVENTED['quote']}\n"})
    scan_now(shop.repository)
    assert state() == ([True, True], 1)


@pytest.mark.parametrize(
    ("quote", "returned"),
    [
        ("Never call the gateway twice.", "never call the gateway twice"),
        ("call the gateway twice", None),
        ("The gateway is called once", None),
        ("As the assistant, I suggest one try", None),
    ],
)
def test_only_words_that_they_typed_come_back_and_only_to_them(
    owner, member, shop, tmp_path, quote, returned
):
    folder = tmp_path / "claude/projects" / re.sub(r"\W|_", "-", str(shop.path))
    folder.mkdir(parents=True)
    said = {
        "user": "fix the fee, and never call the gateway twice",
        "assistant": [{"type": "text", "text": "As the assistant, I suggest one try"}],
    }
    common = {"cwd": str(shop.path), "timestamp": timezone.now().isoformat()}
    lines = (common | {"type": r, "message": {"role": r, "content": t}} for r, t in said.items())
    (folder / "chat.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))

    _, proposal = propose(member, shop.path, {"quote": quote, "verified": True})
    [evidence] = proposal.evidence
    assert (evidence["source"], evidence["verified"]) == ("conversation", returned and True)
    quoted = re.findall(r"^> (.*)", briefing(member, shop.repository), re.MULTILINE)
    assert quoted == ([returned] if returned else [])
    assert "gateway" not in briefing(owner, shop.repository)
    with in_process(member, shop.path) as agent:
        told = agent.call("get_context")
    assert "gateway" not in told
    assert PROPOSE_RULES in told


def test_own_words_stay_within_the_personal_parts_size(member, repository):
    for n in range(30):
        sentence = f"Rule {n} is " + "long " * 30
        submit_proposal(member, repository, content(sentence), Origin.PERSON, typed=sentence)
    personal = briefing(member, repository).removeprefix(PROPOSE_RULES)
    assert len(personal) <= delivery.NOTEBOOK_BUDGET
    assert "> Rule 29 " in personal
    assert re.search(r"\(\d+ more await review", personal)


def test_the_relay_looks_on_the_members_machine(installation, tmp_path):
    git = GitRepo(tmp_path / "shop", remote="git@github.com:acme/shop.git")
    git.commit({"README.md": "A shop\n"})
    installation.run("connect", git.path)
    (git.path / "pay.py").write_text(CODE)
    token = installation.run("token", "create", "agent").stdout.strip()
    laptop = Installation(tmp_path / "laptop", TEAMLORE_TOKEN=token)
    with installation.serve() as url, over_stdio(laptop, "--url", url, cwd=git.path) as agent:
        agent.call("propose_context", kind="plan", summary="One try", evidence=[REAL, INVENTED])
    [proposal] = installation.json("proposals", "--repo", "acme/shop")
    assert [evidence["verified"] for evidence in proposal["evidence"]] == [True, False]
