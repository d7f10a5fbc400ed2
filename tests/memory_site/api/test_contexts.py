import pytest
from django.test import Client

from contexts.models import Context
from contexts.serialization import context_json
from contexts.services import retire_context
from tests.factories import make_context
from tests.meaning import model_folder

RULE = {"kind": "constraint", "summary": "Charge once", "why": "The bank has no refunds."}


@pytest.mark.parametrize("slash", ["", "/"])
def test_create_and_list_with_or_without_a_slash(api, reviewer, repository, slash):
    client, route = api(reviewer), f"repos/{repository.pk}/contexts{slash}"
    scope = {"scope_paths": ["./pay/client.py"], "scope_symbols": ["Client.charge"]}
    made = client.post(route, RULE | scope)
    assert made.status_code == 201
    assert made.json() == context_json(Context.objects.get())
    assert (made.data["status"], made.data["scope_paths"]) == ("active", ["pay/client.py"])
    listed = {"count": 1, "next": None, "previous": None, "results": [made.json()]}
    assert client.get(route).json() == listed
    assert client.summaries(f"org/contexts{slash}") == []


def test_filters(api, owner, repository):
    make_context(owner, repository, "Логи хранятся неделю", kind="constraint")
    make_context(owner, repository, "Use 100% of the pool", why="It is C++ (really)")
    retire_context(owner, make_context(owner, repository, "Use the old pool").pk)
    client, route = api(owner), f"repos/{repository.pk}/contexts"
    assert client.summaries(route, kind="Constraint") == ["Логи хранятся неделю"]
    assert client.summaries(route, q="логи") == ["Логи хранятся неделю"]
    assert client.summaries(route, q="c++ (REALLY pool") == ["Use 100% of the pool"]
    assert client.summaries(route, q="100%") == ["Use 100% of the pool"]
    assert client.summaries(route, q="pool", status="retired") == ["Use the old pool"]
    assert len(client.summaries(route, kind="", status="", q="")) == 3
    assert set(client.get(route, {"kind": "x", "q": "\0"}).data) == {"kind", "q"}


def test_organization_contexts_filter_by_whole_tag(api, reviewer):
    client = api(reviewer)
    for tag in ("Python", "python3", "결제"):
        client.post("org/contexts", RULE | {"summary": f"About {tag}", "scope_tags": [tag]})
    assert client.summaries("org/contexts", tag="PYTHON") == ["About Python"]
    assert client.summaries("org/contexts", tag="결제") == ["About 결제"]


def test_every_wrong_field_is_named_at_once(api, reviewer):
    client = api(reviewer)
    assert client.post("org/contexts", {}).data == {
        "kind": ["is required"],
        "summary": ["is required"],
    }
    wrong = {"kind": "idea", "summary": "x" * 201, "why": 7, "scope_paths": ["a"] * 201}
    reply = client.post("org/contexts", wrong | {"evidence": [{"start": "x"}]})
    assert (reply.status_code, set(reply.data)) == (400, {*wrong, "evidence"})
    assert "scope_paths" in client.post("org/contexts", RULE | {"paths": ["a"]}).data["paths"][0]
    assert not Context.objects.exists()


@pytest.mark.parametrize("body", [b"[1]", b"{", b"\xff\xfe{", b"[" * 100_000, b'{"\\ud800": 1}'])
def test_a_malformed_body_is_the_callers_mistake(api, reviewer, body):
    reply = api(reviewer).post("org/contexts", body, content_type="application/json")
    assert reply.status_code == 400


def test_bodies_as_other_tools_send_them(api, reviewer):
    client = api(reviewer)
    saved = b'\xef\xbb\xbf{"kind": "PLAN",\r\n"summary": "From a file"}\r\n'
    assert client.post("org/contexts", saved, content_type="application/json").status_code == 201
    unlabelled = client.post("org/contexts", "{}", content_type="application/x-www-form-urlencoded")
    assert "Content-Type" in unlabelled.data["detail"]
    form = client.post("org/contexts", RULE | {"scope_tags": ["a", "b"]}, format="multipart")
    assert form.data["scope_tags"] == ["a", "b"]


def test_edit_keeps_other_fields_and_notices_a_conflict(api, owner, repository):
    client = api(owner)
    route = f"contexts/{make_context(owner, repository, 'Old', 'a.py', why='Because').pk}"
    read = client.get(route).json()
    edited = client.put(route, read | {"summary": "New"}).json()
    assert edited == read | {"summary": "New", "revision": 2}
    assert client.patch(route, {"why": "Late", "revision": 1}).status_code == 409
    assert client.patch(route, {"why": ""}).data["scope_paths"] == ["a.py"]
    revisions = client.get(f"{route}/revisions").data["results"]
    assert [r["content"]["summary"] for r in revisions] == ["New", "New", "Old"]


def test_retire_reactivate_and_erase(api, owner, repository):
    client, route = api(owner), f"contexts/{make_context(owner, repository, 'Rule').pk}"
    assert client.put(f"{route}/retire").data["status"] == "retired"
    assert client.patch(route, {"why": "Still retired"}).data["status"] == "retired"
    assert client.patch(route, {"status": "active"}).data["status"] == "active"
    assert client.patch(route, {"status": "superseded", "why": "x"}).status_code == 400
    assert client.get(route).data["why"] == "Still retired"
    assert client.delete(route).status_code == 204
    assert client.get(route).status_code == 404


