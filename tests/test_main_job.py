"""A repository goes in, a person approves in a browser, and an agent gets the context."""

import re
import subprocess

from playwright.sync_api import expect

from tests.browser import decide
from tests.gitrepo import GitRepo
from tests.installation import Installation, free_port, wait_for_server
from tests.mcp_client import over_stdio

PAYMENTS = """\
class Client:
    def charge(self, card):
        # We must not retry a charge on timeout, because the bank has no idempotency keys
        # and a second attempt would bill the customer twice.
        return self.post("/charge", card, retries=0)
"""


def make_shop(folder):
    shop = GitRepo(folder, remote="git@github.com:acme/shop.git")
    shop.commit({"pay/client.py": PAYMENTS, "mail.py": "def send(): ...\n"}, "Add payments")
    return shop


def test_from_one_command_to_an_agents_answer(tmp_path, page):
    shop, port = make_shop(tmp_path / "shop"), free_port()
    teamlore = Installation(tmp_path / "home")
    with teamlore.process("up", "--port", port, cwd=shop.path, stdout=subprocess.PIPE) as up:
        assert any("teamlore setup" in line for line in up.stdout)
        link = next(line.strip() for line in up.stdout if "/sign-in/" in line)
        wait_for_server(up, port)
        with over_stdio(teamlore, cwd=shop.path) as agent:
            assert "retry" not in agent.call("get_context", paths=["pay/client.py"])
            page.goto(link)
            page.get_by_role("link", name="Start reviewing").click()
            expect(page.locator(".tl-quoted").first).to_contain_text("We must not retry")
            page.get_by_role("button", name="Approve").click()
            expect(page.get_by_text("Nothing left to review")).to_be_visible()

            answer = agent.call("get_context", paths=[str(shop.path / "pay/client.py")])
            assert "must not retry a charge" in answer
            assert "Client.charge" in answer
            assert "retry" not in agent.call("get_context", paths=["mail.py"])
    assert shop.git("status", "--porcelain").strip() == ""


def test_ten_proposals_are_reviewed_by_keyboard_alone(installation, page):
    rows = (f'{{"kind": "plan", "summary": "Fact {n}", "repo": null}}' for n in range(10))
    installation.run("import_contexts", "-", input="\n".join(rows))
    with installation.serve():
        page.goto(installation.run("login").stdout.strip())
        page.get_by_role("link", name="Start reviewing").press("Enter")
        summary = page.get_by_label("Summary")
        expect(summary).to_have_value("Fact 0")
        page.wait_for_load_state()
        loads = []
        page.on("load", loads.append)

        def press(key, then):
            decide(page, key)
            expect(summary).to_have_value(f"Fact {then}")

        press("a", then=1)
        press("r", then=2)
        press("u", then=1)
        press("a", then=2)
        press("s", then=3)
        page.keyboard.press("e")
        page.keyboard.type(", as edited")
        press("Control+Enter", then=4)
        page.keyboard.press("w")
        page.keyboard.type("Already said")
        press("Enter", then=5)
        press("a", then=6)
        press("u", then=5)
        for n in range(6, 10):
            press("r" if n == 6 else "a", then=n)
        decide(page, "a")
        expect(page.get_by_text("You skipped 1")).to_be_visible()
        assert loads == []

        page.set_viewport_size({"width": 375, "height": 700})
        page.get_by_role("link", name="Go through them again").press("Enter")
        expect(page.get_by_role("button", name="Approve")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    approved = re.findall('"summary": "Fact (.*?)"', installation.run("export_contexts").stdout)
    assert approved == ["0", "1", "3, as edited", "6", "7", "8", "9"]
