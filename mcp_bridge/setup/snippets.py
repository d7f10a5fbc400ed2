"""Config to copy by hand, for people who install nothing: remote MCP and HTTP hooks."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlencode

from mcp_bridge.clients import Client, Hooks, HttpHooks
from mcp_bridge.clients.catalog import PASTED_TOKEN
from mcp_bridge.setup import json_text
from mcp_bridge.setup.hooks_part import hook_entries
from mcp_bridge.setup.parts import rule_text
from mcp_bridge.setup.server_part import NAME, editor_for


class Snippet(NamedTuple):
    title: str
    # From the root of the project, unless the text must hold the token itself.
    file: str
    text: str


def snippets(client: Client, site: str, repo: str = "") -> Iterator[Snippet]:
    """None holds a token. There are none for a client that has only stdio."""
    query = f"?{urlencode({'repo': repo}, safe='/')}" if repo else ""
    servers, hooks = client.servers, client.hooks
    if not servers.http:
        return
    file, url = servers.place.project, f"{site}/mcp{query}"
    if PASTED_TOKEN in str(servers.http):
        # That takes the user's own file, which serves every project and so names none.
        file, url = servers.place.user.replace("<config>", "~/.config"), f"{site}/mcp"
    entry = {key: url if value == "{url}" else value for key, value in servers.http.items()}
    yield Snippet("MCP server", file, editor_for(file).put("", [servers.key, NAME], entry))
    if hooks and hooks.http:
        config = _http_hooks(hooks, hooks.http, f"{site}/hooks/{client.name}{query}")
        yield Snippet("Hooks", hooks.place.project, json_text.put("", [], config))
    elif client.rule:
        yield Snippet("Rule", client.rule.place.project, rule_text("", client.rule.front_matter))
    else:
        yield Snippet("Rule", client.main_rule_file, rule_text("", ""))


def _http_hooks(hooks: Hooks, http: HttpHooks, url: str) -> dict[str, Any]:
    headers, variables = {"Authorization": "Bearer ${TEAMLORE_TOKEN}"}, ["TEAMLORE_TOKEN"]
    if http.root_variable:
        headers["X-Teamlore-Root"] = f"${{{http.root_variable}}}"
        variables.append(http.root_variable)
    handler = {"type": "http", "url": url, "headers": headers, "allowedEnvVars": variables}
    events = {**http.events, hooks.end_of_turn: ""}
    entries = hook_entries(hooks, events, handler | {"timeout": 2})
    return {**hooks.header, "hooks": {event: [entry] for event, entry in entries.items()}}
