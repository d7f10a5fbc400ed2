"""The manual names what exists, and all that exists."""

import re
from pathlib import Path

from django.core.management import get_commands

ROOT = Path(__file__).parent.parent
PAGES = {page: page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"))}


def test_every_setting_is_documented():
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("memory_site/**/*.py"))
    read = set(re.findall(r'env\.(?:text|words|number|flag)\("([A-Z_]+)"', source))
    assert read - set(re.findall(r"`TEAMLORE_(\w+)`", PAGES[ROOT / "docs/settings.md"])) == set()
    assert "DATABASE_URL" in read


def test_every_command_is_documented():
    ours = {name for name, app in get_commands().items() if app == "memory_site"}
    assert ours - set(re.findall(r"teamlore (\w+)", "".join(PAGES.values()))) == set()


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {path}#{anchor}"
