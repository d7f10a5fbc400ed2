"""What one line of each client's transcript says. One in the user's role is often not theirs."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Record = dict[str, Any]


class Folder(NamedTuple):
    """Where the conversation is held from here on."""

    path: str
    remote: str = ""


class Typed(NamedTuple):
    """The person's words, perhaps among blocks that the client added."""

    parts: list[str]
    at: object = None
    # For a client that may write one message several times.
    id: str = ""
    is_queued: bool = False
    # Shown in place of what was sent. For a hook's text, Gemini shows the last typed words again.
    stands_in: bool = False


class Reply(NamedTuple):
    text: str


class HookEnd(NamedTuple):
    """A message with its `text` is the hook's. So is one queued right after an end-of-turn hook."""

    text: str
    moment: str

    @property
    def ends_turn(self) -> bool:
        return self.moment != "userPromptSubmitted"


class Delegated(NamedTuple):
    """The whole conversation is between agents."""


Event = Folder | Typed | Reply | HookEnd | Delegated


def _texts(content: object) -> list[str]:
    """The text of a message, which is a string or a list of blocks."""
    blocks = content if isinstance(content, list) else [content]
    texts = (b.get("text") if isinstance(b, dict) and not b.get("thought") else b for b in blocks)
    return [text for text in texts if isinstance(text, str)]


def _has_block(content: object, is_wanted: Callable[[Record], object]) -> bool:
    return isinstance(content, list) and any(isinstance(b, dict) and is_wanted(b) for b in content)


_NOT_TYPED = ("isMeta", "isCompactSummary", "toolUseResult", "hookText")
_CLAUDE_OWN = re.compile(r"\s*(?:<(?:local-)?command-|<bash-|<task-|\[Request interrupted)")


def _claude_code(record: Record) -> Iterator[Event]:
    if record.get("cwd"):
        yield Folder(record["cwd"])
    if record.get("isSidechain"):
        return
    said, content = record, None
    if record["type"] == "assistant":
        yield Reply("\n".join(_texts(record["message"]["content"])))
    elif record["type"] == "user":
        content = record["message"]["content"]
    elif record["type"] == "attachment" and record["attachment"]["type"] == "queued_command":
        # Typed while the agent was working.
        said = record["attachment"]
        content = said["prompt"] if said.get("commandMode") == "prompt" else None
    is_human = (said.get("origin") or {}).get("kind", "human") == "human"
    if is_human and said.get("rowSource") != "hook" and not any(map(said.get, _NOT_TYPED)):
        parts = [text for text in _texts(content) if not _CLAUDE_OWN.match(text)]
        if parts and not _has_block(content, lambda block: block.get("type") == "tool_result"):
            yield Typed(parts, record.get("timestamp"))


def _codex(record: Record) -> Iterator[Event]:
    payload = record["payload"]
    if record["type"] in ("session_meta", "turn_context"):
        if isinstance(payload.get("source"), dict) and "subagent" in payload["source"]:
            yield Delegated()
        yield Folder(payload["cwd"], (payload.get("git") or {}).get("repository_url") or "")
    elif record["type"] == "event_msg":
        item = payload["item"] if payload["type"] == "item_completed" else payload
        texts = _texts(item.get("content") or item.get("message"))
        if item["type"] in ("UserMessage", "user_message"):
            # The editor's extension puts open files and the selection first.
            parts = [text.rpartition("## My request for Codex:")[2] for text in texts]
            yield Typed(parts, record.get("timestamp"))
        elif item["type"] in ("AgentMessage", "agent_message"):
            yield Reply("\n".join(texts))


def _gemini(record: Record) -> Iterator[Event]:
    if record.get("kind") == "subagent":
        yield Delegated()
    # An older transcript is one document.
    for message in record.get("messages") or [record]:
        content = message.get("content")
        if message.get("type") == "gemini":
            yield Reply("\n".join(_texts(content)))
        elif message.get("type") == "user" and not _has_block(
            content, lambda block: "functionResponse" in block
        ):
            shown, at = message.get("displayContent"), message.get("timestamp")
            typed = "\n".join(_texts(shown or content)).partition("--- Content from referenced")[0]
            yield Typed([typed], at, str(message.get("id", "")), stands_in=bool(shown))


def _copilot(record: Record) -> Iterator[Event]:
    kind, data = record["type"], record["data"]
    if kind in ("session.start", "session.resume", "session.context_changed"):
        yield Folder(data.get("context", data)["cwd"])
    elif kind == "hook.end":
        yield HookEnd((data.get("output") or {}).get("reason", ""), data.get("hookType", ""))
    elif record.get("agentId") or data.get("parentToolCallId"):
        return
    elif kind == "assistant.message":
        yield Reply("\n".join(_texts(data["content"])))
    elif kind == "user.message" and data.get("source") in (None, "user"):
        is_queued = data.get("delivery") == "queued"
        yield Typed(_texts(data["content"]), record.get("timestamp"), is_queued=is_queued)


def _cursor(record: Record) -> Iterator[Event]:
    text = "\n".join(_texts(record["message"]["content"]))
    if record["role"] == "assistant":
        yield Reply(text)
    elif record["role"] == "user" and "<user_query>" in text:
        yield Typed([text.rpartition("<user_query>")[2].partition("</user_query>")[0]])


class Format(NamedTuple):
    events: Callable[[Record], Iterator[Event]]
    # Whether its lines say where it was held. Otherwise its place on disk did.
    names_folder: bool
    # A type or key that shows a transcript to be sound though nothing was said in it.
    opening: str


FORMATS = {
    "claude-code": Format(_claude_code, names_folder=True, opening="summary"),
    "codex": Format(_codex, names_folder=True, opening="session_meta"),
    "gemini": Format(_gemini, names_folder=False, opening="projectHash"),
    "copilot": Format(_copilot, names_folder=True, opening="session.start"),
    "cursor": Format(_cursor, names_folder=False, opening="role"),
}
