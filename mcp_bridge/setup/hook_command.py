"""Our part of a hook's command line, to which the user may have added parts of their own."""

import re
from dataclasses import dataclass

from mcp_bridge.clients import CLIENTS

_TOKEN = re.compile(r"""&&|\|\||[;|()\n]|(?:'[^']*'|"[^"]*"|\\ |[<>]&|[^\s'";&|()])+|&""")
_OPERATORS = ("&&", "||", ";", "|", "(", ")", "\n", "&")
_PROGRAM = re.compile(r"(?:^|[/\\])(?:teamlore(?:\.exe)?|manage\.py)$", re.IGNORECASE)
# Words that every shell takes as they stand. PowerShell also ends a string at a curly quote.
_LITERAL = re.compile(
    r"(?:& )?(?:[\w./:=+@%~ -]|\\(?=[\w. ])"
    r"""|'[^'\u2018-\u201e\n]*'|"[^"\u2018-\u201e\n$`]*(?<!\\)")*"""
)
_JOINER = r"\s*(?:&&|;|\n)\s*"


@dataclass(frozen=True)
class HookCommand:
    line: str
    # Offsets in the line: of the simple command that runs us, and of our program and arguments.
    command: tuple[int, int]
    ours: tuple[int, int]
    # Whether a program of the user's, such as `uvx` or `docker`, starts ours.
    is_wrapped: bool

    @property
    def our_text(self) -> str:
        return self.line[slice(*self.ours)]

    @property
    def words(self) -> list[str]:
        return [_unquoted(word) for word in _TOKEN.findall(self.our_text) if word != "&"]

    @property
    def is_literal(self) -> bool:
        return _LITERAL.fullmatch(self.our_text) is not None

    def replaced_by(self, text: str) -> str:
        start, end = self.ours
        return self.line if self.is_wrapped else self.line[:start] + text + self.line[end:]

    def without_us(self) -> str:
        """The user's part, or "" if there is none."""
        before, after = self.line[: self.command[0]], self.line[self.command[1] :]
        after = re.sub(r"^\s*\|\|\s*true\b", "", after)
        if not before.strip() and (joined := re.match(rf"{_JOINER}|\s*$", after)):
            return after[joined.end() :]
        if (joined := re.search(rf"{_JOINER}\Z", before)) and not after.lstrip().startswith("|"):
            return before[: joined.start()] + after
        # Within a pipeline or a condition, something that is silent and succeeds must stay.
        return f"{before}true{after}"


def find_hook_command(line: object) -> HookCommand | None:
    tokens = list(_TOKEN.finditer(line)) if isinstance(line, str) else []
    words = [_unquoted(token[0]) for token in tokens]
    for number in range(len(words) - 2):
        program, verb, client = words[number : number + 3]
        if is_our_program(program) and verb == "hook" and client in CLIENTS:
            return _around(tokens, number)
    return None


def is_our_program(path: str) -> bool:
    return _PROGRAM.search(path) is not None


def _around(tokens: list[re.Match[str]], program: int) -> HookCommand:
    texts = [token[0] for token in tokens]
    operators = [number for number, text in enumerate(texts) if text in _OPERATORS]
    first = max((number + 1 for number in operators if number < program), default=0)
    stop = min((number for number in operators if number > program), default=len(texts))
    end = program + 3
    while end < stop and texts[end].startswith("--"):
        end = min(stop, end + (1 if "=" in texts[end] else 2))
    start = program
    if start > first and "manage.py" in texts[start] and "python" in texts[start - 1].lower():
        start -= 1
    is_wrapped = not all(re.match(r"\w+=", text) for text in texts[first:start])
    # PowerShell's call operator.
    if (
        start == first
        and texts[start - 1 : start] == ["&"]
        and (start == 1 or start - 2 in operators)
    ):
        first = start = start - 1
    return HookCommand(
        tokens[0].string,
        (tokens[first].start(), tokens[stop - 1].end()),
        (tokens[start].start(), tokens[end - 1].end()),
        is_wrapped,
    )


def _unquoted(word: str) -> str:
    return re.sub(r"""'([^']*)'|"([^"]*)"|\\( )""", lambda part: part[part.lastindex or 0], word)
