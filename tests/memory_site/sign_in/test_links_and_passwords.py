from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from contexts.accounts import issue_sign_in_secret
from contexts.errors import NotFound
from contexts.members import invite
from contexts.models import Invitation, Membership, SignInLink, User
from tests.factories import make_context

PASSWORD = "correct horse battery"
NEW_PASSWORD = {"password1": PASSWORD, "password2": PASSWORD}


def test_a_link_signs_in_once(owner, client):
    link = f"/sign-in/{issue_sign_in_secret(owner.user)}"
    assert client.get("/admin/").status_code == 302
    for _ in range(2):
        assert "owner@acme.test" in client.get(link).text
    assert client.get("/admin/").status_code == 302
    assert client.post(link, follow=True).request["PATH_INFO"] == "/admin/"
    client.logout()
    assert client.get(link).status_code == client.post(link).status_code == 403


@pytest.mark.parametrize(
    ("public_url", "headers", "status"),
    [
        ("", {}, 302),
        ("", {"Sec-Purpose": "prefetch"}, 200),
        ("", {"Sec-Fetch-Site": "cross-site"}, 200),
        ("", {"Host": "testserver"}, 200),
        ("http://localhost", {}, 200),
    ],
)
def test_only_on_a_laptop_opening_the_link_is_enough(
    owner, client, settings, public_url, headers, status
):
    settings.PUBLIC_URL = public_url
    opened = {"Host": "127.0.0.1:8742", "Sec-Fetch-Site": "none", "Sec-Fetch-User": "?1"}
    link = f"/sign-in/{issue_sign_in_secret(owner.user)}"
    assert client.get(link, headers=opened | headers).status_code == status


def test_an_expired_link_is_refused(owner, client):
    secret = issue_sign_in_secret(owner.user)
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert b"expired" in client.get(f"/sign-in/{secret}").content
    assert client.get("/admin/").status_code == 302


def sign_in(client, email, password=PASSWORD, **extra):
    return client.post("/accounts/login/", {"login": email, "password": password}, **extra)


@pytest.fixture
def with_password(member):
    member.user.set_password(PASSWORD)
    member.user.save()
    return member


def test_the_admin_has_no_form_of_its_own(with_password, client):
    landed = client.get("/admin/settings/", follow=True)
    assert landed.redirect_chain[-1][0] == "/accounts/login/?next=%2Fadmin%2Fsettings%2F"
    client.post("/admin/login/", {"username": with_password.user.email, "password": PASSWORD})
    assert client.get("/admin/").status_code == 302
    assert sign_in(client, "Member@Acme.test").url == "/admin/"
    assert client.get("/admin/").status_code == 200


def test_guesses_are_limited_whatever_the_address_or_host(with_password):
    email = with_password.user.email
    for n in range(5):
        sign_in(Client(), email, "wrong", REMOTE_ADDR=f"10.0.0.{n}", HTTP_HOST=f"localhost:{n + 1}")
    assert "Too many failed" in sign_in(Client(), email).text


def test_there_is_no_sign_up(db, client):
    assert client.get("/accounts/signup/").status_code == 404
    assert "signup" not in client.get("/accounts/login/").text


def test_a_link_replaces_a_forgotten_password_but_a_session_cannot(
    with_password, signed_in, client
):
    new = {"password1": "another long phrase", "password2": "another long phrase"}
    assert signed_in(with_password).post("/accounts/password/change/", new).status_code == 200
    client.post(f"/sign-in/{issue_sign_in_secret(with_password.user)}")
    assert client.post("/accounts/password/change/", new).status_code == 302
    assert User.objects.get(pk=with_password.user.pk).check_password(new["password1"])


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/admin/settings/",) * 2, ("https://evil.test/", "/admin/")]
)
def test_a_link_goes_on_to_where_the_visitor_was_going(owner, client, wanted, reached):
    client.get("/accounts/login/", {"next": wanted})
    assert client.post(f"/sign-in/{issue_sign_in_secret(owner.user)}").url == reached


def test_a_removed_member_is_told_so_and_sees_nothing(member, signed_in):
    client = signed_in(member)
    Membership.objects.filter(user=member.user).delete()
    page = client.get("/admin/", follow=True)
    assert (page.status_code, "not a member" in page.text) == (403, True)
    assert client.get("/api/memory/proposals").status_code == 401


def test_an_invited_person_chooses_a_password(owner, client):
    link = f"/invitation/{invite(owner, 'new@acme.test', 'member')}"
    assert "Join Acme" in client.get(link).text
    assert "too short" in client.post(link, {"password1": "short", "password2": "short"}).text
    assert client.post(link, NEW_PASSWORD, follow=True).request["PATH_INFO"] == "/admin/"
    assert sign_in(Client(), "new@acme.test").status_code == 302
    assert "already used" in Client().get(link).text


def test_an_invitation_cannot_set_the_password_of_an_account(owner, stranger, client):
    link = f"/invitation/{invite(stranger, owner.user.email, 'member')}"
    assert "Sign in to accept" in client.get(link).text
    assert client.post(link, NEW_PASSWORD).status_code == 403
    assert not User.objects.get(pk=owner.user.pk).has_usable_password()


def test_someone_in_two_organizations_switches_between_them(owner, stranger, signed_in):
    make_context(owner, None, "Of Acme")
    make_context(stranger, None, "Of Other")
    client = signed_in(owner)

    def seen():
        return [row["summary"] for row in client.get("/api/memory/org/contexts").json()["results"]]

    client.post(f"/invitation/{invite(stranger, owner.user.email, 'member')}")
    assert seen() == ["Of Other"]
    assert client.get("/admin/members/").status_code == 403
    csrf_token = client.cookies["teamlore_csrf"].value
    client.post(f"/admin/organizations/{owner.organization.pk}/switch/")
    assert seen() == ["Of Acme"]
    assert client.cookies["teamlore_csrf"].value != csrf_token


def test_a_former_member_who_is_invited_again_gets_a_link(owner, with_password, client, capsys):
    email = with_password.user.email
    Membership.objects.filter(user=with_password.user).delete()
    with pytest.raises(NotFound):
        call_command("login", email)
    invitation = f"/invitation/{invite(owner, email, 'member')}"
    assert f"teamlore login {email}" in client.get(invitation).text
    call_command("login", email)
    client.post(urlsplit(capsys.readouterr().out.strip()).path)
    assert "You have joined" in client.post(invitation, follow=True).text
    new = {"password1": "another long phrase", "password2": "another long phrase"}
    assert client.post("/accounts/password/change/", new).url == "/admin/settings/"


def test_pages_outside_the_admin_lead_back(owner, signed_in):
    browser = signed_in(owner)
    for page in ("password/change", "linked"):
        assert "Back to Settings" in browser.get(f"/accounts/{page}/", follow=True).text
    assert "Go to the sign-in page" in Client().get("/accounts/cancelled/").text


def test_an_expired_invitation_says_so(owner, signed_in):
    invite(owner, "late@acme.test", "member")
    Invitation.objects.update(expires_at=timezone.now())
    page = signed_in(owner).get("/admin/members/").text
    assert "Link expired" in page and "valid until" not in page
