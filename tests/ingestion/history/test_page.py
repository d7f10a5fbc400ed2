import re
from dataclasses import replace

import pytest

from ingestion.git import Git
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now


def test_the_page_charts_and_searches_without_git(
    owner, member, stranger, repo, signed_in, monkeypatch
):
    assert "No commits yet" in signed_in(member).get("/admin/history/").text
    repo.commit({"a.py": "1"}, "feat: add <b>carts</b>", date="2023-01-10T12:00:00Z")
    repo.commit({"b.py": "1"}, "fix: empty carts", date="2024-07-10T12:00:00Z")
    repo.commit({"b.py": "2"}, "fix: taxes", date="2024-07-20T12:00:00Z")
    repository = connect_repository(replace(owner, is_operator=True), str(repo)).repository
    scan_now(repository)
    monkeypatch.delattr(Git, "start")
    browser = signed_in(member)

    def subjects(**query):
        return re.findall(r"<strong>(.*)</strong>", browser.get("/admin/history/", query).text)

    bars = re.findall(r'height: ([\d.]+)%" title="(.*?)"', browser.get("/admin/history/").text)
    assert bars == [("50.00", "2023-01, Features: 1"), ("100.00", "2024-07, Bug Fixes: 2")]
    assert subjects() == ["fix: taxes", "fix: empty carts", "feat: add &lt;b&gt;carts&lt;/b&gt;"]
    assert subjects(q="cart", category="bug_fix") == ["fix: empty carts"]
    assert subjects(q="b.py", **{"in": "paths"}) == ["fix: taxes", "fix: empty carts"]
    assert subjects(q="../x", **{"in": "paths"}) == []
    theirs = {"of": repository.history.pk}
    assert signed_in(stranger).get("/admin/history/", theirs).status_code == 404


@pytest.fixture
def busy(owner, repo):
    """1,200 commits on docs/a.md that mention the docs. The oldest 60 are fixes."""
    commits = (
        f"commit refs/heads/main\ncommitter Ada <ada@example.com> {1_700_000_000 + n} +0000\n"
        f"data <<END\n{'fix' if n < 60 else 'docs'}: number {n} of the docs\nEND\n"
        f"M 100644 inline docs/a.md\ndata <<END\n{n}\nEND\n"
        for n in range(1_200)
    )
    repo.git("fast-import", stdin="".join(commits).encode())
    scan_now(connect_repository(replace(owner, is_operator=True), str(repo)).repository)


def test_every_match_is_counted_and_can_be_reached(busy, member, signed_in):
    browser = signed_in(member)

    def listed(**query):
        text = browser.get("/admin/history/", query).text
        count = re.search(r"<h2>([\d,]+) commit", text)[1]
        return count, re.findall(r"<strong>(\w+): number (\d+)", text)

    for query in ({}, {"q": "docs"}, {"q": "docs/", "in": "paths"}):
        pages = [listed(category="bug_fix", page=number, **query) for number in (1, 2)]
        assert [count for count, _ in pages] == ["60", "60"]
        assert sorted(pages[0][1] + pages[1][1]) == sorted(("fix", str(n)) for n in range(60))
        assert listed(category="bug_fix", page=9, **query) == pages[1]
        count, last = listed(page=24, **query)
        assert (count, len(last)) == ("1,200", 50)


def test_a_new_search_keeps_the_category(busy, member, signed_in):
    text = signed_in(member).get("/admin/history/", {"category": "bug_fix"}).text
    form = text[text.index('role="search"') :].partition("</form>")[0]
    assert '<option value="bug_fix" selected>' in form
