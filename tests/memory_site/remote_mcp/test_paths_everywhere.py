"""One table of paths, through every interface. acme/shop has a context on `pay/client.py`."""

import json
from contextlib import ExitStack

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.installation import Installation, api_client
from tests.mcp_client import connected, over_stdio

HIT, MISS, REFUSED = "hit", "miss", "refused"
# Paths, the outcome where the checkout can be seen, and the outcome where it cannot.
CASES = [
    (["pay/client.py"], HIT, HIT),
    (["pay\\client.py"], HIT, HIT),
    (["./pay/../pay/client.py:40"], HIT, HIT),
    (["pay/client.py::charge"], HIT, HIT),
    (["{root}/pay/client.py"], HIT, HIT),
    (["file://{root}/pay/client.py"], HIT, HIT),
    (["pay/client.{py,ts}"], HIT, HIT),
    (["README.md, pay/client.py"], HIT, HIT),
    (["pay/client.py", "/etc/hosts"], HIT, HIT),
    (["pay/client.py", "../other.py"], HIT, HIT),
    (["client.py"], HIT, MISS),
    (["@pay/client.py"], HIT, MISS),
    (["pay/other.py"], MISS, MISS),
    (["../other.py"], REFUSED, REFUSED),
]
# A tool of the agent's really opened these, so each is one exact file.
OPENED = [
    ("pay/client.py", HIT),
    ("pay\\client.py", HIT),
    ("./pay/../pay/client.py", HIT),
    ("{root}/pay/client.py", HIT),
    ("file://{root}/pay/client.py", HIT),
    ("client.py", MISS),
    ("../pay/client.py", MISS),
]


def outcome(text, refused=False):
    return REFUSED if refused else HIT if "Rule of shop" in text else MISS


@pytest.fixture(scope="module")
def token(team):
    return team.token()


@pytest.fixture(scope="module")
def laptop(tmp_path_factory, token):
    return Installation(tmp_path_factory.mktemp("laptop") / "home", TEAMLORE_TOKEN=token)


def session_of(interface, team, laptop, token):
    if interface == "stdio":
        return over_stdio(team.installation, cwd=team.shop)
    if interface == "relay":
        return over_stdio(laptop, "--url", team.url, cwd=team.shop)
    http = httpx2.AsyncClient(trust_env=False, headers={"Authorization": f"Bearer {token}"})
    return connected(streamable_http_client(f"{team.url}/mcp?repo=acme/shop", http_client=http))


@pytest.fixture
def ask(interface, team, laptop, token):
    def over_mcp(paths):
        result = session.ask("call_tool", "get_context", {"paths": paths})
        return outcome(result.content[0].text, result.is_error)

    def at_terminal(paths):
        options = (f"--path={path}" for path in paths)
        done = team.installation.run("context", *options, cwd=team.shop, check=False)
        return outcome(done.stdout, done.returncode != 0)

    def over_rest(paths):
        reply = api.post("context", json={"repo": "acme/shop", "paths": paths})
        return outcome(reply.text, reply.status_code == 400)

    with ExitStack() as stack:
        api = stack.enter_context(api_client(team.url, token))
        if interface not in ("terminal", "rest"):
            session = stack.enter_context(session_of(interface, team, laptop, token))
        yield {"terminal": at_terminal, "rest": over_rest}.get(interface, over_mcp)


@pytest.mark.parametrize("interface", ["stdio", "relay", "terminal", "http", "rest"])
def test_a_question_is_read_alike(interface, ask, team):
    column = 2 if interface in ("http", "rest") else 1
    asked = [[path.replace("{root}", str(team.shop)) for path in case[0]] for case in CASES]
    assert [(paths, ask(paths)) for paths in asked] == [
        (paths, case[column]) for paths, case in zip(asked, CASES, strict=True)
    ]


@pytest.mark.parametrize("interface", ["stdio", "relay"])
def test_a_guess_is_said_and_never_stored(interface, team, laptop, token):
    with session_of(interface, team, laptop, token) as session:
        assert "That file is included" in session.call("get_context", paths=["client.py"])
        fields = {"kind": "plan", "summary": "A bare name", "why": "Why"}
        error = session.error("propose_context", **fields, scope={"paths": ["client.py"]})
        assert "which has pay/client.py" in error


@pytest.mark.parametrize("interface", ["stdio", "relay", "http", "rest"])
def test_a_checks_paths_are_read_as_a_scopes_are(interface, team, laptop, token):
    check = {"type": "together", "paths": ["pay/"], "with": [".env.example"]}
    typed = check | {key: [f"{team.shop}/{check[key][0]}"] for key in ("paths", "with")}
    fields = {"kind": "plan", "summary": f"Checked by {interface}", "checks": [typed], "new": True}
    with api_client(team.url, token) as api:
        if interface == "rest":
            api.post("proposals", json=fields | {"repo": "acme/shop"}).raise_for_status()
        else:
            with session_of(interface, team, laptop, token) as session:
                session.call("propose_context", **fields)
        [stored] = api.get("proposals", params={"q": fields["summary"]}).json()["results"]
    assert stored["checks"] == [check]


@pytest.mark.parametrize("interface", ["command", "relayed command", "http"])
def test_a_hooks_file_is_read_alike(interface, team, laptop, token):
    def hook(path):
        payload = {"hook_event_name": "PostToolUse", "tool_name": "Read", "cwd": str(team.shop)}
        payload["tool_input"] = {"file_path": path.replace("{root}", str(team.shop))}
        if interface == "http":
            with api_client(team.url, token) as api:
                return api.post(f"{team.url}/hooks/claude-code?repo=acme/shop", json=payload).text
        machine, url = (team.installation, []) if interface == "command" else (laptop, [team.url])
        options = [f"--url={each}" for each in url]
        return machine.run("hook", "claude-code", *options, input=json.dumps(payload)).stdout

    assert [(path, outcome(hook(path))) for path, _ in OPENED] == OPENED
