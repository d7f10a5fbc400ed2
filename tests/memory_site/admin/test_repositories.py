from datetime import timedelta

import pytest
from django.urls import reverse

from contexts.models import Context, Membership, Repository, User
from ingestion.git import Git
from ingestion.models import Connection, GitHubAccount, GitHubRepository, Scan
from ingestion.scanning.scanner import run_due_scans
from tests.factories import make_context
from tests.gitrepo import GitRepo

URL = "https://github.com/acme/shop"


@pytest.fixture
def post(signed_in, owner, monkeypatch):
    def as_actor(route, *args, actor=owner, **data):
        with monkeypatch.context() as pages:
            pages.delattr(Git, "start")  # Pages never run git.
            return signed_in(actor).post(reverse(f"admin:{route}", args=args), data, follow=True)

    return as_actor


def test_connecting_a_url_requests_a_scan(post):
    page = post("connect_repository", source=f"{URL}.git", credential="s3cret-token").text

    repository = Repository.objects.get(name="acme/shop")
    assert repository.scan.requested_at and not repository.connection.by_operator
    assert repository.restricted
    assert "Waiting for a worker" in page and "No worker is running" in page
    assert "s3cret-token" not in page + repository.connection.encrypted_credential


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"source": "/srv/shop"}, "only an operator"),
        ({"source": "file:///srv/shop"}, "only an operator"),
        ({"source": "http://github.com/acme/shop"}, "must use HTTPS or SSH"),
        ({"source": "https://git.example/acme/shop"}, "TEAMLORE_GIT_HOSTS"),
        ({"source": "https://github.com@git.example/acme/shop"}, "TEAMLORE_GIT_HOSTS"),
        ({"source": "https://github.com:8443/acme/shop"}, "TEAMLORE_GIT_HOSTS"),
        ({"source": f"{URL}/tree/main/docs"}, f"Give {URL}<"),
        ({"source": "https://gitlab.com/a/b/c/-/issues"}, "Give https://gitlab.com/a/b/c<"),
        ({"source": "[git.example]@github.com:acme/shop"}, "cannot hold brackets"),
        ({"source": "ssh://git.example%2F@github.com/acme/shop"}, "cannot hold brackets"),
        ({"source": URL, "branch": "--all"}, "is not a branch"),
        ({"source": URL, "name": "../x"}, "use the form owner/name"),
        ({"source": "git@github.com:acme/shop", "credential": "token"}, "takes a private key"),
    ],
)
def test_what_the_web_may_not_connect(post, fields, cause):
    assert cause in post("connect_repository", **fields).text
    assert not Repository.objects.exists()


def test_an_operators_folder_is_named_by_its_first_scan(post, owner, signed_in, tmp_path, settings):
    User.objects.update(is_operator=True)
    shop = GitRepo(tmp_path / "checkout", URL)
    shop.commit({"web/app.ts": "x"})
    for source in (shop.path / "web", shop.clone(tmp_path / "again").path):
        post("connect_repository", source=source)
        run_due_scans()
    refusal = post("connect_repository", source=tmp_path / "absent").text
    run_due_scans()

    repository = Repository.objects.get(name="acme/shop")
    assert (repository.source, repository.scanned_commit) == (str(shop.path), shop.head)
    listing = signed_in(owner).get(reverse("admin:repositories")).text
    assert "already connected as acme/shop" in listing
    # On a team server, only a worker can look for a folder.
    assert "There is no folder" in (refusal if settings.EMBEDDED else listing)


def test_settings(post, member, reviewer):
    post("connect_repository", source=URL, credential="token")
    pk = Repository.objects.get().pk
    Scan.objects.update(requested_at=None)
    chosen = Membership.objects.get(user=member.user).pk
    fields = {"source": URL, "name": "acme/store", "branch": "next", "interval": "86400"}
    post("repository_settings", pk, **fields, restricted="on", members=[chosen])

    saved = Repository.objects.visible_to(member).get()
    assert (saved.name, saved.branch, saved.scan_interval) == ("acme/store", "next", timedelta(1))
    assert saved.scan.requested_at and saved.connection.encrypted_credential
    assert not Repository.objects.visible_to(reviewer).exists()


