"""Questions that only a person at a terminal can answer."""

import sys


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def agrees(question: str, *, default: bool = True) -> bool:
    """Without a person at a terminal the answer is no."""
    if not at_terminal():
        return False
    try:
        typed = input(f"{question} {'[Y/n]' if default else '[y/N]'} ").strip().lower()
    except EOFError:
        return False
    return typed in ("y", "yes") if typed else default
