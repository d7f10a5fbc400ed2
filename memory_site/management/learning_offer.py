"""`up` offers to learn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.core.management import call_command

from contexts.errors import UserError
from mcp_bridge.learning.recipients import available
from mcp_bridge.team_server import named_url
from memory_site.management.terminal import at_terminal


def offer_learning(folders: Sequence[str | Path], options: Mapping[str, Any]) -> None:
    """`learn` says what it would send, and asks. A failure does not keep `up` from serving."""
    if not (folders and at_terminal() and available()) or named_url():
        print(
            "\nTo learn from your conversations with agents and from past fixes:\n  teamlore learn"
        )
        return
    print("\nYour coding agent can find what only people know (`teamlore learn`).", flush=True)
    who = {name: options.get(name) for name in ("org", "user")}
    for folder in folders:
        try:
            call_command("learn", repo=str(Path(folder).absolute()), url="", no_review=True, **who)
        except UserError as error:
            print(error)
