"""Events that arrive at a team server. Their paths are labels: the server's disk is never read."""

import re
import time
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from contexts.access import Actor
from contexts.content import parse_text
from contexts.digests import digest
from contexts.errors import Invalid, NotFound
from contexts.models import Context
from contexts.paths import path_from_label, plain_path
from ingestion.repositories.locate import (
    Located,
    find_repository,
    locate_remote_checkout,
    resolve_repository,
)
from mcp_bridge.answers import matcher_version
from mcp_bridge.checking.local import LocalChecks
from mcp_bridge.checking.posted import PostedChecks
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks import payloads
from mcp_bridge.hooks.checkout import before_moving
from mcp_bridge.hooks.delivery import deliver
from mcp_bridge.hooks.echo import line_as_scanned
from mcp_bridge.hooks.payloads import FILES, PROMPT, Event
from mcp_bridge.hooks.posted_edits import posted_edits
from mcp_bridge.hooks.seen import Quote
from mcp_bridge.hooks.shell_programs import ROOT, UNNAMED, within
from mcp_bridge.hooks.tool_calls import ToolCall, text_of

# After this long the hook that asked is about to give up.
_PATIENCE_SECONDS = 1.4
_MOST_QUOTES = 1_000
_CLAUDES_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")


def answer_event(actor: Actor, body: Mapping[str, Any]) -> dict[str, Any]:
    """For `teamlore hook`, which has read the payload and the checkout already.

    Only the hook can see whether the agent has a context's source before it. If it `can_look`, it
    may be given quotes to `look_for` in place of a text, and then asks again with those `seen`.
    If there are `rules` to match with its files, it adds the ids of those that `also` apply.
    """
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
        _text(body, "id")[:40],
        ToolCall(opens=kind == FILES),
    )
    if name := _text(body, "repo"):
        located = Located(find_repository(actor, name))
    elif repository := locate_remote_checkout(actor, event.remotes, event.checkout):
        located = Located(repository)
    else:
        raise NotFound("This checkout is not connected.")
    if body.get("can_look") is not True and "seen" not in body:
        return {"text": _deliver_unseen(actor, located, event)}
    repository = located.repository
    return _deliver_with_help(actor, located, event, body) | {
        "repo": repository.name,
        "checks": LocalChecks(actor, repository).version,
        "rules": matcher_version(actor, repository) if kind == FILES else "",
    }


def _deliver_with_help(
    actor: Actor, located: Located, event: Event, body: Mapping[str, Any]
) -> dict[str, Any]:
    seen = _mapping(body, "seen", int) if "seen" in body else None
    also = {int(pk): _checked("also", why) for pk, why in _mapping(body, "also", str).items()}
    look_for: dict[str, Quote] = {}

    def line_seen(context: Context, quote: Quote) -> int:
        key = str(int(digest(context.pk, quote)[:12], 16))
        if seen is not None:
            return seen.get(key, 0)
        if len(look_for) < _MOST_QUOTES:
            look_for[key] = quote
        # Taken for seen, it lets those behind it come up too, so that one more request is enough.
        return int(key in look_for)

    # A hook that is too late asks again under the same id, so the time does not matter here.
    told = deliver(
        actor,
        located,
        event,
        line_seen,
        by_meaning=True,
        also=also,
        is_dropped=lambda: bool(look_for),
    )
    return (
        {"look_for": look_for} if look_for else {"text": told.text, "is_partial": told.is_partial}
    )


def answer_payload(
    actor: Actor, name: str, payload: Mapping[str, Any], repo: str, root: str
) -> dict[str, Any]:
    """For a client's own HTTP hook. `root` is the project's folder on the client's machine."""
    client = CLIENTS.get(name)
    if not (client and client.hooks and client.hooks.http):
        raise NotFound(f"{name[:50]!r} is not a client with HTTP hooks.")
    hooks_start = "SessionStart" in client.hooks.http.events
    client = payloads.calling_client(client, payload)
    event = payloads.read_event(client, payload)
    if event is None or not event.may_go_on:
        return {}
    folder = plain_path("".join(payloads.folders_of(payload)[:1]))
    root = plain_path(root) or folder
    roots = [_worktree(root, folder, text_of(payload, "transcript_path")), root]
    if event.tool.moved_to and folder != roots[0]:
        folder = before_moving(folder, event.tool.moved_to)

    def from_root(typed: Iterable[str]) -> tuple[str, ...]:
        named = (within(folder, path) for path in typed if UNNAMED not in path)
        return tuple(filter(None, (_from_roots(path, roots) for path in named)))

    # With no disk to ask, a word in a prompt counts as a path only if it names a folder too.
    paths = from_root(path for path in event.paths if event.kind == FILES or "/" in path)
    if event.kind == FILES and not paths:
        return {}
    try:
        located = resolve_repository(actor, repo)
    except NotFound:
        return {}
    checks = PostedChecks(actor, located.repository, event.session)
    if event.kind == payloads.END_OF_TURN:
        return payloads.reply(client, payload, checks.end_of_turn())
    posted = posted_edits(payload) if event.tool.edited else ()
    edits = [edit._replace(path=path) for edit in posted for path in from_root([edit.path])]
    violations = checks.after_tool(from_root(event.tool.edited), edits)
    briefs = event.kind == PROMPT and not hooks_start
    remotes = tuple(located.repository.remotes.values_list("identity", flat=True))
    event = event._replace(paths=paths, briefs=briefs, checkout=root, remotes=remotes)
    texts = violations, _deliver_unseen(actor, located, event)
    return payloads.reply(client, payload, "\n\n".join(filter(None, texts)))


def _worktree(root: str, folder: str, transcript: str) -> str:
    """The checkout that Claude Code works in. `root` stays put when it enters a worktree.

    It then moves the transcript to a folder named after the worktree, which tells a worktree from
    another project that the agent has only changed into.
    """
    filed_under = PurePosixPath(plain_path(transcript)).parent.name
    above = [folder, *map(str, PurePosixPath(folder).parents)]
    for place in [root, *above]:
        if re.sub(r"[^A-Za-z0-9]", "-", place) == filed_under:
            return place
    is_inside = folder == root or path_from_label(folder, root=root) is not None
    return root if is_inside or not folder else folder


def _from_roots(path: str, roots: list[str]) -> str | None:
    found = (path_from_label(path, root=root) for root in (*roots, ROOT))
    return _CLAUDES_WORKTREE.sub("", next(filter(None, found), "")) or None


def _deliver_unseen(actor: Actor, located: Located, event: Event) -> str:
    """For a caller that cannot look at its checkout for us, nor ask again if it is too late."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    return deliver(
        actor,
        located,
        event,
        partial(line_as_scanned, event),
        by_meaning=True,
        is_dropped=lambda: time.monotonic() > deadline,
    ).text


def _mapping(body: Mapping[str, Any], name: str, kind: type) -> dict[str, Any]:
    found = body.get(name, {})
    if not isinstance(found, dict) or not all(
        re.fullmatch(r"[0-9]{1,18}", key) and isinstance(value, kind)
        for key, value in found.items()
    ):
        raise Invalid(name, f"must be an object from ids to values of type {kind.__name__}")
    return found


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
