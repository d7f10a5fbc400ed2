"""The SDK's client against a real server."""

import html
import re

import httpx
import httpx2
import pytest
from anyio import to_thread
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.browser import Browser
from tests.mcp_client import connected, over_stdio

eras = pytest.mark.parametrize("era", ["legacy", "2026-07-28"])
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def over_http(url, era, **options):
    client = httpx2.AsyncClient(trust_env=False, timeout=60, **options)
    return connected(streamable_http_client(url, http_client=client), mode=era)


def post(url, token=None, body=LIST, **headers):
    headers |= {"Accept": "application/json, text/event-stream"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.post(url, json=body, headers=headers, trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def token(team):
    return team.token()


@eras
def test_a_token_calls_tools(team, token, era):
    bearer = {"Authorization": f"Bearer {token}"}
    with over_http(f"{team.url}/mcp?repo=acme/shop", era, headers=bearer) as session:
        assert "Rule of shop" in session.call("get_context", paths=["pay/client.py"])
        assert "Rule of docs" in session.call("get_context", paths=["pay"], repo="acme/docs")
        assert "pending" in session.call("propose_context", kind="plan", summary=era, why="Why")
    with over_http(f"{team.url}/mcp/", era, headers=bearer) as session:
        assert "acme/docs, acme/shop" in session.error("get_context")


def test_the_tools_are_those_of_stdio(team, token):
    with over_stdio(team.installation, cwd=team.shop) as session:
        local = [tool.name for tool in session.ask("list_tools").tools]
    listed = post(f"{team.url}/mcp", token).json()["result"]["tools"]
    assert [tool["name"] for tool in listed] == local


def test_a_bound_read_token_sees_one_repository_until_it_is_revoked(team):
    arguments = ("token", "create", "bound", "--scope", "read", "--repo", "acme/docs")
    token = team.installation.run(*arguments).stdout.strip()
    bearer = {"Authorization": f"Bearer {token}"}
    with over_http(f"{team.url}/mcp", "legacy", headers=bearer) as session:
        assert "Rule of docs" in session.call("get_context", paths=["pay/client.py"])
        assert "Name one of: acme/docs" in session.error("get_context", repo="acme/shop")
        assert "right to" in session.error("propose_context", kind="plan", summary="S", why="W")
    team.installation.run("token", "revoke", "bound")
    assert post(f"{team.url}/mcp", token).status_code == 401


def test_refusals(team, token):
    url = f"{team.url}/mcp"
    challenge = post(f"{url}?access_token={token}").headers["WWW-Authenticate"]
    assert f'resource_metadata="{team.url}/.well-known/oauth-protected-resource/mcp"' in challenge
    assert 'error="invalid_token"' in post(url, "wrong").headers["WWW-Authenticate"]
    assert post(url, token, Origin="https://evil.test").status_code == 403
    assert post(url, token, Origin="null").status_code == 403
    assert post(url, token, Host="evil.test").status_code == 421
    assert post(url, token, Origin=team.url).status_code == 200


@pytest.mark.parametrize("route", ["mcp", "api/memory/proposals", "accounts/login/"])
def test_a_body_over_the_limit_is_refused(team, token, route):
    assert post(f"{team.url}/{route}", token, {"why": "x" * 4 * 2**20}).status_code == 413


def test_a_chunked_body_is_read(team, token):
    chunks = iter([b'{"kind": "plan", "repo": "acme/shop",', b'"summary": "In chunks"}'])
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    url = f"{team.url}/api/memory/proposals"
    assert httpx.post(url, content=chunks, headers=headers, trust_env=False).status_code == 201


@pytest.mark.parametrize(
    ("era", "method"),
    [
        ("legacy", "none"),
        ("2026-07-28", "client_secret_basic"),
        ("legacy", "client_secret_post"),
        ("2026-07-28", None),
    ],
)
def test_a_client_signs_in_with_oauth(team, era, method):
    browser, name = Browser(team.url), f"Agent {method}"
    browser.sign_in(team.installation.run("login").stdout)

    def consent(url):
        page = browser.get(url).text
        assert f"Connect {name}?" in page
        request = html.unescape(re.search(r'name="request" value="([^"]+)"', page)[1])
        member = re.search(r'<option value="(\d+)" selected', page)[1]
        answers = {"action": "grant", "scopes": ["read", "propose"], "member": member}
        browser.submit("/oauth/authorize", request=request, **answers)

    token_requests = []

    async def note(request):
        if request.url.path == "/oauth/token":
            token_requests.append(request)

    auth = BrowserAuth(
        name,
        open_url=lambda url: to_thread.run_sync(consent, url),
        registration_params=method and {"token_endpoint_auth_method": method},
        http_client_factory=lambda: httpx2.AsyncClient(
            trust_env=False, timeout=60, event_hooks={"request": [note]}
        ),
    )
    with over_http(f"{team.url}/mcp?repo=acme/shop", era, auth=auth) as session:
        assert "Rule of shop" in session.call("get_context", paths=["pay/client.py"])
        assert "pending" in session.call("propose_context", kind="plan", summary="OAuth", why="Why")
    assert name in browser.get("/admin/settings/").text
    [sent] = token_requests
    if method:
        used = ("Authorization" in sent.headers, b"client_secret=" in sent.content)
        assert used == (method == "client_secret_basic", method == "client_secret_post")
