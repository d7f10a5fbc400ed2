"""What consent gives a client, and what it does not."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import pytest
from allauth.idp.oidc.models import Token as Issued
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from contexts.access import Right
from contexts.models import Membership, Role, Token
from contexts.tokens import revoke_token
from memory_site.remote_mcp.grants import oauth_actor
from tests.factories import join

ORIGIN = "http://testserver"
CALLBACK = "http://127.0.0.1:9/callback"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:43]
METADATA = {
    "client_name": "Agent",
    "redirect_uris": [CALLBACK],
    "token_endpoint_auth_method": "none",
    "grant_types": ["authorization_code", "refresh_token"],
}


def register(**metadata):
    return Client().post("/oauth/register", METADATA | metadata, content_type="application/json")


class Login:
    def __init__(self, browser, client_id=None):
        self.browser, self.client_id = browser, client_id or register().json()["client_id"]

    def ask(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": CALLBACK,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": f"{ORIGIN}/mcp",
        }
        return self.browser.get(
            "/oauth/authorize", {k: v for k, v in (query | changes).items() if v}
        )

    def consent(self, **changes):
        initial = self.ask().context["form"].initial
        answers = {"action": "grant", "scopes": ["read", "propose"], "member": initial["member"].pk}
        reply = self.browser.post("/oauth/authorize", initial | answers | changes)
        return dict(parse_qsl(urlsplit(reply.get("Location", "")).query))

    def exchange(self, **fields):
        return Client().post("/oauth/token", {"client_id": self.client_id} | fields).json()

    def tokens(self, verifier=VERIFIER, **answers):
        return self.exchange(
            grant_type="authorization_code",
            code=self.consent(**answers)["code"],
            redirect_uri=CALLBACK,
            code_verifier=verifier,
        )

    def refresh(self, tokens):
        return self.exchange(grant_type="refresh_token", refresh_token=tokens["refresh_token"])


@pytest.fixture
def login(owner, signed_in):
    return Login(signed_in(owner))


def test_even_an_owners_client_only_proposes_and_only_at_this_mcp(login):
    secret = login.tokens()["access_token"]
    assert oauth_actor(secret, ORIGIN).right == Right.PROPOSE
    assert oauth_actor(secret, "https://elsewhere.test") is None
    rest = Client().get("/api/memory/me", headers={"Authorization": f"Bearer {secret}"})
    assert rest.status_code == 401


def test_the_member_chooses_the_organization_and_scope(owner, stranger, login):
    join(stranger.organization, owner.user.email, Role.MEMBER)
    there = Membership.objects.get(user=owner.user, organization=stranger.organization)
    first, second = login.tokens(), login.tokens(member=there.pk, scopes=["read"])
    actor = oauth_actor(login.refresh(second)["access_token"], ORIGIN)
    assert (actor.organization, actor.right) == (stranger.organization, Right.READ)
    assert oauth_actor(first["access_token"], ORIGIN).organization == owner.organization


def test_nothing_is_granted_without_a_members_own_consent(stranger, login):
    assert login.consent(action="cancel") == {"error": "access_denied"}
    assert login.consent(member=Membership.objects.get(user=stranger.user).pk) == {}
    assert Login(Client(), login.client_id).ask().url.startswith("/accounts/login/")
    assert not Token.objects.exists()


def test_consent_shows_where_the_member_will_be_sent(owner, signed_in):
    client = register(redirect_uris=["https://first.test/back", CALLBACK]).json()
    login = Login(signed_in(owner), client["client_id"])
    assert login.ask().context["destination"] == "http://127.0.0.1"
    assert "https://first.test" in login.ask(redirect_uri="https://first.test/back").text


def test_requests_that_are_refused(login):
    assert "form" not in login.ask(resource="https://elsewhere.test/mcp").context
    assert "Location" not in login.ask(redirect_uri="https://evil.test/")
    assert "error=invalid_scope" in login.ask(scope="review")["Location"]
    assert "error=invalid_request" in login.ask(code_challenge="")["Location"]
    assert login.tokens(verifier="w" * 43)["error"] == "invalid_grant"
    assert register(scope="manage").status_code == 400
    assert register(padding="x" * 10_000).status_code == 400


def test_a_client_may_name_the_url_with_its_query(login):
    resource = f"{ORIGIN}/mcp?repo=acme/shop"
    assert "form" in login.ask(resource=resource).context
    refresh_token = login.tokens()["refresh_token"]
    tokens = login.exchange(
        grant_type="refresh_token", refresh_token=refresh_token, resource=resource
    )
    assert oauth_actor(tokens["access_token"], ORIGIN)


def test_garbage_is_the_clients_mistake(transactional_db, client):
    assert client.post("/oauth/register", "[" * 9000, "application/json").status_code == 400
    nul = Login(None, "\0").exchange(grant_type="authorization_code", code="x")
    assert nul["error"] in ("invalid_request", "invalid_client")


def test_a_token_that_no_member_consented_to_opens_nothing(db):
    client = register(
        grant_types=["client_credentials"], token_endpoint_auth_method="client_secret_post"
    ).json()
    tokens = Login(None, client["client_id"]).exchange(
        grant_type="client_credentials", client_secret=client["client_secret"]
    )
    assert oauth_actor(tokens["access_token"], ORIGIN) is None


def test_revoking_ends_the_login_and_its_refresh_token(owner, login):
    tokens = login.tokens()
    revoke_token(owner, Token.objects.get().pk)
    assert login.refresh(tokens)["error"] == "invalid_grant"
    assert oauth_actor(tokens["access_token"], ORIGIN) is None


@pytest.mark.parametrize("ending", ["sign out", "lapse", "new password"])
def test_lists_show_which_logins_have_ended(owner, login, signed_in, ending, capsys):
    def listed():
        call_command("token", "list", user=owner.user.email)
        return capsys.readouterr().out

    tokens = login.tokens()
    assert listed().endswith("\tOAuth login\n")
    assert "signed out" not in login.browser.get("/admin/settings/").text
    if ending == "sign out":
        for kind in ("access_token", "refresh_token"):
            Client().post("/oauth/revoke", {"client_id": login.client_id, "token": tokens[kind]})
    elif ending == "lapse":
        Issued.objects.update(expires_at=timezone.now())
    else:
        owner.user.set_password("another long phrase")
        owner.user.save()
    assert "Expired: signed out" in signed_in(owner).get("/admin/settings/").text
    assert listed().endswith("\tOAuth login, signed out\n")


def test_a_secret_reads_the_same_whether_or_not_a_client_percent_encodes_it(db):
    client = register(token_endpoint_auth_method=None).json()
    assert client["token_endpoint_auth_method"] == "client_secret_basic"
    assert f"{client['client_id']}{client['client_secret']}".isalnum()


def test_registration_is_rate_limited(db):
    assert [register().status_code for _ in range(11)] == [201] * 10 + [429]


def test_a_client_document_is_fetched_only_from_a_named_host(
    owner, signed_in, settings, monkeypatch
):
    fetched = []

    def fetch(url):
        fetched.append(url)
        return METADATA | {"client_id": url}

    monkeypatch.setattr("allauth.idp.oidc.internal.cimd.fetch_metadata", fetch)
    settings.IDP_OIDC_CIMD_ENABLED, settings.IDP_OIDC_CIMD_ALLOWED_HOSTS = True, ["agent.test"]
    assert "form" not in Login(signed_in(owner), "https://other.test/client.json").ask().context
    tokens = Login(signed_in(owner), "https://agent.test/client.json").tokens()
    assert oauth_actor(tokens["access_token"], ORIGIN).user == owner.user
    assert set(fetched) == {"https://agent.test/client.json"}
