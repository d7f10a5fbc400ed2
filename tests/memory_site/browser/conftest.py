"""Pages in a real browser, against a server in this process, so that tests can make rows."""

import pytest
from django.db import connections
from django.test import Client
from playwright.sync_api import expect

from tests.browser import chromium
from tests.conftest import need

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def _browser(django_db_setup):
    # Playwright's loop runs in this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, chromium(need) as browser:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield browser
        connections.close_all()


@pytest.fixture
def visit(_browser, live_server):
    """Open a path in a new tab. Each actor has a window of their own, and None a signed-out one."""
    windows, errors = {}, []

    def open_tab(actor, path, **options):
        email = actor and actor.user.email
        if email not in windows:
            window = windows[email] = _browser.new_context(base_url=live_server.url, **options)
            window.on("weberror", lambda error: errors.append(error.error))
            if actor:
                (client := Client()).force_login(actor.user)
                session = {"name": "teamlore_session", "value": client.session.session_key}
                window.add_cookies([session | {"url": live_server.url}])
        page = windows[email].new_page()
        page.goto(path)
        return page

    yield open_tab
    for window in windows.values():
        window.close()
    assert not errors
