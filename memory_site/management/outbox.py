"""Show a member each quote from their conversations before it goes to the team server."""

from contextlib import suppress

from contexts.checks.plain_form import check_line
from contexts.errors import Conflict
from contexts.values import stored_content
from ingestion.learning.run import Tally
from mcp_bridge.learning.state import only_run
from mcp_bridge.learning.team_store import Row, TeamStore
from mcp_bridge.team_server import TeamServer
from memory_site.management.terminal import at_terminal

_CHOICES = {"s": "send", "d": "drop", "l": "later", "q": "quit"}


def send_or_drop(server: TeamServer, repository_id: int) -> None:
    """A `learn` that is at work does this itself when it ends."""
    with suppress(Conflict), only_run(server, repository_id):
        store = TeamStore(server, repository_id)
        store.send(Tally())
        ask_about_held(store)


def ask_about_held(store: TeamStore) -> None:
    """Without a terminal, they all go on waiting."""
    held = list(store.held) if at_terminal() else []
    for number, row in enumerate(held, 1):
        print(f"\nFrom your conversations, {number} of {len(held)}:", *_lines(row), sep="\n  ")
        choice = _choose(f"Send this to {store.server.url}? [s]end, [d]rop, [l]ater, [q]uit: ")
        if choice == "quit":
            break
        if choice != "later":
            store.decide(row, send=choice == "send")


def _lines(row: Row) -> list[str]:
    """Every word that would leave this machine."""
    content = stored_content(row)
    scope, end = ", ".join([*content.scope_paths, *content.scope_symbols]), content.end_condition
    lines = [content.summary, content.why, scope and f"Scope: {scope}", end and f"Ends: {end}"]
    lines += (f"Check: {check_line(check)}" for check in content.checks)
    lines += (f"> {line}" for found in content.evidence for line in (found.quote or "").split("\n"))
    return list(filter(None, lines))


def _choose(question: str) -> str:
    while True:
        try:
            typed = input(question).strip().lower()
        except EOFError:
            return "quit"
        if choice := _CHOICES.get({"y": "s", "n": "d"}.get(typed[:1], typed[:1])):
            return choice
