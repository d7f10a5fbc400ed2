"""The SDK's own client, talking to our server in this process or through a real `run_mcp`."""

from contextlib import contextmanager
from unittest.mock import patch

from anyio.from_thread import start_blocking_portal
from django.db import connection
from mcp import Client, StdioServerParameters

from mcp_bridge.server import build_server
from mcp_bridge.tools import Caller


class Session:
    """A connected client that tests call without `await`."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def ask(self, method, *arguments):
        """Any method of the SDK's client, such as "list_tools" or "get_prompt"."""
        return self.portal.call(getattr(self.client, method), *arguments)

    def call(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        result = self.ask("call_tool", tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def error(self, tool, /, **arguments):
        """The text of a call that must fail."""
        result = self.ask("call_tool", tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextmanager
def connected(target, **options):
    with (
        # A worker thread would keep its connection, and the test database could not be dropped.
        patch.dict(connection.settings_dict, CONN_MAX_AGE=0),
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(target, **options)) as client,
    ):
        yield Session(portal, client)


def in_process(actor, folder=None, repo=None, **options):
    """Tools run in threads, so the test needs `transactional_db`. No folder is as over HTTP."""
    return connected(build_server(lambda request: Caller(actor, folder, repo)), **options)


def over_stdio(installation, *arguments, cwd=None, **options):
    command, *first = installation.command
    parameters = StdioServerParameters(
        command=command,
        args=[*first, "run_mcp", *arguments],
        env=installation.env,
        cwd=str(cwd or installation.home.parent),
    )
    return connected(parameters, **options)
