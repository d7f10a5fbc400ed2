"""One parsed version of a file, and the similarity of two pieces of code."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

from contexts.scope import symbol_parts
from ingestion.freshness.word_index import WordIndex, words_in
from ingestion.syntax import Comment, Outline, Symbol, outline

Tokens = Counter[str]

_IDENTIFIER = re.compile(r"\w+")
# Shared by any two functions, or brought in by a port to another language.
_KEYWORDS = frozenset(
    """and any as async await bool boolean class cls const def do elif else end export false final
    fn for func function if import in int is let mut new nil none not null number or optional
    private protected pub public readonly return self static str string t this true typing
    undefined union var void""".split()  # noqa: SIM905
)


def identifiers(text: str) -> set[str]:
    return set(_IDENTIFIER.findall(text))


def fold(name: str) -> str:
    """The same for `max_size`, `maxSize` and `_MAX_SIZE`."""
    return name.lower().replace("_", "")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(_IDENTIFIER.findall(fold(text)))


def name_parts(symbol: str) -> list[str]:
    return list(symbol_parts(symbol)) or [""]


@lru_cache(maxsize=20_000)
def last_word(symbol: str) -> str:
    """The identifier that any file holding this symbol must contain."""
    return "".join(_IDENTIFIER.findall(name_parts(symbol)[-1])[-1:])


def share_kept(old: Tokens, new: Tokens) -> float:
    """The share of `old` that is still in `new`, in any order."""
    return (old & new).total() / old.total() if old else 1.0


def similarity(old: Tokens, new: Tokens) -> float:
    """From 0 to 1. Additions, such as type annotations, count for less than losses."""
    if not old or not new:
        return float(old == new)
    shared = sum(min(old[token], new[token]) for token in old.keys() & new.keys())
    return shared / old.total() / 2 + shared / (old.total() + new.total())


class ParsedFile:
    def __init__(
        self, path: str, blob: str, text: str, split: Callable[[str], tuple[str, ...]] = words_in
    ) -> None:
        self.path, self.blob, self.text, self._split = path, blob, text, split
        self._definitions: dict[str, list[Symbol]] = {}
        self._bodies: dict[str, Tokens] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def outline(self) -> Outline:
        return outline(self.path, self.text)

    @cached_property
    def word_index(self) -> WordIndex:
        return WordIndex(self.text, self._split)

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(symbol.name for symbol in self.outline.symbols))

    def definitions(self, name: str) -> list[Symbol]:
        """All that go by this name: overloads, or a property and its setter."""
        if name not in self._definitions:
            self._definitions[name] = self._find_definitions(name)
        return self._definitions[name]

    def _find_definitions(self, name: str) -> list[Symbol]:
        *owners, member = name_parts(name)
        by_member = self._by_member.get(member, [])
        qualified = ".".join([*owners[-1:], member])
        if exact := [s for s in by_member if s.name.replace("#", "") == qualified]:
            return exact
        if not owners:
            return by_member
        in_module = f"/{owners[-1]}/" in f"/{self.path.rpartition('.')[0]}/"
        return [symbol for symbol in by_member if in_module and symbol.name == member]

    def mentions(self, name: str) -> bool:
        return last_word(name) in self._code_words

    def line_mentioning(self, name: str) -> int:
        word = last_word(name)
        return next((n for n, line in enumerate(self.code, 1) if word in identifiers(line)), 0)

    def body(self, name: str) -> Tokens:
        """What a symbol does, without its comments or its own name."""
        if name not in self._bodies:
            ranges = (self.code[s.start - 1 : s.end] for s in self.definitions(name))
            tokens = _tokens(line for lines in ranges for line in lines)
            del tokens[fold(last_word(name))]
            self._bodies[name] = tokens
        return self._bodies[name]

    def is_only_heading(self, name: str) -> bool:
        """Whether it has no body but comments, like many exception classes."""
        return all(
            s.end > s.start and not any(_tokens([line]) for line in self.code[s.start : s.end])
            for s in self.definitions(name)
        )

    @cached_property
    def tokens(self) -> Tokens:
        return _tokens(self.code)

    def code_after(self, start: int, stop: int, size: int) -> Tokens:
        """About `size` tokens of the code from line `start`, going no further than line `stop`."""
        tokens = Tokens()
        for line in self.code[start - 1 : stop]:
            if tokens.total() >= size:
                break
            tokens += _tokens([line])
        return tokens

    def comment_at(self, line: int) -> Comment | None:
        return next((c for c in self.outline.comments if c.start <= line <= c.end), None)

    def subject_at(self, line: int) -> Symbol | None:
        comment = self.comment_at(line)
        return self.outline.subject_of(comment) if comment else self.outline.enclosing(line, line)

    @cached_property
    def _by_member(self) -> dict[str, list[Symbol]]:
        found: dict[str, list[Symbol]] = {}
        for symbol in self.outline.symbols:
            found.setdefault(symbol.name.rpartition(".")[2].lstrip("#"), []).append(symbol)
        return found

    @cached_property
    def _code_words(self) -> set[str]:
        return identifiers("\n".join(self.code))

    @cached_property
    def code(self) -> list[str]:
        """The lines, with the text of their comments cut out."""
        lines = self.text.split("\n")
        for comment in self.outline.comments:
            for index, text in enumerate(comment.text.split("\n"), comment.start - 1):
                if index < len(lines) and (text := text.strip()):
                    before, _, after = lines[index].rpartition(text)
                    lines[index] = f"{before} {after}"
        return lines


def _tokens(lines: Iterable[str]) -> Tokens:
    tokens = Counter(_IDENTIFIER.findall(fold("\n".join(lines))))
    for keyword in _KEYWORDS.intersection(tokens):
        tokens.pop(keyword)
    return tokens
