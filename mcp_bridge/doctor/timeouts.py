"""Hooks are silent when they run out of time, so they leave a log."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from mcp_bridge.doctor.findings import Finding
from mcp_bridge.hooks import channel
from mcp_bridge.hooks.missed import timeouts_since

_DAYS = 7
_FIX = (
    "keep the teamlore MCP server enabled in the client, and restart the client after an upgrade: "
    "hooks are much faster through it"
)


def check_timeouts(homes: Iterable[str]) -> Iterator[Finding]:
    """`homes` are the data directories that hooks may be using, with "" for none."""
    folders = {Path(channel.settings("", home)[0]) for home in homes}
    since = time.time() - _DAYS * 24 * 3600
    if found := [timeout for folder in folders for timeout in timeouts_since(folder, since)]:
        at, client = max(found)
        count = "1 hook" if len(found) == 1 else f"{len(found):,} hooks"
        last = f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(at))} for {client}"
        detail = f"{count} ran out of time in the last {_DAYS} days, most recently at {last}"
        yield Finding("warn", "missed hooks", detail, _FIX)
