import re
from dataclasses import replace

import pytest

from contexts.models import Notebook, Section, Writer
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from memory_site.admin.notes import render_notes
from notebooks.promotion import draft_from_passage
from notebooks.registry import Whereabouts, register_project
from notebooks.sections import save_sections
from proposals.models import Proposal


@pytest.fixture
def notebook(member):
    return register_project(member, Whereabouts("/work/shop", ("github.com/acme/shop",)))


@pytest.fixture
def url(notebook):
    return f"/admin/notebooks/{notebook.project_id}/"


def write(actor, notebook, text):
    save_sections(actor, notebook, {"decisions": text}, Writer.AGENT)


def test_markdown_is_rendered_and_nothing_in_it_runs_or_loads():
    text = "**Bold** <script>x</script> [a](javascript:x) ![b](https://x.test/i.png)\n\n<img src=x>"
    html = render_notes(text + "\n\n" + "word\n" * 20_000 + "<b>late</b>", "decisions:1")
    assert "<strong>Bold</strong>" in html
    assert "&lt;b&gt;late" in html
    assert not re.search(r"<script|<img|<b>|href=\"javascript", html)


def test_edit_conflict_and_restore(member, notebook, url, signed_in):
    browser, section = signed_in(member), f"{url}sections/decisions/"
    write(member, notebook, "First.")
    assert browser.post(section, {"text": "Second.\r\nLine.", "revision": 1}).status_code == 302
    stale = browser.post(section, {"text": "My draft.", "revision": 1})
    assert stale.status_code == 409
    assert "My draft.</textarea>" in stale.text
    assert "<pre>Second.\nLine.</pre>" in stale.text
    assert "<p>First.</p>" in browser.get(f"{section}1/").text
    browser.post(f"{section}1/", {"revision": 2})
    assert Section.objects.values_list("text", "revision").get() == ("First.", 3)
    assert "Restored" in browser.get(section).text
    assert (
        browser.get(f"{section}9/").status_code
        == browser.get(f"{url}sections/x/").status_code
        == 404
    )


def test_the_form_is_filled_in_from_the_passage_that_was_shown(
    owner, member, notebook, url, signed_in, repo
):
    repository = connect_repository(replace(owner, is_operator=True), str(repo)).repository
    scan_now(repository)
    write(
        member,
        notebook,
        "Private intro.\n\n- **Never retry** in `app.py`. The bank\n  charges twice.\n- Other.",
    )
    browser = signed_in(member)
    page = browser.get(url).text
    _, passage, _ = re.findall(r'name="passage" value="([^"]+)"', page)
    write(member, notebook, "Rewritten meanwhile.")
    form = browser.get(f"{url}propose/", {"passage": passage}).context["form"]
    sent = {field.name: field.value() or "" for field in form}
    assert not Proposal.objects.exists()
    for outcome in ("Proposed", "Already known"):
        assert outcome in browser.post("/admin/propose/", sent, follow=True).text
    proposal = Proposal.objects.get()
    assert (proposal.summary, proposal.why) == (
        "Never retry in `app.py`.",
        "The bank charges twice.",
    )
    assert (proposal.scope_paths, proposal.status) == (["src/app.py"], "pending")
    assert proposal.repository == repository
    repository.restricted = True
    repository.save()
    browser.post("/admin/propose/", sent | {"summary": "Another"})
    assert Proposal.objects.count() == 1


NOTES = """# Decisions
- Queues are FIFO
  - Orders must not overtake
  - [x] Checked with billing

## Use PostgreSQL
_Added: 2026-01-02_

We need row locks. SQLite has none.

- **Why:** it has JSON too

### Never
1. Retry a charge. It bills twice.
"""


@pytest.mark.parametrize(
    ("lines", "summary", "why"),
    [
        ((1, 5), "Queues are FIFO", "- Orders must not overtake\n- Checked with billing"),
        ((8, 9), "Use PostgreSQL", "We need row locks. SQLite has none."),
        ((10, 11), "Use PostgreSQL", "Why: it has JSON too"),
        ((13, 14), "Never: Retry a charge.", "It bills twice."),
    ],
)
def test_a_draft_keeps_sub_items_apart_and_its_heading(db, lines, summary, why):
    draft = draft_from_passage(None, NOTES, *lines)
    assert (draft.summary, draft.why) == (summary, why)


def test_only_its_user_sees_or_deletes_a_notebook(
    owner, member, stranger, notebook, url, signed_in, data_dir
):
    write(member, notebook, "Private.")
    for other in map(signed_in, (owner, stranger)):
        assert "/work/shop" not in other.get("/admin/notebooks/").text
        for route in ("", "sections/decisions/", "sections/decisions/1/", "propose/", "delete/"):
            sent = {"text": "x", "revision": 1}
            assert other.post(f"{url}{route}?passage=decisions:1:0:1", sent).status_code == 404
    browser = signed_in(member)
    assert "/work/shop" in browser.get("/admin/notebooks/").text
    browser.post(f"{url}delete/")
    assert not Notebook.objects.exists()
    assert not list(data_dir.rglob("*.md"))