def test_disconnecting_keeps_knowledge_and_deleting_needs_the_name(post, owner):
    post("connect_repository", source=URL, credential="token")
    repository = Repository.objects.get()
    make_context(owner, repository, "Charges are never retried")

    assert "Disconnected" in post("disconnect_repository", repository.pk).text
    assert (Connection.objects.count(), run_due_scans()) == (0, 0)
    assert "is disconnected" in post("scan_repository", repository.pk).text
    post("connect_repository", source=URL)
    post("delete_repository", repository.pk, name="wrong")
    assert Context.objects.get().repository == Repository.objects.get(source=URL)
    post("delete_repository", repository.pk, name="acme/shop")
    assert not Context.objects.exists() and not Repository.objects.exists()


def test_who_may_do_what(post, repository, member, reviewer, stranger):
    Repository.objects.update(source=URL)
    for name in ("repository_settings", "disconnect_repository", "delete_repository"):
        assert post(name, repository.pk, actor=reviewer).status_code == 403
        assert post(name, repository.pk, actor=stranger).status_code == 404
    assert post("connect_repository", actor=reviewer, source=URL).status_code == 403
    assert post("scan_repository", repository.pk, actor=member).status_code == 403
    assert not Scan.objects.exists()
    post("scan_repository", repository.pk, actor=reviewer, full="1")
    assert Scan.objects.get().full_requested


@pytest.mark.parametrize("source", ["~nobody-at-all/shop", "file://[shop"])
def test_a_folder_that_cannot_be_one(post, source):
    User.objects.update(is_operator=True)
    assert post("connect_repository", source=source).context["form"].errors.keys() == {"source"}


@pytest.mark.parametrize("in_settings", [True, False])
def test_a_credential_added_after_a_failed_first_try_restricts_it(post, member, in_settings):
    post("connect_repository", source=URL)
    pk = Repository.objects.visible_to(member).get().pk
    fields = {"source": URL, "name": "acme/shop", "interval": "3600"}
    route = ("repository_settings", pk) if in_settings else ("connect_repository",)
    post(*route, **fields, credential="token")
    assert not Repository.objects.visible_to(member).exists()

    post("repository_settings", pk, **fields)
    post(*route, **fields, credential="another")
    assert Repository.objects.visible_to(member).exists()


def test_ticking_members_alone_is_not_taken_for_a_restriction(post, member):
    post("connect_repository", source=URL)
    chosen = Membership.objects.get(user=member.user).pk
    fields = {"source": URL, "name": "acme/shop", "interval": "3600", "members": [chosen]}
    assert (
        "Tick this too" in post("repository_settings", Repository.objects.get().pk, **fields).text
    )


def test_a_token_replaces_a_github_link_only_when_asked(post, owner):
    post("connect_repository", source=URL)
    repository = Repository.objects.get()
    account = GitHubAccount.objects.create(
        organization=owner.organization, web_url="https://github.com", login="acme"
    )
    GitHubRepository.objects.create(
        repository=repository, account=account, github_id=1, full_name="acme/shop"
    )
    fields = {"source": URL, "name": "acme/shop", "interval": "3600", "credential": "token"}
    assert "replaces the GitHub link" in post("repository_settings", repository.pk, **fields).text
    assert GitHubRepository.objects.exists()
    post("repository_settings", repository.pk, **fields, unlink="on")
    assert not GitHubRepository.objects.exists()


def test_a_refused_github_link_keeps_its_host(post):
    for route in ("github_token", "github_app"):
        page = post(route, host="github.acme.test", token="s3cret").text
        assert 'value="github.acme.test"' in page and "TEAMLORE_GIT_HOSTS" in page
        assert "s3cret" not in page