def test_pages(api, owner, repository):
    for number in range(5):
        make_context(owner, None, f"Rule {number}")
    client = api(owner)
    first = client.get("org/contexts", {"page_size": 2}).data
    assert (first["count"], first["next"][-19:]) == (5, "?page=2&page_size=2")
    assert client.summaries("org/contexts", page_size=2, page=3) == ["Rule 0"]
    assert client.get("org/contexts", {"page": "9" * 30}).status_code == 404


def test_a_bound_token_reads_the_organization_but_cannot_change_it(api, owner, repository):
    make_context(owner, None, "For everyone")
    client = api(owner, "review", repository)
    assert client.summaries("org/contexts") == ["For everyone"]
    assert client.post("org/contexts", RULE).status_code == 403


def test_a_session_needs_its_csrf_token_and_browses_markup_as_text(owner, repository):
    make_context(owner, None, "<script>alert(1)</script>")
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner.user)
    assert browser.post("/api/memory/org/contexts", RULE).status_code == 403
    page = browser.get("/api/memory/org/contexts", headers={"Accept": "text/html"}).text
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page


def test_a_field_that_would_have_no_effect_is_refused(api, owner, repository):
    client = api(owner)
    assert list(client.post("org/contexts", RULE | {"repo": "acme/shop"}).data) == ["repo"]
    assert list(client.post("org/contexts", RULE | {"status": "retired"}).data) == ["status"]
    assert not Context.objects.exists()
    made = client.post("org/contexts", RULE | {"status": "active"}).json()
    assert list(client.patch(f"contexts/{made['id']}", {"version": 9}).data) == ["version"]
    assert list(client.put(f"contexts/{made['id']}/retire", {"why": "Old"}).data) == ["why"]
    assert list(client.post("context", {"scope_paths": ["a.py"]}).data) == ["scope_paths"]
    assert list(client.get(f"repos/{repository.pk}/history", {"q": "x"}).data) == ["q"]


def test_null_is_absent_and_one_value_is_a_list(api, owner, repository):
    make_context(owner, repository, "Charge once", "pay/")
    asked = {"paths": "pay/client.py", "repo": None, "symbols": None}
    assert "Charge once" in api(owner).post("context", asked).data["text"]


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("retrying", ["Charges are never retried"]),
        ("C++", ["The parser stays in C++"]),
        ('"', []),
        ("zebra", []),
    ],
)
def test_q_is_the_admins_search(api, owner, repository, signed_in, q, expected):
    summaries = ["Charges are never retried", "The parser stays in C++"]
    for summary in summaries:
        make_context(owner, repository, summary)
    assert api(owner).summaries(f"repos/{repository.pk}/contexts", q=q, status="all") == expected
    page = signed_in(owner).get("/admin/contexts/context/", {"q": q})
    assert [row.summary for row in page.context["cl"].result_list] == expected


def test_q_finds_by_meaning(api, owner, settings):
    settings.EMBEDDING_MODEL = model_folder()
    for summary in ("Never bill a card twice", "Logs are kept for a week"):
        make_context(owner, None, summary)
    assert api(owner).summaries("org/contexts", q="duplicate payments") == [
        "Never bill a card twice"
    ]
    assert api(owner).summaries("org/contexts", q="zebra") == []


def test_callers_and_checks_are_edited_like_any_field(api, owner, repository):
    route = f"contexts/{make_context(owner, repository, 'Commit first').pk}"
    edits = {"scope_callers": True, "checks": [{"type": "keep", "pattern": "commit"}]}
    assert edits.items() <= api(owner).patch(route, edits).json().items()
    assert api(owner).patch(route, {"checks": [{"type": "keep"}]}).json().keys() == {"checks"}
    cleared = api(owner).patch(route, {"scope_callers": False, "checks": []}).json()
    assert (cleared["scope_callers"], cleared["checks"]) == (False, [])


def test_an_edited_repo_moves_the_context_whose_reply_it_is(api, owner, repository):
    client, (one, other) = api(owner), (make_context(owner, repository, each) for each in "AB")
    reply = client.get(f"contexts/{one.pk}").data | {"repo": None}
    assert client.put(f"contexts/{one.pk}", reply).data["repo"] is None
    assert client.put(f"contexts/{other.pk}", reply).data["repo"] == repository.name
    assert client.patch(f"contexts/{one.pk}", {"why": "It stays"}).data["repo"] is None
    moved = client.patch(f"contexts/{one.pk}", {"repo": repository.pk})
    assert moved.data["repo"] == repository.name


@pytest.mark.parametrize("route", ["org/contexts", "proposals", "repos"])
def test_a_mistyped_filter_does_not_list_everything(api, owner, route):
    client = api(owner)
    assert client.get(f"{route}?page=1&page_size=5&format=json").status_code == 200
    assert list(client.get(f"{route}?stauts=active").json()) == ["stauts"]
    assert "1,000 fields" in client.get(f"{route}?{'q=a&' * 1001}").json()["detail"]
