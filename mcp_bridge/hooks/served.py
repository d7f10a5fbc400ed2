"""Events that arrive at a team server. Their paths are labels: the server's disk is never read."""

import time
from collections.abc import Mapping
from typing import Any

from contexts.access import Actor
from contexts.content import parse_text
from contexts.errors import Invalid, NotFound
from contexts.paths import path_from_label, plain_path
from ingestion.repositories.locate import (
    Located,
    find_repository,
    locate_remote_checkout,
    resolve_repository,
)
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks import payloads
from mcp_bridge.hooks.delivery import deliver
from mcp_bridge.hooks.payloads import Event

# After this long the hook that asked is about to give up.
_PATIENCE_SECONDS = 1.4


def answer_event(actor: Actor, body: Mapping[str, Any]) -> str:
    """For `teamlore hook`, which has read the payload and the checkout already."""
    kind, client = _text(body, "kind"), _text(body, "client")
    for name, value, known in (("kind", kind, payloads.KINDS), ("client", client, CLIENTS)):
        if value not in known:
            raise Invalid(name, f"must be one of {', '.join(known)}")
    event = Event(
        kind,
        client,
        _text(body, "conversation"),
        tuple(filter(None, map(path_from_label, _texts(body, "paths")))),
        _text(body, "prompt"),
        body.get("briefs") is True,
        _text(body, "checkout"),
        _texts(body, "remotes"),
    )
    if name := _text(body, "repo"):
        return _deliver(actor, Located(find_repository(actor, name)), event)
    if repository := locate_remote_checkout(actor, event.remotes, event.checkout):
        return _deliver(actor, Located(repository), event)
    raise NotFound("This checkout is not connected.")


def answer_payload(
    actor: Actor, name: str, payload: Mapping[str, Any], repo: str, root: str
) -> dict[str, Any]:
    """For a client's own HTTP hook. `root` is the project's folder on the client's machine."""
    client = CLIENTS.get(name)
    if not (client and client.hooks and client.hooks.http):
        raise NotFound(f"{name[:50]!r} is not a client with HTTP hooks.")
    hooks_start = "SessionStart" in client.hooks.http.events
    client = payloads.host_of(client, payload)
    event = payloads.read_event(client, payload)
    if event is None:
        return {}
    folder = plain_path(payloads.folder_of(payload))
    root = plain_path(root) or folder
    # With no disk to ask, a word in a prompt counts as a path only if it names a folder too.
    named = [path for path in event.paths if event.kind == payloads.FILES or "/" in path]
    found = (path_from_label(payloads.within(folder, path), root=root) for path in named)
    paths = tuple(filter(None, found))
    if event.kind == payloads.FILES and not paths:
        return {}
    try:
        located = resolve_repository(actor, repo)
    except NotFound:
        return {}
    briefs = event.kind == payloads.PROMPT and not hooks_start
    remotes = tuple(located.repository.remotes.values_list("identity", flat=True))
    event = event._replace(paths=paths, briefs=briefs, checkout=root, remotes=remotes)
    return payloads.reply(client, payload, _deliver(actor, located, event))


def _deliver(actor: Actor, located: Located, event: Event) -> str:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    return deliver(actor, located, event, by_meaning=True, deadline=deadline)


def _text(body: Mapping[str, Any], name: str) -> str:
    return _checked(name, body.get(name))


def _texts(body: Mapping[str, Any], name: str) -> tuple[str, ...]:
    values = body.get(name) or []
    if not isinstance(values, list) or len(values) > payloads.MAX_PATHS:
        raise Invalid(name, f"must be a list of at most {payloads.MAX_PATHS}")
    return tuple(_checked(name, value) for value in values)


def _checked(name: str, value: object) -> str:
    text = parse_text(name, "" if value is None else value, payloads.MAX_PATH)
    return text.replace("\0", "").encode(errors="replace").decode()
