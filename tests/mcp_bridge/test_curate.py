import re
from dataclasses import replace
from io import StringIO

import pytest
from django.core.management import call_command

from contexts.access import Right
from contexts.errors import Forbidden, UserError
from ingestion.learning.curation import curation_prompt
from ingestion.repositories.connect import connect_repository
from ingestion.repositories.locate import Located
from ingestion.scanning.scanner import scan_now
from proposals.intake import submit_candidates
from proposals.models import Proposal
from proposals.review import reject_proposal
from tests.factories import candidate
from tests.gitrepo import GitRepo
from tests.mcp_client import in_process

COMMENT = "We must never retry here, because the gateway bills twice on a timeout."


@pytest.fixture
def checkout(owner, tmp_path, monkeypatch):
    checkout = GitRepo(tmp_path / "shop")
    checkout.commit({"pay/client.py": f"def charge():\n    # {COMMENT}\n    post(retries=0)\n"})
    for n in range(3):
        checkout.commit({"books/ledger.py": f"LIMIT = {n}\n"}, f"Fix lost entries, try {n}")
    scan_now(connect_repository(replace(owner, is_operator=True), str(checkout)).repository)
    monkeypatch.chdir(checkout)
    return checkout


def curate(*arguments):
    output = StringIO()
    call_command("curate", *arguments, stdout=output)
    return output.getvalue()


@pytest.mark.django_db(transaction=True)
def test_an_agent_can_do_what_the_prompt_asks_and_a_person_still_approves(owner, checkout):
    with in_process(owner, folder=checkout.path) as session:
        [message] = session.ask("get_prompt", "curate", {}).messages
        text = message.content.text
        assert f"{text}\n" == curate()
        assert f"pay/client.py:2: {COMMENT}" in text and "'books/ledger.py': 3 recent" in text
        [number] = re.findall(r'<candidate id="(\d+)">', text)
        fact = {"repo": "local/shop", "kind": "constraint", "why": "It bills twice."}
        session.call("propose_context", refines=int(number), summary="No retries", **fact)
    proposal = Proposal.objects.get()
    assert (proposal.summary, proposal.status) == ("No retries", "pending")
    assert "<candidate id" not in curate()


def test_a_path_narrows_it(checkout, monkeypatch):
    assert "ledger.py" not in curate("--path", "pay") and COMMENT in curate("--path", "pay")
    monkeypatch.chdir(checkout.path / "books")
    narrowed = curate("--path", ".")
    assert "ledger.py" in narrowed and COMMENT not in narrowed
    with pytest.raises(UserError, match="outside the checkout"):
        curate("--path", "../../elsewhere")


def test_it_is_bounded_and_leaves_out_what_was_rejected(owner, repository):
    found = [candidate(f"Rule {n} {{repo}} " + "word " * 700, score=1 - n / 999) for n in range(99)]
    submit_candidates(repository, found)
    reject_proposal(owner, Proposal.objects.best_first()[0].pk)
    text = curation_prompt(owner, Located(repository), "", None)
    assert text.count("<candidate id") == 25 and "Rule 0 " not in text and len(text) < 30_000


def test_it_says_when_there_is_nothing_to_do_or_no_right_to_do_it(owner, repository):
    with pytest.raises(UserError, match="no mined proposals left"):
        curation_prompt(owner, Located(repository), "", None)
    with pytest.raises(Forbidden):
        curation_prompt(replace(owner, right=Right.READ), Located(repository), "", None)
