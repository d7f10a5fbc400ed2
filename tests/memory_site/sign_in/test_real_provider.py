"""Sign-in through a real OpenID Connect server, npm's oidc-provider, in a real browser."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.conftest import need
from tests.installation import free_port
from tests.programs import listening


@pytest.fixture
def site(installation):
    node = need(shutil.which("node"), "Node")
    modules = Path(os.environ.get("NODE_PATH") or Path(sys.prefix, "node", "node_modules"))
    need((modules / "oidc-provider").is_dir(), "npm install --prefix .venv/node oidc-provider")
    port, issuer_port = free_port(), free_port()
    callback = f"http://127.0.0.1:{port}/accounts/oidc/sso/login/callback/"
    installation.env |= {
        "TEAMLORE_OIDC_URL": f"http://127.0.0.1:{issuer_port}",
        "TEAMLORE_OIDC_CLIENT_ID": "teamlore",
        "TEAMLORE_OIDC_CLIENT_SECRET": "client-secret",
        "NO_PROXY": "127.0.0.1",
    }
    installation.run("org", "create", "Acme", "--owner", "owner@acme.test")
    script = Path(__file__).with_name("openid_provider.mjs")
    provider = listening([node, script, modules, issuer_port, callback], issuer_port)
    with provider, installation.serve(port) as url:
        yield url


def test_sign_in_join_cancel_and_unlink(site, page):
    # The provider's pages name a web font, which the test must not fetch.
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())

    def go_to_provider(start):
        page.context.clear_cookies()
        page.goto(start)
        page.get_by_role("button", name="Continue with single sign-on").press("Enter")

    def arrive(login, start=f"{site}/admin/members/"):
        go_to_provider(start)
        page.locator("[name=login]").fill(login)
        page.locator("[name=password]").fill("any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()

    go_to_provider(site)
    page.get_by_role("link", name="Cancel").click()
    page.get_by_role("link", name="Go to the sign-in page").click()

    arrive("?owner@acme.test")
    expect(page.get_by_text("No member signs in with this")).to_be_visible(timeout=30_000)

    arrive("owner@acme.test")
    page.get_by_label("E-mail address").fill("new@acme.test")
    page.get_by_role("button", name="Invite").click()
    arrive("new@acme.test", start=page.get_by_label("Invitation link").input_value())
    page.wait_for_url(f"{site}/admin/")
    assert page.request.get(f"{site}/api/memory/me").json()["user"] == "new@acme.test"

    page.goto(f"{site}/accounts/linked/")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Nothing was removed.")).to_be_visible(timeout=30_000)
    page.get_by_role("link", name="set a password").click()
    for name in ("password1", "password2"):
        page.locator(f"[name={name}]").fill("correct horse battery")
    page.get_by_role("button", name="Set Password").press("Enter")
    page.wait_for_url(f"{site}/admin/settings/")
