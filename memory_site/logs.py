"""Logs go to stderr with secrets redacted: plain lines, or JSON objects for a collector."""

import json
import logging
import re
from datetime import UTC, datetime

from contexts.errors import UserError
from memory_site import environment as env

# One-time secrets in a URL: our links, also inside ?next=, and a provider's code.
_SECRET_PATH = re.compile(r"((?:/|%2F)(?:sign-in|invitation)(?:/|%2F)|[?&]code=)[\w.%~-]{16,}")


class RedactingFormatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        from contexts.redaction import REDACTED, redact

        message = redact(_SECRET_PATH.sub(rf"\1{REDACTED}", super().format(record)))
        if not self.as_json:
            return f"{record.levelname.lower()}: {message}"
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps(
            {"time": time, "level": record.levelname, "logger": record.name, "message": message}
        )


def configure_logging() -> None:
    level = env.text("LOG_LEVEL", "warning").upper()
    if level not in logging.getLevelNamesMapping():
        raise UserError("TEAMLORE_LOG_LEVEL must be debug, info, warning or error.")
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(as_json=env.flag("LOG_JSON")))
    logging.basicConfig(level=level, handlers=[handler])
    # Django reports every 404 as a warning.
    if level == "WARNING":
        logging.getLogger("django.request").setLevel(logging.ERROR)
