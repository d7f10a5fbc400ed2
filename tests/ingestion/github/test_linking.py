import base64
import html
import json
import re
import subprocess
import time
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core import serializers
from django.urls import reverse

from contexts.errors import Conflict
from contexts.models import AuditEvent, Repository
from ingestion.github.accounts import app_manifest
from ingestion.github.client import api_url
from ingestion.github.repositories import connect_picked
from ingestion.models import Connection, GitHubAccount, GitHubRepository, Scan
from ingestion.repositories.connect import connect_from_page
from ingestion.repositories.locate import find_repository
from ingestion.repositories.sources import clone_path
from ingestion.scanning.credentials import undecryptable_credentials
from ingestion.scanning.scanner import run_due_scans, scan_now
from tests.gitrepo import GitRepo
from tests.ingestion.github.mock import TOKEN, WEBHOOK_SECRET, GitHub
from tests.installation import eventually

both = pytest.mark.parametrize("account", ["token", "app"], indirect=True)


@pytest.fixture
def browser(signed_in, owner):
    return signed_in(owner)


def post(browser, route, *args, **data):
    referer = {"Referer": "http://testserver" + reverse("admin:github")}
    return browser.post(reverse(f"admin:{route}", args=args), data, follow=True, headers=referer)


def test_where_each_kind_of_host_has_its_api():
    hosts = ("github.com", "acme.ghe.com", "git.acme.test")
    assert [api_url(f"https://{host}") for host in hosts] == [
        "https://api.github.com",
        "https://api.acme.ghe.com",
        "https://git.acme.test/api/v3",
    ]


def test_link_a_token_pick_from_every_page_and_scan(browser, github, shop):
    for name in ("blog", "docs"):
        github.create(f"acme/{name}")
    github.page_size = 2
    listing = post(browser, "github_token", host=f"{github.url}/", token=f" {TOKEN}\r\n").text
    assert re.findall('name="repository" value="(.*?)"', listing) == [
        f"acme/{name}" for name in ("blog", "docs", "shop")
    ]

    picked = ["acme/shop", "acme/blog", "acme/absent", "../user"]
    page = post(browser, "github_pick", GitHubAccount.objects.get().pk, repository=picked).text
    assert "acme/absent: GitHub answered 404" in page and "not of the form owner/name" in page
    assert run_due_scans() == 2
    repository = Repository.objects.get(name="acme/shop")
    assert (repository.scanned_commit, repository.restricted) == (shop.git.head, True)
    assert repository.web_url == f"{github.url}/acme/shop"


def test_a_bad_token_or_host_links_nothing(browser, github, settings):
    assert (
        "expired or was revoked" in post(browser, "github_token", host=github.host, token="x").text
    )
    assert "HTTPS" in post(browser, "github_token", host=f"http://{github.host}", token=TOKEN).text
    github.requests.clear()
    settings.GIT_HOSTS = []
    assert "TEAMLORE_GIT_HOSTS" in post(browser, "github_token", host=github.host, token=TOKEN).text
    assert not github.requests and not GitHubAccount.objects.exists()


@pytest.mark.parametrize("comments", [False, True])
def test_the_app_is_read_only_unless_comments_are_wanted(browser, github, settings, comments):
    settings.PUBLIC_URL = "https://lore.acme.test" if comments else ""
    wanted = {"comments": "on"} if comments else {}
    page = post(browser, "github_app", host=github.host, owner="acme", **wanted).text
    manifest = json.loads(html.unescape(re.search('name="manifest" value="(.*?)"', page)[1]))
    state = re.search(rf'{github.url}/organizations/acme/settings/apps/new\?state=(.*?)"', page)[1]

    assert ("write" in manifest["default_permissions"].values()) == comments
    created = reverse("admin:github_app_created")
    browser.get(created, {"code": "one-time", "state": "not ours"})
    assert not GitHubAccount.objects.exists()
    onward = browser.get(created, {"code": "one-time", "state": state})
    assert onward.url == f"{github.url}/github-apps/teamlore-acme/installations/new"
    hook = f"https://lore.acme.test/webhooks/github/{GitHubAccount.objects.get().webhook_id}"
    assert manifest.get("hook_attributes") == ({"url": hook} if comments else None)


