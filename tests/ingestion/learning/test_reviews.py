# GitHub's fixtures are imported.
# ruff: noqa: F401, F811
import json

from ingestion.learning import prompts
from proposals.models import Origin, Proposal
from tests.ingestion.github.conftest import account, github, linked, scan, shop
from tests.model_server import completion, model_server

GRACE = {"login": "grace", "type": "User"}
ASKED = ["Amounts are whole cents here, please.", "No floats for money, use cents."]


def test_a_repeated_request_is_one_proposal_and_no_pull_is_read_for_ever(
    github,
    shop,
    scan,
    settings,
):
    for number, request in enumerate(ASKED):
        pull = shop.open_pull({f"pay/part{number}.py": "total = 1\n"}, "feat: Add a total")
        asked = shop.comment(pull, request, f"pay/part{number}.py", user=GRACE)
        shop.comment(pull, "Done, thanks.", f"pay/part{number}.py", reply_to=asked)
        shop.merge(pull)
    fact = {"from": [{"quote": quote} for quote in ASKED], "value": 5, "paths": ["pay/"]}
    answer = json.dumps({"facts": [fact | {"summary": "Money is whole cents"}], "verdicts": []})
    with model_server(lambda *_: completion(answer)) as model:
        settings.LLM_BASE_URL, settings.LLM_MODEL = model.url, "small"
        scan()
        scan()
        before = len(github.api_calls())
        shop.git.commit({"a.py": "a = 1\n"}, "feat: More")
        scan()
    sent = [[message["content"] for message in body["messages"]] for _, body in model.requests]
    [material] = [material for instructions, material in sent if instructions == prompts.REVIEWS]
    assert f"reviewer: {ASKED[0]}\nauthor: Done, thanks." in material
    proposal = Proposal.objects.get(origin=Origin.MODEL)
    assert [evidence["quote"] for evidence in proposal.evidence] == ASKED
    assert all(evidence["url"] for evidence in proposal.evidence) and "2 times" in proposal.said
    assert not [call for call in github.api_calls()[before:] if "/pulls/1/" in str(call)]
