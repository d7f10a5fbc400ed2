"""Questions that only a person at a terminal can answer."""

import os
import sys

# These clients run their shell tool on a pseudo-terminal, and set a variable there.
_AGENT_SHELLS = ("GEMINI_CLI", "CODEX_THREAD_ID")


def at_terminal() -> bool:
    is_tty = bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
    return is_tty and not any(map(os.environ.get, _AGENT_SHELLS))


def agrees(question: str, *, default: bool = True) -> bool:
    """Without a person at a terminal the answer is no."""
    if not at_terminal():
        return False
    try:
        typed = input(f"{question} {'[Y/n]' if default else '[y/N]'} ").strip().lower()
    except EOFError:
        return False
    return typed in ("y", "yes") if typed else default