def test_from_a_new_app_to_a_first_scan_in_a_browser(installation, page, github, shop):
    github.create("acme/blog")
    installation.env |= {"TEAMLORE_GIT_HOSTS": github.host, "NO_PROXY": "127.0.0.1"}
    installation.env |= dict.fromkeys(("SSL_CERT_FILE", "GIT_SSL_CAINFO"), str(github.certificate))
    page = page.context.browser.new_page(ignore_https_errors=True)
    with installation.serve() as url:
        page.goto(re.search(r"http\S+", installation.run("login").stdout)[0])
        if button := page.query_selector("form button:has-text('Sign in')"):
            button.click()
        page.goto(f"{url}/admin/github/")
        page.fill("#app-host", github.host)
        page.click("text=Create an App")
        page.click("text=Continue on GitHub")
        page.fill("#filter", "SHOP")
        assert not page.is_visible("text=acme/blog")
        page.check("[value='acme/shop']")
        page.click("text=Connect and scan")
        eventually(lambda: shop.git.head[:10] in page.inner_text("#scans"))


@both
def test_credentials_are_nowhere_in_the_clear(owner, account, github, shop, monkeypatch, caplog):
    commands, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda a, **k: commands.append(a) or popen(a, **k))
    caplog.set_level("DEBUG")
    repository = connect_picked(owner, account, "acme/shop")
    assert scan_now(repository).errors == []

    models = (Repository, Connection, GitHubAccount, GitHubRepository, Scan, AuditEvent)
    seen = serializers.serialize("json", [row for m in models for row in m.objects.all()])
    seen += f"{commands} {[r.path for r in github.requests]} {caplog.text}"
    seen += (clone_path(repository) / "config").read_text()
    encoded = [base64.b64encode(f"x-access-token:{t}".encode()).decode() for t in github.tokens]
    assert [s for s in (*github.tokens, *encoded, "PRIVATE KEY", WEBHOOK_SECRET) if s in seen] == []


def test_an_expired_token_is_shown_and_can_be_replaced(browser, github, linked):
    github.tokens.clear()
    assert "expired or was revoked" in scan_now(linked).errors[0]
    assert "expired or was revoked" in browser.get(reverse("admin:github")).text

    github.tokens.add(TOKEN)
    post(browser, "github_token", host=github.host, token=TOKEN)
    assert run_due_scans() == 1
    assert (GitHubAccount.objects.get().error, Scan.objects.get().error) == ("", "")


@pytest.mark.parametrize("account", ["app"], indirect=True)
def test_an_apps_token_is_kept_until_it_ends(github, scan):
    scan()
    assert len(github.tokens - {TOKEN}) == 1
    github.tokens.clear()
    github.token_life = timedelta(minutes=5)
    scan()
    assert len(github.tokens) > 1
    assert GitHubAccount.objects.get().error == ""


@both
def test_a_renamed_repository_is_followed(owner, github, shop, scan, linked):
    scan()
    shop.rename("acme/store")
    shop.git.commit()

    assert scan().commit == shop.git.head
    assert linked.source == f"{github.url}/acme/store.git"
    for name in ("shop", "store"):
        assert find_repository(owner, f"git@127.0.0.1:acme/{name}.git") == linked


@both
def test_a_deleted_or_replaced_repository_is_reported(github, shop, scan, linked):
    commit = scan().commit
    github.hosted.clear()
    assert "acme/shop was deleted" in scan_now(linked).errors[0]
    github.create("acme/shop")
    assert "now another repository" in scan_now(linked).errors[0]
    assert Repository.objects.get().scanned_commit == commit


@pytest.mark.parametrize(
    ("status", "message", "headers", "seconds"),
    [
        (403, "Slow down", {"retry-after": 120}, 120),
        (403, "Used up", {"x-ratelimit-remaining": 0}, 900),
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (429, "Too many", {}, 60),
    ],
)
def test_a_rate_limit_is_obeyed_and_git_goes_on(
    browser, github, shop, linked, status, message, headers, seconds
):
    github.refusal = "", status, message, headers | {"x-ratelimit-reset": int(time.time()) + 900}
    github.requests.clear()
    outcome = scan_now(linked)

    assert outcome.commit == shop.git.head and len(github.api_calls()) == 1
    assert ["rate limit is used up" in error for error in outcome.errors] == [True]
    left = GitHubAccount.objects.get().limited_until.timestamp() - time.time()
    assert seconds - 30 < left <= seconds
    assert "rate limit is used up" in browser.get(reverse("admin:github")).text


