"""One request to an OpenAI-compatible chat completions endpoint."""

import json
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Self
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from contexts.content import clean_text, one_line
from contexts.redaction import REDACTED
from ingestion.learning.model import ModelError, TooLong, Unavailable

# A local model on a laptop can take minutes.
TIMEOUT = httpx.Timeout(300, connect=10)
MAX_REPLY_BYTES = 1_000_000
# The longest Retry-After that is waited for, in seconds, and how often in one call.
MAX_WAIT, _MAX_WAITS = 120, 3
# Ollama's default. It may cut a longer prompt to half of that, so the count can understate it.
_USUAL_CONTEXT = 4_096
# No context is this small, so a lower count comes from a server that does not count.
_LEAST_CONTEXT = 256
# Code takes a token for about three characters, and the answer needs room too.
_CHARACTERS_PER_TOKEN_OF_CONTEXT = 2.5
_OVER_CONTEXT = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)", re.IGNORECASE)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADVICE = {
    401: "Check TEAMLORE_LLM_API_KEY.",
    403: "Check TEAMLORE_LLM_API_KEY.",
    404: "Check TEAMLORE_LLM_MODEL, and that TEAMLORE_LLM_BASE_URL is complete (often with /v1).",
}


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str = field(repr=False)
    _stopped: threading.Event = field(default_factory=threading.Event, repr=False)

    @classmethod
    def configured(cls) -> Self:
        if not re.match(r"https?://[\w\[]", settings.LLM_BASE_URL):
            raise ModelError("TEAMLORE_LLM_BASE_URL must start with http:// or https://.")
        if not settings.LLM_MODEL:
            raise ModelError("TEAMLORE_LLM_BASE_URL is set, so TEAMLORE_LLM_MODEL must be too.")
        if not re.fullmatch(r"[ -~]*", settings.LLM_API_KEY):
            raise ModelError("TEAMLORE_LLM_API_KEY has characters that no key has. Copy it again.")
        return cls(settings.LLM_BASE_URL, settings.LLM_MODEL, settings.LLM_API_KEY)

    @property
    def name(self) -> str:
        return f"{self.model} at {urlsplit(self.base_url).netloc.rpartition('@')[2]}"

    @property
    def at_once(self) -> int:
        """A local server works on one request at a time, and the others would time out waiting."""
        return 4 if self.base_url.startswith("https:") else 1

    def close(self) -> None:
        self._stopped.set()

    def ask(self, instructions: str, material: str) -> str:
        """The model's text. Only `model` and `messages` are sent: servers differ on the rest."""
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": material},
        ]
        prompt = instructions + material
        status, body = self._post_patiently({"model": self.model, "messages": messages})
        if status != 200:
            complaint = self._complaint(body)
            if status == 413 or (status in (400, 422) and _OVER_CONTEXT.search(complaint)):
                raise TooLong(len(prompt) // 2)
            failure = ModelError if status in (400, 422) else Unavailable
            raise failure(f"HTTP {status}: {complaint} {_ADVICE.get(status, '')}")
        try:
            reply = json.loads(body)
            choice, tokens = reply["choices"][0], (reply.get("usage") or {}).get("prompt_tokens")
            text, finish = choice["message"].get("content"), choice.get("finish_reason")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Unavailable(f"the reply is no chat completion: {self._complaint(body)}") from None
        if isinstance(tokens, int) and _was_cut(prompt, tokens):
            fits = int(max(tokens, _USUAL_CONTEXT) * _CHARACTERS_PER_TOKEN_OF_CONTEXT)
            raise TooLong(min(fits, len(prompt) * 3 // 4))
        if finish == "length":
            raise ModelError("the answer was cut off. Give the model a longer context or output.")
        if not isinstance(text, str) or not text.strip():
            raise ModelError("the answer was empty.")
        return text

    def _post_patiently(self, request: dict[str, Any]) -> tuple[int, bytes]:
        waits = 0
        while True:
            status, retry_after, body = self._post(request)
            if status not in (429, 503) or (seconds := _seconds(retry_after)) is None:
                return status, body
            if seconds > MAX_WAIT or waits == _MAX_WAITS or self._stopped.wait(seconds):
                complaint = f"{self._complaint(body)} Try again in {seconds:.0f} seconds."
                raise Unavailable(f"HTTP {status}: {complaint}", retry_after=seconds)
            waits += 1

    def _post(self, request: dict[str, Any]) -> tuple[int, str, bytes]:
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
        return response.status_code, response.headers.get("Retry-After", ""), bytes(body)

    def _complaint(self, body: bytes) -> str:
        text = body.decode(errors="replace")
        try:
            text = str(json.loads(text)["error"]["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            text = text[:2000]
        text = text.replace(self.api_key, REDACTED) if self.api_key else text
        return one_line(clean_text(text), 200)


def _seconds(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    if re.fullmatch(r"[0-9]{1,7}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None


def _was_cut(prompt: str, tokens: int) -> bool:
    """Whether a server that counted this many tokens dropped part of the prompt without a word."""
    if tokens < _LEAST_CONTEXT:
        return False
    # A cut leaves a round number, give or take the few tokens that are always kept.
    is_round = min(tokens % 1024, -tokens % 1024) <= 5
    words = len(re.findall(r"[^\W\d_]+", prompt))
    return tokens < 0.9 * words or (is_round and (tokens + 5) // 1024 in (2, 4, 8, 16))
