"""A chat completions endpoint on loopback, which answers as OpenAI's API reference describes."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", prompt_tokens=1):
    message = {"role": "assistant", "content": content, "refusal": None}
    return 200, {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 1},
    }


def refusal(status, message, code=None):
    return status, {"error": {"message": message, "type": "error", "param": None, "code": code}}


@dataclass
class ModelServer:
    # Takes the system and user messages; returns `completion(...)` or `refusal(...)`, and
    # perhaps headers after those.
    answer: object
    url: str = ""
    # The headers and JSON body of each request.
    requests: list = field(default_factory=list)


@contextmanager
def model_server(answer):
    model = ModelServer(answer)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            model.requests.append((self.headers, body))
            if self.path != "/v1/chat/completions":
                status, reply, *headers = refusal(404, f"Invalid URL (POST {self.path})")
            else:
                status, reply, *headers = model.answer(*(m["content"] for m in body["messages"]))
            data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield model
        finally:
            server.shutdown()
