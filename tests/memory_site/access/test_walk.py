"""Every URL and MCP tool, as every kind of caller."""

import json
import re
from contextlib import contextmanager
from string import Formatter

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver

from contexts.models import Context
from memory_site.remote_mcp.endpoint import McpEndpoint
from tests.memory_site.access.expectations import MCP, SESSION, URLS, Case, Public
from tests.memory_site.access.world import OPEN, ORGANIZATION, RESTRICTED, SHARED, build_world

# Writes that record a visit rather than change anything.
BOOKKEEPING = re.compile(r'django_session|teamlore_cache|"contexts_token" SET "last_used_at"')


def routes(patterns=None, prefix=""):
    """Each route once: the API's twins with a final slash share their view."""
    found = set()
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            found |= routes(pattern.url_patterns, route)
        else:
            found.add(re.sub(r"\^?\(\?P<[^)]*\)(/?)\$?|<[^>]*>", r"<>\1", route))
    return {r for r in found if not (r.startswith("api/") and r[-1] == "/" and r[:-1] in found)}


def attempts(case, world):
    """The case filled in for each place that it can name; the place is None if it names none."""
    texts = [value for value in (*case.at, *case.data.values()) if isinstance(value, str)]
    names = {name for text in texts for _, name, _, _ in Formatter().parse(text) if name}
    places = {p: v for p, v in world.places.items() if names <= set(v)} if names else {None: {}}
    assert places, f"no place has {names}"
    for place, values in places.items():
        data = {k: v.format(**values) if isinstance(v, str) else v for k, v in case.data.items()}
        yield place, [part.format(**values) for part in case.at], data


def leaks(caller, sent, reply):
    """Marks in the reply that the caller may not see, and did not send itself."""
    hidden = {ORGANIZATION, OPEN, RESTRICTED} - set(caller.sees)
    for value in sent.values():
        reply = reply.replace(value, "") if isinstance(value, str) and "/" in value else reply
    return [f"shows {mark}" for mark in hidden if mark in reply]


def send(caller, client, method, route, at, data):
    """The reply, and whether anything was written. All of it is then rolled back."""
    writes = []

    def note(execute, sql, *arguments):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and not BOOKKEEPING.search(sql):
            writes.append(sql)
        return execute(sql, *arguments)

    url = "/" + re.sub(r"[$^?]", "", route).replace("<>", "{}").format(*at)
    options = {"headers": {"Authorization": f"Bearer {caller.token}"}} if caller.token else {}
    if method != "GET" and not url.startswith(("/admin/", "/accounts/", "/oauth/")):
        options["content_type"] = "application/json"
    session = client.session.session_key if caller.session else None
    with transaction.atomic(), connection.execute_wrapper(note):
        reply = getattr(client, method.lower())(url, data, **options)
        transaction.set_rollback(True)
    client.cookies.clear()
    if session:
        client.cookies["teamlore_session"] = session
    return reply, bool(writes)


def refusals(case, caller, place):
    """The statuses that may refuse this caller; none if it must succeed."""
    if caller.right is None or ("session" if caller.session else "token") not in case.accepts:
        return {"sign in"} if case.accepts == SESSION else {401}
    if case.right is None or caller.right < case.right:
        # Django ignores a bulk action that it did not offer.
        return {403, 404} | ({200, 302} if case.ignores_unseen and case.writes else set())
    if place and place not in caller.sees:
        return {200, 302} if case.ignores_unseen else {404}
    changes_organization = case.organization_wide or (
        place in (ORGANIZATION, SHARED) and case.writes
    )
    is_flag = "reason" in case.data
    return {403} if caller.bound and changes_organization and not is_flag else set()


def walk_urls(world, caller):
    client = Client()
    if caller.session:
        client.force_login(caller.session.user)
    for route, cases in URLS.items():
        if isinstance(cases, Public):
            cases = [Case(method, None, set(), cases.at) for method in ("GET", "POST")]
        for case in cases:
            for place, at, data in attempts(case, world):
                reply, wrote = send(caller, client, case.method, route, at, data)
                to_sign_in = "login/" in reply.get("Location", "")
                status = "sign in" if to_sign_in else reply.status_code
                faults = leaks(caller, data, reply.content.decode())
                if not case.accepts:
                    faults += ["stores something"] * wrote
                elif expected := refusals(case, caller, place):
                    faults += [f"gives {status}, not {expected}"] * (status not in expected)
                    faults += ["stores something"] * wrote
                else:
                    faults += [f"refuses with {status}"] * (to_sign_in or reply.status_code >= 400)
                    faults += ["stores nothing"] * (case.writes and not wrote)
                yield from (f"{case.method} /{route} {data} in {place}: {f}" for f in faults)


@contextmanager
def mcp_endpoint():
    endpoint = McpEndpoint()
    client = httpx.AsyncClient(transport=httpx.ASGITransport(endpoint), base_url="http://localhost")

    def ask(token, method, **params):
        headers = {"Accept": "application/json", "Authorization": f"Bearer {token}".strip()}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return portal.call(lambda: client.post("/mcp", json=message, headers=headers))

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(endpoint.lifespan(None)),
    ):
        yield ask


def walk_mcp(world, caller, ask, methods):
    for name, cases in MCP.items():
        for case in cases:
            for place, _, data in attempts(case, world):
                reply = ask(caller.agent_token, methods[name], name=name, arguments=data)
                faults = leaks(caller, data, reply.text)
                if caller.right is None:
                    faults += [f"gives {reply.status_code}"] * (reply.status_code != 401)
                else:
                    has_right = case.right is not None and caller.right >= case.right
                    allowed = has_right and place in (None, *caller.sees)
                    failed = reply.json().get("result", {"isError": True}).get("isError", False)
                    wrong = failed == allowed or "failed inside" in reply.text
                    faults += [f"answers {reply.text[:300]}"] * wrong
                yield from (f"{name} {json.dumps(data)[:200]} in {place}: {f}" for f in faults)


@pytest.fixture
def offline(monkeypatch):
    """Some pages would ask GitHub. They cope without it."""

    def refuse(*arguments, **options):
        raise OSError("the walk makes no connections")

    monkeypatch.setattr("socket.create_connection", refuse)


def test_each_caller_gets_what_is_theirs_and_no_more(
    transactional_db, tmp_path, owner, reviewer, member, stranger, offline
):
    assert sorted(routes() ^ set(URLS)) == [], "list each route in expectations.py"
    world = build_world(tmp_path, owner, reviewer, member, stranger)
    faults = [f"{c.name}: {fault}" for c in world.callers for fault in walk_urls(world, c)]

    approved = list(Context.objects.order_by("pk").values())
    with mcp_endpoint() as ask:
        token = world.callers[-1].token
        methods = {
            each["name"]: method
            for kind, method in (("tools", "tools/call"), ("prompts", "prompts/get"))
            for each in ask(token, f"{kind}/list").json()["result"][kind]
        }
        assert set(methods) == set(MCP), "list each tool and prompt in expectations.py"
        faults += [
            f"{c.name}: {f}" for c in world.callers for f in walk_mcp(world, c, ask, methods)
        ]
    assert not faults, "\n".join(faults)
    assert list(Context.objects.order_by("pk").values()) == approved, "a tool changed a context"
