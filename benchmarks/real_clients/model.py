"""A scripted model on loopback that speaks the Anthropic, OpenAI and Gemini streaming formats."""

import json
import threading
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

DONE = "Done."
Events = list[dict[str, Any]]


@dataclass(frozen=True)
class Call:
    tool: str
    # Text for a free-form tool, such as Codex's `exec`.
    arguments: dict[str, Any] | str
    # The size that the model reports for the conversation. A large one makes the client compact.
    tokens: int = 1


class MockModel(ThreadingHTTPServer):
    """Makes the scripted tool calls, one a turn, and keeps each turn's request."""

    def __init__(self, script: Iterable[Call], answer: str = DONE) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.answer = iter(script), answer
        self.turns: list[dict[str, Any]] = []
        # Whether the client is due to ask for a summary of the conversation.
        self.is_full = False
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def is_turn(self, request: dict[str, Any]) -> bool:
        """A request without tools is the client's own business, such as naming the session."""
        return any(part.get("tools") for part in [request, *request.get("input", [])])

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        stream = next((s for end, s in _FORMATS.items() if route.endswith(end)), None)
        if stream is None or not route.startswith("/"):
            self.send_error(404)
            return
        call = None
        last = json.dumps((request.get("messages") or request.get("input") or [""])[-2:])
        if self.server.is_full and "summary" in last.lower():
            self.server.is_full = False
        elif self.server.is_turn(request):
            self.server.turns.append(request)
            call = next(self.server.script, None)
            self.server.is_full |= call is not None and call.tokens > 1
        events = stream(call, f"call_{uuid.uuid4().hex[:12]}", self.server.answer)
        whole = route.endswith(":generateContent")
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if whole else "text/event-stream")
        self.end_headers()
        if whole:
            self.wfile.write(json.dumps(events[0]).encode())
            return
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if stream is _chat_completions:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *arguments: Any) -> None:
        pass


def _anthropic(call: Call | None, call_id: str, text: str) -> Events:
    block: dict[str, Any] = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": call.tokens if call else 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "mock"}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(call: Call | None, call_id: str, text: str) -> Events:
    item: dict[str, Any]
    if call is None:
        content = [{"type": "output_text", "text": text}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(call.arguments, dict):
        item = {"type": "function_call", "name": call.tool, "arguments": json.dumps(call.arguments)}
    else:
        item = {"type": "custom_tool_call", "name": call.tool, "input": call.arguments}
    tokens = call.tokens if call else 1
    usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item | {"call_id": call_id}},
        {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
    ]


def _chat_completions(call: Call | None, call_id: str, text: str) -> Events:
    delta: dict[str, Any] = {"role": "assistant", "content": None if call else text}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta["tool_calls"] = [
            {"index": 0, "id": call_id, "type": "function", "function": function}
        ]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    chunk = {"id": call_id, "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    tokens = call.tokens if call else 1
    usage = {"prompt_tokens": tokens, "completion_tokens": 0, "total_tokens": tokens}
    return [chunk | {"choices": [choice], "usage": usage}]


def _gemini(call: Call | None, call_id: str, text: str) -> Events:
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": call.tokens if call else 1}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_FORMATS: dict[str, Callable[[Call | None, str, str], Events]] = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat_completions,
    ":streamGenerateContent": _gemini,
    ":generateContent": _gemini,
}