def test_the_token_follows_no_link_off_the_host(browser, account, github, shop, tmp_path):
    github.create("acme/blog")
    with GitHub(tmp_path / "elsewhere") as elsewhere:
        github.page_size, github.link_url = 1, elsewhere.url
        page = browser.get(reverse("admin:github_pick", args=[account.pk]), follow=True).text
        assert "pointed outside its API" in page and not elsewhere.requests


def test_a_new_address_or_unlinking_ends_the_link(browser, owner, account, linked):
    connect_from_page(owner, "https://gitlab.com/acme/shop", linked)
    assert not GitHubRepository.objects.exists()

    assert connect_picked(owner, account, "acme/shop") == linked
    post(browser, "github_unlink", account.pk)
    assert (Repository.objects.get().source, GitHubAccount.objects.count()) == ("", 0)


def test_only_its_own_owners_reach_an_account(signed_in, account, reviewer, stranger):
    for route in ("github_pick", "github_comments", "github_webhook", "github_unlink"):
        url = reverse(f"admin:{route}", args=[account.pk])
        assert [signed_in(who).post(url).status_code for who in (reviewer, stranger)] == [403, 404]


def test_credentials_under_another_key_are_named(owner, account, github, settings):
    connect_from_page(owner, "https://gitlab.com/acme/blog", credential="token")
    assert undecryptable_credentials() == []
    settings.SECRET_KEY = "another"
    assert undecryptable_credentials() == [
        "the credential of repository acme/blog in Acme",
        f"the GitHub link ada on {github.host} in Acme",
    ]


def test_a_new_repository_under_a_former_name_is_kept_apart(owner, account, github, shop, scan):
    scan()
    shop.rename("acme/legacy")
    scan()
    github.create("acme/shop")
    new = connect_picked(owner, account, "acme/shop")

    assert find_repository(owner, f"{github.url}/acme/shop") == new and not new.scanned_commit
    assert find_repository(owner, f"{github.url}/acme/legacy").github.github_id == shop.id


def test_git_goes_on_while_the_api_is_down(github, shop, linked):
    github.refusal = "", 502, "Bad gateway", {}
    outcome = scan_now(linked)
    assert (outcome.commit, outcome.errors) == (shop.git.head, ["GitHub answered 502: Bad gateway"])


def test_a_new_address_must_hold_the_same_project(owner, github, shop):
    def scan_from(name, repository=None):
        address = f"{github.url}/acme/{name}"
        return scan_now(connect_from_page(owner, address, repository, credential=TOKEN))

    commit = scan_from("shop").commit
    repository = Repository.objects.get()
    github.create("acme/other")
    assert "shares no history" in scan_from("other", repository).errors[0]
    assert (Repository.objects.get().scanned_commit, repository.remotes.count()) == (commit, 1)

    shop.rename("acme/store")
    assert scan_from("store", repository).errors == []
    assert find_repository(owner, f"{github.url}/acme/store") == repository

    former = f"{github.url}/acme/shop"
    with pytest.raises(Conflict, match="former address of acme/shop"):
        connect_from_page(owner, former)
    assert connect_from_page(owner, former, name="acme/new") != repository
    assert find_repository(owner, former).name == "acme/new"


def test_a_folder_that_has_gone_can_be_replaced_by_a_url(owner, github, shop, tmp_path):
    folder = GitRepo(tmp_path / "mistaken").path
    repository = connect_from_page(replace(owner, is_operator=True), str(folder))
    folder.rename(tmp_path / "elsewhere")
    assert "There is no folder" in scan_now(repository).errors[0]
    connect_from_page(owner, f"{github.url}/acme/shop", repository, credential=TOKEN)
    assert scan_now(repository).commit == shop.git.head


@pytest.mark.parametrize(
    ("server", "on_github", "on_enterprise"),
    [
        ("https://lore.acme.com", True, True),
        ("https://10.1.2.3", False, True),
        ("http://lore:8000", False, True),
        ("http://localhost:8000", False, False),
        ("http://lore.localhost", False, False),
        ("http://127.0.0.1:8000", False, False),
        ("http://[::1]:8000", False, False),
        ("", False, False),
    ],
)
def test_a_manifest_has_a_webhook_only_where_github_reaches(server, on_github, on_enterprise):
    urls = dict.fromkeys(("home_url", "redirect_url", "setup_url", "webhook_url"), server)
    for web_url, hooked in (("https://github.com", on_github), ("https://g.acme", on_enterprise)):
        manifest = app_manifest(**urls, may_comment=False, web_url=web_url)
        assert ("hook_attributes" in manifest, "default_events" in manifest) == (hooked, hooked)
