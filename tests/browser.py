"""Chromium, and just enough of a browser to use a real server's forms without it."""

import shutil
from contextlib import contextmanager

import httpx


@contextmanager
def chromium(need):
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    executable = need(next(filter(None, map(shutil.which, names)), None), "Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


def decide(page, key):
    """Press a key on the review page, once its card has been there long enough to decide."""
    page.wait_for_selector("#review:not([aria-busy=true], :has([name=decision][aria-disabled]))")
    page.keyboard.press(key)


class Browser(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, timeout=60)

    def submit(self, action, /, **fields):
        return self.post(
            action, data={"csrfmiddlewaretoken": self.cookies["teamlore_csrf"]} | fields
        )

    def sign_in(self, link):
        """Open a one-time link, and press its button."""
        self.get(link.strip())
        self.submit(link.strip()).raise_for_status()
