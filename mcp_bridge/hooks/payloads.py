"""What clients send to a hook, and the reply that each expects.

Clients run each other's hooks, so a payload is read for what it holds, whoever was named.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from contexts.errors import UserError
from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.hooks import MARKER
from mcp_bridge.hooks.tool_calls import ToolCall, read_tool_call, text_of

START, RESTART, COMPACTED, PROMPT, FILES = "start", "restart", "compacted", "prompt", "files"
# Asks which repository a checkout is. Nothing is delivered or recorded.
CHECK = "check"
CHECK_EVENT = "TeamloreCheck"
KINDS = (START, RESTART, COMPACTED, PROMPT, FILES, CHECK)
# `teamlore hook` answers it without a server.
END_OF_TURN = "end of turn"

MAX_PATHS = 200
MAX_PATH = 4_096
MAX_PROMPT = 2_000
# Of a longer prompt the end is read too, since the request often follows what was pasted.
_PROMPT_END, _CUT = 500, "\n …\n"
MAX_CONVERSATION = 500
_MAX_FOLDERS = 10

_KINDS = {
    "sessionstart": START,
    "precompact": COMPACTED,
    "userpromptsubmit": PROMPT,
    "beforeagent": PROMPT,
    "pretooluse": FILES,
    "posttooluse": FILES,
    "posttoolusefailure": FILES,
    "aftertool": FILES,
    "stop": END_OF_TURN,
    "afteragent": END_OF_TURN,
    CHECK_EVENT.lower(): CHECK,
}
# Gemini puts what earlier hooks said in front of the user's words.
_INJECTED = re.compile(r"\A\s*<hook_context>.*</hook_context>", re.DOTALL)


class Event(NamedTuple):
    kind: str
    client: str
    # Empty if the client does not say. Nothing can then be held back as told already.
    conversation: str = ""
    # The files that were read or edited, or that the prompt names.
    paths: tuple[str, ...] = ()
    prompt: str = ""
    # No start will be reported for this conversation, so the briefing comes with this event.
    briefs: bool = False
    # The checkout's main folder and the identities of its remotes, its own first.
    checkout: str = ""
    remotes: tuple[str, ...] = ()
    # Random. An event that comes again with the same id did not get its reply.
    id: str = ""

    # The rest is never sent to a team server.
    tool: ToolCall = ToolCall()
    # Where the agent works.
    folder: str = ""
    # The client's id for the conversation, which subagents and compactions do not change.
    session: str = ""
    # At the end of a turn: false if a hook has made this turn go on already.
    may_go_on: bool = True
    # When a hook first left it to a later one, and how many ran out of time on it.
    left_at: float = 0
    misses: int = 0
    # The other folders that are open, from which a relative path may start too.
    other_folders: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        """As after a command that touched no file."""
        return self.kind == FILES and not self.paths

    @property
    def is_late(self) -> bool:
        return bool(self.left_at)

    def for_server(self) -> dict[str, Any]:
        sent = {name: getattr(self, name) for name in self._fields[: self._fields.index("tool")]}
        return sent | {"prompt": self.prompt.partition(_CUT)[0]}


def decode(raw: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(raw)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UserError("A hook's input must be a JSON object.")
    return payload


def calling_client(named: Client, payload: Mapping[str, Any]) -> Client:
    """The client that is really calling, which may be running another's hook."""
    if "cursor_version" in payload:
        return CLIENTS["cursor"]
    like_copilot = "stop_reason" in payload or "transcript_path" not in payload
    if named.name == "claude-code" and "timestamp" in payload and like_copilot:
        return CLIENTS["copilot"]
    return named


def folders_of(payload: Mapping[str, Any]) -> list[str]:
    """Where the agent works, if the client says, and then the other folders that are open."""
    roots = payload.get("workspace_roots")
    folders = [payload.get("cwd"), *(roots[:_MAX_FOLDERS] if isinstance(roots, list) else ())]
    return list(dict.fromkeys(folder for folder in folders if folder and isinstance(folder, str)))


def read_event(client: Client, payload: Mapping[str, Any]) -> Event | None:
    """None if there is nothing to answer. Paths are as the agent wrote them."""
    name = text_of(payload, "hook_event_name").lower()
    if (kind := _KINDS.get(name)) is None:
        return None
    session = text_of(payload, "conversation_id", "session_id", "sessionId")[:MAX_CONVERSATION]
    # A subagent shares the session, but has seen none of it.
    agent = session and text_of(payload, "agent_id")
    conversation = f"{session}/{agent}"[:MAX_CONVERSATION] if agent else session
    event = Event(kind, client.name, conversation, session=session)
    if kind == START and payload.get("source") in ("compact", "clear"):
        return event._replace(kind=RESTART)
    if kind == PROMPT:
        return _with_prompt(event, text_of(payload, "prompt"))
    if kind == END_OF_TURN:
        went_on = payload.get("stop_hook_active") or payload.get("loop_count")
        # Cursor also reports a turn that the user has stopped.
        is_complete = payload.get("status", "completed") == "completed"
        return event._replace(may_go_on=is_complete and not went_on)
    if kind == FILES:
        tool = read_tool_call(payload)
        paths = _usable([*tool.edited, *tool.read])
        # Before a tool has run, it has neither shown nor changed anything.
        tool = ToolCall(opens=tool.opens, guessed=tool.guessed) if name == "pretooluse" else tool
        tool = tool._replace(read=(), edited=_usable(tool.edited))
        return event._replace(paths=paths, tool=tool)
    return event


def _with_prompt(event: Event, typed: str) -> Event | None:
    prompt = _INJECTED.sub("", typed).strip()
    if len(prompt) > MAX_PROMPT:
        prompt = prompt[: MAX_PROMPT - _PROMPT_END - len(_CUT)] + _CUT + prompt[-_PROMPT_END:]
    # Some clients submit our own text from the end of a turn as if the user had typed it.
    if prompt.startswith(MARKER):
        return None
    paths = re.findall(r"(?<![\w/:.@-])@?((?:[\w.-]*/)*+[\w-]+(?:\.\w+)++)", prompt)
    # "yes" or "/compact" is no task, though it would match wholly whatever has that word.
    is_one_word = re.fullmatch(r"/?[A-Za-z-]+\W*", prompt)
    return event._replace(paths=_usable(paths), prompt="" if is_one_word else prompt)


def _usable(paths: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for path in paths if 0 < len(path) <= MAX_PATH))[:MAX_PATHS]


def reply(client: Client, payload: Mapping[str, Any], text: str) -> dict[str, Any]:
    """Context or, at the end of a turn, a reason to go on. No reply approves or denies a tool."""
    if not (text and client.hooks):
        return {}
    hooks, name = client.hooks, payload["hook_event_name"]
    if _KINDS[name.lower()] == END_OF_TURN:
        blocks = {"decision": "block"} if hooks.go_on_key == "reason" else {}
        fields = blocks | {hooks.go_on_key: text}
        # VS Code, which shares Copilot's hooks, looks only inside. Codex would refuse that key.
        inner = fields if hooks.nested_reply and hooks.reply_key else {}
    else:
        fields = {hooks.reply_key: text} if hooks.reply_key else {}
        inner = {"additionalContext": text} if hooks.nested_reply else {}
    return ({"hookSpecificOutput": {"hookEventName": name} | inner} if inner else {}) | fields
