"""Read one key, or one line that can be edited."""

import os
from collections.abc import Collection
from functools import partial

from prompt_toolkit import Application, PromptSession
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import Layout, Window

ESCAPE, ENTER = "escape", "enter"

# Asking where the cursor is would hold up every key on a terminal that does not answer.
os.environ.setdefault("PROMPT_TOOLKIT_NO_CPR", "1")


def read_key(wanted: Collection[str]) -> str:
    """One of these, in either case. Ctrl-C and Ctrl-D raise `EOFError`."""
    bindings = KeyBindings()
    for key in wanted:
        for spelling in {key, key.upper()} if len(key) == 1 else {key}:
            bindings.add(spelling, eager=True)(partial(_answer, key))
    for key in ("c-c", "c-d"):
        bindings.add(key)(lambda event: event.app.exit(exception=EOFError))
    # Pasted text decides nothing.
    bindings.add(Keys.BracketedPaste)(lambda event: None)
    blank = Layout(Window(height=1))
    return Application[str](blank, key_bindings=bindings, erase_when_done=True).run()


def read_line(question: str, text: str = "") -> str | None:
    """It starts as `text`. None if they leave with Esc or Ctrl-C."""
    bindings = KeyBindings()
    bindings.add(ESCAPE, eager=True)(partial(_answer, None))
    try:
        return PromptSession[str](question, key_bindings=bindings).prompt(default=text)
    except (KeyboardInterrupt, EOFError):
        return None


def _answer(result: str | None, event: KeyPressEvent) -> None:
    event.app.exit(result=result)
