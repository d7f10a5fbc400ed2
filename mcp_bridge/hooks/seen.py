"""Whether the agent has before it the passage that a context came from. No Django here."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from contexts.scope import covers
from ingestion.git.runner import decode_file
from ingestion.git.uncommitted import read_working_file
from ingestion.rulefiles.formats import format_of
from ingestion.rulefiles.globs import (
    Fields,
    field_text,
    is_always_on,
    read_front_matter,
    scopes_of,
    stated_globs,
)
from mcp_bridge.clients import CLIENTS, Client
from mcp_bridge.hooks.payloads import Event

_WORD = re.compile(r"\w+")


class Quote(NamedTuple):
    """A rule in a rule file, or a comment or paragraph in a file of the event."""

    path: str
    text: str
    is_rule: bool


class Sight:
    """What the agent sees at one event, as its checkout shows."""

    def __init__(self, root: Path, event: Event) -> None:
        self._root, self._event, self._client = root, event, CLIENTS[event.client]
        self._text_of = lru_cache(maxsize=None)(self._read)
        self._is_loaded = lru_cache(maxsize=None)(self._loads)

    def line_of(self, quote: Quote) -> int:
        """The line where the agent has it, or 0."""
        if quote.is_rule and not self._is_loaded(quote.path):
            return 0
        text, tool = self._text_of(quote.path), self._event.tool
        if quote.is_rule:
            loaded = text.encode()[: self._client.reads_at_most].decode(errors="ignore")
            return find_quote(quote.text, _without_comments(loaded))
        if not (line := find_quote(quote.text, text)):
            return 0
        if tool.output is not None:
            return line if is_in_output(quote.text, tool.output) else 0
        return line if tool.lines[0] <= line <= tool.lines[1] - quote.text.count("\n") else 0

    def _read(self, path: str) -> str:
        # CLAUDE.md is often a link to AGENTS.md.
        file = (self._root / path).resolve()
        inside = file.relative_to(self._root).as_posix() if self._root in file.parents else None
        return decode_file((inside and read_working_file(self._root, inside)) or b"") or ""

    def _loads(self, path: str) -> bool:
        if not may_load(self._client, path, lambda name: (self._root / name).exists()):
            return False
        fields, _ = read_front_matter(self._text_of(path).splitlines())
        return is_triggered(path, fields, self._event)


def may_load(client: Client, path: str, has_file: Callable[[str], bool] = lambda _: False) -> bool:
    hidden = (scope for scope, names in client.hidden_by.items() if any(map(has_file, names)))
    return _covers_any(client.loads, [path]) and not _covers_any([*client.ignores, *hidden], [path])


def is_triggered(path: str, front_matter: Fields, event: Event) -> bool:
    """Whether a client that reads this rule file has loaded it by now."""
    if not (found := format_of(path)):
        return False
    rule_format, base = found
    in_folder = not path.endswith(rule_format.files)
    globs = stated_globs(front_matter, rule_format.glob_key) if in_folder else []
    if in_folder and not is_always_on(front_matter):
        on_request = field_text(front_matter, "trigger").lower() in ("manual", "model_decision")
        if on_request or not (globs or rule_format.loads_without_globs):
            return False
    scopes = scopes_of(globs, base, ())
    # Rules for part of the tree come when the client's own tool, not a shell, opens a file there.
    opens = event.tool.opens or (event.tool.overwrites and CLIENTS[event.client].loads_on_write)
    return not scopes or (opens and _covers_any(scopes, event.paths))


def _covers_any(scopes: Iterable[str], paths: Iterable[str]) -> bool:
    return any(covers(scope, path) for scope in scopes for path in paths)


def find_quote(quote: str, text: str) -> int:
    """The line where it starts, however it is wrapped or marked as a comment; 0 if it is gone."""
    wanted = _words(_whole_words(quote))
    position = _words(text).find(wanted) if wanted.strip() else -1
    if position < 0:
        return 0
    return _line_of_word(text, _words(text).count(" ", 0, position))


def is_in_output(quote: str, output: str) -> bool:
    """By line, since a tool may put a number before each."""
    shown = _words(output)
    lines = [line for line in map(_words, _whole_words(quote).splitlines()) if line.strip()]
    return bool(lines) and all(line in shown for line in lines)


def _whole_words(quote: str) -> str:
    """A long quote is stored cut short."""
    return re.sub(r"\b\w*…\Z", "", quote)


@lru_cache(maxsize=8)
def _words(text: str) -> str:
    """With a space before each, and one at the end."""
    return " ".join(["", *_WORD.findall(text), ""])


def _line_of_word(text: str, number: int) -> int:
    word = next(islice(_WORD.finditer(text), number, None))
    return text.count("\n", 0, word.start()) + 1


def _without_comments(text: str) -> str:
    """As Claude Code loads a rule file."""
    return re.sub(r"(?ms)^<!--.*?(?:-->|\Z)", lambda found: "\n" * found[0].count("\n"), text)
