"""One request to an OpenAI-compatible chat completions endpoint."""

import json
import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from contexts.content import clean_text, one_line
from contexts.errors import UserError
from contexts.redaction import REDACTED

# A local model on a laptop can take minutes.
TIMEOUT = httpx.Timeout(300, connect=10)
MAX_REPLY_BYTES = 1_000_000
_MAX_OBJECTS_TRIED = 500
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADVICE = {
    401: "Check TEAMLORE_LLM_API_KEY.",
    403: "Check TEAMLORE_LLM_API_KEY.",
    404: "Check TEAMLORE_LLM_MODEL, and that TEAMLORE_LLM_BASE_URL is complete (often with /v1).",
}


class ModelError(UserError):
    """A call gave no usable answer."""


class Unavailable(ModelError):
    """The endpoint itself refused or is down, so further calls now would fail too."""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str = field(repr=False)

    @classmethod
    def configured(cls) -> Self:
        if not re.match(r"https?://[\w\[]", settings.LLM_BASE_URL):
            raise ModelError("TEAMLORE_LLM_BASE_URL must start with http:// or https://.")
        if not settings.LLM_MODEL:
            raise ModelError("TEAMLORE_LLM_BASE_URL is set, so TEAMLORE_LLM_MODEL must be too.")
        if not re.fullmatch(r"[ -~]*", settings.LLM_API_KEY):
            raise ModelError("TEAMLORE_LLM_API_KEY has characters that no key has. Copy it again.")
        return cls(settings.LLM_BASE_URL, settings.LLM_MODEL, settings.LLM_API_KEY)

    def ask(self, instructions: str, material: str) -> str:
        """The model's text. Only `model` and `messages` are sent: servers differ on the rest."""
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": material},
        ]
        status, body = self._post({"model": self.model, "messages": messages})
        if status != 200:
            # These concern one request, which may be too long for the model.
            failure = ModelError if status in (400, 413, 422) else Unavailable
            raise failure(f"HTTP {status}: {self._complaint(body)} {_ADVICE.get(status, '')}")
        try:
            choice = json.loads(body)["choices"][0]
            text, finish = choice["message"].get("content"), choice.get("finish_reason")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Unavailable(f"the reply is no chat completion: {self._complaint(body)}") from None
        if finish == "length":
            raise ModelError("the answer was cut off. Give the model a longer context or output.")
        if not isinstance(text, str) or not text.strip():
            raise ModelError("the answer was empty.")
        return text

    def _post(self, request: dict[str, Any]) -> tuple[int, bytes]:
        body = bytearray()
        try:
            address = urlsplit(self.base_url)
            path = address.path.rstrip("/").removesuffix("/chat/completions")
            with httpx.stream(
                "POST",
                address._replace(path=f"{path}/chat/completions").geturl(),
                json=request,
                headers={"Authorization": f"Bearer {self.api_key}"} if self.api_key else {},
                timeout=TIMEOUT,
                # Code meant for a model on this machine must not leave it through a proxy.
                trust_env=address.hostname not in _LOOPBACK,
            ) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise ModelError(f"the reply is over {MAX_REPLY_BYTES:,} bytes.")
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            reason = f"{type(error).__name__}: {error}"
            raise Unavailable(f"TEAMLORE_LLM_BASE_URL did not answer ({reason}).") from None
        return response.status_code, bytes(body)

    def _complaint(self, body: bytes) -> str:
        text = body.decode(errors="replace")
        try:
            text = str(json.loads(text)["error"]["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            text = text[:2000]
        text = text.replace(self.api_key, REDACTED) if self.api_key else text
        return one_line(clean_text(text), 200)


def listed_in(answer: str, key: str) -> list[Any]:
    """The list under `key` in an answer's JSON, whatever prose, fence or reasoning is around it."""
    answer = answer.rpartition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    found, position = None, 0
    for start in islice(re.finditer(r'\{\s*"', answer), _MAX_OBJECTS_TRIED):
        if start.start() < position:
            continue
        try:
            value, position = decoder.raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            # A draft that came before does not stand in for a final answer that was cut off.
            found = None if answer.startswith(f'{key}"', start.end()) else found
            continue
        if isinstance(value.get(key), list):
            found = value[key]
    if found is None:
        raise ModelError(f'the answer holds no complete JSON object with "{key}".')
    return found
