"""GitHub and OpenID Connect sign-in, by a real server against a mock of each on the loopback."""

import html
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.browser import Browser
from tests.installation import Installation


class Provider(BaseHTTPRequestHandler):
    """Approves at once, as the person in `server.person`: an id, an address, and if verified."""

    def do_GET(self):
        if self.server.person is None:
            return self.reply({}, 503)
        url, (uid, email, verified) = self.server.url, self.server.person
        _, _, path, query, _ = urlsplit(self.path)
        if path.endswith("/authorize"):
            asked = dict(parse_qsl(query))
            back = urlencode({"code": "granted", "state": asked["state"]})
            return self.reply({}, 302, Location=f"{asked['redirect_uri']}?{back}")
        if not path.startswith("/.well-known/") and "secret-1" not in self.headers["Authorization"]:
            return self.reply({}, 401)
        documents = {
            "/.well-known/openid-configuration": {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "userinfo_endpoint": f"{url}/userinfo",
            },
            "/userinfo": {"sub": str(uid), "email": email, "email_verified": verified},
            "/api/v3/user": {"id": uid, "login": "someone", "email": None},
            "/api/v3/user/emails": [{"email": email, "primary": True, "verified": verified}],
        }
        return self.reply(documents[path])

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        valid = (sent["code"], sent["client_secret"]) == ("granted", "client-secret")
        self.reply({"access_token": "secret-1", "token_type": "bearer"}, 200 if valid else 400)

    def reply(self, document, status=200, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def site(provider, tmp_path_factory):
    variables = {"URL": provider.url, "CLIENT_ID": "teamlore", "CLIENT_SECRET": "client-secret"}
    installation = Installation(
        tmp_path_factory.mktemp("providers") / "home",
        **{f"TEAMLORE_{p}_{k}": v for p in ("GITHUB", "OIDC") for k, v in variables.items()},
    )
    with installation.serve() as url:
        link = installation.run("org", "create", "Acme", "--owner", "owner@acme.test").stdout
        owner = Browser(url)
        owner.sign_in(link)
        yield url, owner


@pytest.fixture(params=["github", "oidc/sso"])
def arrive(request, provider, site):
    """Press the provider's button on a page, in a new browser, as some person."""

    def arrive_as(*person, page="/accounts/login/"):
        provider.person = person
        browser = Browser(site[0])
        button = rf'action="(/accounts/{request.param}/login/[^"]*)"'
        landed = browser.submit(html.unescape(re.search(button, browser.get(page).text)[1]))
        return landed, browser.get("/api/memory/me").json().get("user")

    return arrive_as


def test_a_verified_address_signs_its_member_in(arrive):
    assert arrive(1, "Owner@acme.test", True)[1] == "owner@acme.test"
    assert arrive(1, "moved@elsewhere.test", True)[1] == "owner@acme.test"


@pytest.mark.parametrize("person", [(2, "owner@acme.test", False), (3, "new@acme.test", True)])
def test_anyone_else_is_turned_away(arrive, person):
    page, user = arrive(*person)
    assert (page.status_code, user) == (403, None)
    assert "invitation" in page.text


def test_an_invitation_admits_any_account_but_vouches_for_no_address(arrive, site, request):
    email = f"{request.node.callspec.id[:4]}@acme.test"
    page = site[1].submit("/admin/members/", email=email, role="member")
    link = re.search(r'value="(http[^"]+/invitation/[^"]+)"', page.text)[1]
    assert arrive(4, "private@elsewhere.test", True, page=link)[1] == email
    assert arrive(4, "private@elsewhere.test", True)[1] == email
    # The address's true owner must not land in an account that someone else can open too.
    assert arrive(5, email, True)[1] is None


def test_a_member_links_an_account_with_another_address(provider, site, arrive):
    provider.person = (6, "personal@elsewhere.test", False)
    page = site[1].get("/accounts/linked/").text
    links = re.findall(r'action="(/accounts/[^"]+process=connect[^"]*)"', page)
    assert len(links) == 2
    for link in links:
        site[1].submit(html.unescape(link))
    assert arrive(*provider.person)[1] == "owner@acme.test"


def test_an_outage_of_the_provider_is_explained(provider, site):
    provider.person = None
    page = site[1].submit("/accounts/oidc/sso/login/")
    assert (page.status_code, "did not answer" in page.text) == (502, True)


def test_half_a_configuration_names_what_is_missing(installation):
    line = installation.error("serve", env={"TEAMLORE_OIDC_CLIENT_ID": "teamlore"})
    assert "TEAMLORE_OIDC_CLIENT_SECRET and TEAMLORE_OIDC_URL" in line
