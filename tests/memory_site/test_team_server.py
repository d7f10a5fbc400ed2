"""A team's server as real processes: behind a proxy, doubled, and in a browser."""

import re

import httpx

from tests.browser import Browser
from tests.installation import Installation

PUBLIC = "https://lore.example.test"
MARKUP = "<img src=x onerror=injected()>"


def test_behind_an_https_proxy(installation):
    installation.env["TEAMLORE_PUBLIC_URL"] = PUBLIC
    checked = installation.run("check", "--deploy", "--fail-level", "WARNING")
    assert "no issues" in checked.stdout
    with installation.serve() as url, httpx.Client(base_url=url, trust_env=False) as proxy:
        page = proxy.get("/accounts/login/")
        assert "Secure" in page.headers["Set-Cookie"]
        assert "max-age" in page.headers["Strict-Transport-Security"]
        assert proxy.get("/.well-known/oauth-authorization-server").json()["issuer"] == PUBLIC
        assert f'"{PUBLIC}/.well-known/' in proxy.post("/mcp").headers["WWW-Authenticate"]
        plain = proxy.get("/admin/", headers={"X-Forwarded-Proto": "http"})
        assert plain.headers["Location"] == f"{PUBLIC}/admin/"
        refused = proxy.get("/healthz", headers={"Host": "evil.test"})
        assert refused.status_code == 400 and "TEAMLORE_PUBLIC_URL" in refused.text


def test_a_public_url_with_a_path_is_refused(installation):
    line = installation.error("serve", env={"TEAMLORE_PUBLIC_URL": "lore.example.test/team"})
    assert "TEAMLORE_PUBLIC_URL must look like" in line


def test_sign_in_attempts_are_counted_across_processes(tmp_path, postgres_url):
    shared = {"TEAMLORE_DATABASE_URL": postgres_url, "TEAMLORE_SECRET_KEY": "k" * 50}
    one, two = (Installation(tmp_path / name, **shared) for name in ("one", "two"))

    def guess(url):
        browser = Browser(url)
        browser.get("/accounts/login/")
        return browser.submit("/accounts/login/", login="a@acme.test", password="guess").text

    with one.serve() as first, two.serve() as second:
        refused = ["Too many failed" in guess(url) for url in (first, second) * 3]
    assert refused == [False] * 5 + [True]


def test_invite_make_a_token_and_approve(installation, page):
    with installation.serve() as url:
        created = installation.run("org", "create", f"Acme {MARKUP}", "--owner", "own@acme.test")
        page.goto(created.stdout.strip())
        page.get_by_role("link", name="Members").click()
        page.get_by_label("E-mail address").fill("new@acme.test")
        page.get_by_role("button", name="Invite").click()
        invitation = page.get_by_label("Invitation link").input_value()
        owners_cookies = page.context.cookies()

        page.context.clear_cookies()
        page.goto(invitation)
        assert page.get_by_role("heading").inner_text() == f"Join Acme {MARKUP}"
        for field in page.locator("input[type=password]").all():
            field.fill("correct horse battery")
        page.get_by_role("button", name="Join").click()
        page.goto(f"{url}/admin/settings/")
        page.get_by_label("Name", exact=True).fill(MARKUP)
        page.get_by_role("button", name="Create token").click()
        token = page.get_by_label("New token").input_value()
        page.goto(f"{url}/admin/settings/")
        assert token not in page.content()
        assert page.get_by_role("cell", name=MARKUP).is_visible()

        agent = Browser(f"{url}/api/memory/")
        agent.headers["Authorization"] = f"Bearer {token}"
        texts = {"summary": MARKUP, "why": MARKUP, "evidence": [{"path": MARKUP, "quote": MARKUP}]}
        scope = {name: [MARKUP] for name in ("scope_paths", "scope_symbols", "scope_tags")}
        proposal = agent.post("proposals", json={"repo": None, "kind": "plan"} | texts | scope)
        assert agent.put(f"proposals/{proposal.json()['id']}/approve").status_code == 403

        page.context.clear_cookies()
        page.context.add_cookies(owners_cookies)
        page.goto(f"{url}/admin/review/")
        assert "new@acme.test" in page.content()
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.get_by_role("button", name=re.compile("^Approve")).click()
        [context] = agent.get("org/contexts").json()["results"]
        assert context["summary"] == MARKUP

        for route in (
            *("admin/settings/", "admin/members/", "admin/organizations/"),
            *("admin/contexts/context/", f"admin/contexts/context/{context['id']}/change/"),
            *("admin/proposals/proposal/?status=all", f"admin/review/{proposal.json()['id']}/"),
            *("api/memory/org/contexts", "admin/contexts/auditevent/"),
        ):
            page.goto(f"{url}/{route}")
            assert MARKUP in page.locator("body").inner_text(), route
            assert page.locator("img[src=x]").count() == 0, route
        assert page.get_by_role("row", name=re.compile(r"own@acme\.test.*approved")).is_visible()
