from dataclasses import replace

from playwright.sync_api import expect

from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from tests.gitrepo import GitRepo


def test_a_search_keeps_its_category_and_has_pages_on_a_phone(owner, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("memory_site.admin.history._PAGE", 2)
    repo = GitRepo(tmp_path / "shop")
    for subject in ("fix: Jinja2 a", "fix: Jinja2 b", "fix: jinja c", "feat: jinja", "fix: carts"):
        repo.commit(message=f"{subject} {'long/path' * 20}")
    scan_now(connect_repository(replace(owner, is_operator=True), str(repo)).repository)
    page = visit(owner, "/admin/history/", viewport={"width": 390, "height": 800})

    page.get_by_role("link", name="Bug Fixes").click()
    expect(page.locator("#commits h2")).to_have_text("4 commits in Bug Fixes")
    page.fill("input[name=q]", "jinja")
    page.press("input[name=q]", "Enter")
    expect(page.locator("#commits h2")).to_have_text("3 commits in Bug Fixes for “jinja”")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("article")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.go_back()
    expect(page.locator("article")).to_have_count(2)


def test_a_path_typed_as_words_leads_to_its_commits(owner, visit, tmp_path):
    repo = GitRepo(tmp_path / "shop")
    repo.commit({"pay/client.py": "x"}, "Charge cards")
    scan_now(connect_repository(replace(owner, is_operator=True), str(repo)).repository)
    page = visit(owner, "/admin/history/?q=pay/client.py")
    page.get_by_role("link", name="Show the commits that changed").click()
    expect(page.locator("article")).to_contain_text("Charge cards")
