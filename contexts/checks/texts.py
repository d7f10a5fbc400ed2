"""The two sides of a changed file, and the matches of a pattern in one of them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate, islice, pairwise
from string import ascii_letters, digits
from typing import NamedTuple

from contexts.checks.comments import blank_comments
from contexts.checks.patterns import compile_pattern
from contexts.marked_blocks import blank_blocks

MAX_MATCHES = 10_000
_SHOWN_BYTES = 300
# What formatters add, drop or exchange.
_LAYOUT = b" \t\n\r\f\v,;\\"
_OPEN_ENDS = (b"(", b"[", b",", b"\\", b"=", b"+", b"|", b"&", b"?", b"=>")
_CONTINUATIONS = (b")", b"]", b",", b".", b"+ ", b"|", b"&&", b"?", b": ")
_WORD = (ascii_letters + digits + "_-+/=").encode()
_QUOTES = bytes.maketrans(b"'", b'"')
_EXCUSE = re.compile(rb"teamlore:[ \t]*allow((?:[ \t,]*#\d{1,18}\b)+)", re.IGNORECASE)

# Gives a file's text, with LF line ends: empty if it is absent, None if binary or unreadable.
Reader = Callable[[], str | None]


def without_layout(text: bytes, keep: bytes = b"") -> bytes:
    return text.translate(_QUOTES, _LAYOUT.translate(None, keep))


class Statement(NamedTuple):
    first_line: int
    # Equal for statements that differ only in layout.
    key: int


class Text:
    """One version of a file. Lines count from 0."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path, self.content = path, content

    @cached_property
    def without_comments(self) -> "Text":
        return Text(self._path, blank_comments(self._path, self.content))

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.split(b"\n")

    @cached_property
    def bare_lines(self) -> list[bytes]:
        """Without layout, so that reformatting leaves them equal."""
        return without_layout(self.content, keep=b"\n").split(b"\n")

    @cached_property
    def line_counts(self) -> Counter[bytes]:
        return Counter(self.bare_lines)

    @cached_property
    def statements(self) -> list[Statement]:
        """For each line, the run of lines that a formatter could join into one."""
        found: list[Statement] = []
        lines = [line.strip() for line in self.lines]
        for end, (line, following) in enumerate(pairwise([*lines, b""]), 1):
            goes_on = line.endswith(_OPEN_ENDS) or following.startswith(_CONTINUATIONS)
            if end == len(lines) or not goes_on:
                start = len(found)
                found += [Statement(start, hash(b"".join(self.bare_lines[start:end])))] * (
                    end - start
                )
        return found

    @cached_property
    def excuses(self) -> dict[int, set[int]]:
        """The contexts that a `teamlore: allow #7` names, by its line."""
        found: dict[int, set[int]] = {}
        for excuse in _EXCUSE.finditer(self.content) if b"#" in self.content else ():
            named = map(int, re.findall(rb"\d+", excuse[1]))
            found.setdefault(self.line_at(excuse.start()), set()).update(named)
        return found

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def shown(self, line: int, offset: int = 0) -> str:
        """The line, or of a very long one the part around `offset` in the file."""
        column = max(0, offset - self._starts[line] - _SHOWN_BYTES // 2)
        whole = self.lines[line]
        part = whole[column : column + _SHOWN_BYTES] if len(whole) > _SHOWN_BYTES else whole
        # Redaction would not recognise half of a secret, so no word is cut.
        if part != whole[: len(part)]:
            part = part.lstrip(_WORD)
        if not whole.endswith(part):
            part = part.rstrip(_WORD)
        return part.decode(errors="replace").strip()

    def matches(self, pattern: str, unless: str = "") -> list["Hit"]:
        hits = []
        is_exempt: dict[int, bool] = {}
        for match in islice(compile_pattern(pattern).finditer(self.content), MAX_MATCHES):
            start, end = match.span()
            matched = self.content[start:end]
            # `^\s*x` starts in the empty lines above the line that is meant.
            if matched.strip():
                start, end = end - len(matched.lstrip()), start + len(matched.rstrip())
            first, last = self.line_at(start), self.line_at(max(start, end - 1))
            lines = range(first, last + 1) if unless else range(0)
            for line in lines:
                if line not in is_exempt:
                    is_exempt[line] = bool(compile_pattern(unless).search(self.lines[line]))
            if not any(is_exempt[line] for line in lines):
                hits.append(Hit(self, first, last, start, without_layout(matched)))
        return hits


class Hit(NamedTuple):
    """One match of a pattern."""

    text: Text
    first: int
    last: int
    offset: int
    # What matched, without layout.
    matched: bytes

    @property
    def line_keys(self) -> tuple[int, ...]:
        return tuple(
            hash(line) for line in self.text.bare_lines[self.first : self.last + 1] if line
        )

    @property
    def statement_keys(self) -> tuple[int, ...]:
        statements = dict.fromkeys(self.text.statements[self.first : self.last + 1])
        return tuple(statement.key for statement in statements)

    @property
    def shown(self) -> str:
        return self.text.shown(self.first, self.offset)

    @property
    def is_in_comment(self) -> bool:
        first = slice(self.offset, self.offset + 1)
        return self.text.without_comments.content[first] != self.text.content[first]

    def is_excused(self, context_id: int) -> bool:
        excuses = self.text.excuses
        return any(context_id in excuses.get(n, ()) for n in range(self.first - 1, self.last + 1))


def searched_text(path: str, text: str) -> Text:
    """Exported rules are left out, as they quote what they forbid."""
    return Text(path, blank_blocks(text).encode(errors="replace"))


class ChangedFile:
    """A file that was added, edited, deleted or renamed. It is read only if a check needs it."""

    def __init__(self, path: str, before: Reader, after: Reader, old_path: str | None = None):
        self.path, self.old_path = path, old_path or path
        self._read_before, self._read_after = before, after

    @cached_property
    def old_text(self) -> Text | None:
        return None if (text := self._read_before()) is None else searched_text(self.old_path, text)

    @cached_property
    def new_text(self) -> Text | None:
        return None if (text := self._read_after()) is None else searched_text(self.path, text)

    @property
    def is_emptied(self) -> bool:
        return self.new_text is not None and not self.new_text.content

    def sides(self, *, old: bool = True, new: bool = True) -> Iterator[Text]:
        """Those that can be read. Each is read only when it is reached."""
        if old and self.old_text:
            yield self.old_text
        if new and self.new_text:
            yield self.new_text

    # With one side unknown, nothing can be said to be added or removed, so both count as empty.
    @cached_property
    def before(self) -> Text:
        return self.old_text if self.old_text and self.new_text else Text(self.path, b"")

    @cached_property
    def after(self) -> Text:
        return self.new_text if self.old_text and self.new_text else Text(self.path, b"")
