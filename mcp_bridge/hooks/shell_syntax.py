"""Split a shell script into simple commands. It suits POSIX shells, and plain PowerShell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

# The rest of a longer script is not read. A here-document counts as one.
_MAX_TOKENS = 10_000
# Stands in a word for what its `$(…)` prints.
PRINTED = "teamlore_printed"
_UNBRACKETED = r"""[^()'"]++|'[^'\n]*+'|"[^"\n]*+"|['"]"""
_SUBSTITUTION = (
    rf"""\$\((?:{_UNBRACKETED}|\((?:{_UNBRACKETED}){{0,200}}+\)){{0,200}}+\)|`[^`"\n]*+`"""
)
# An unclosed quote runs to the end, so that no text is scanned twice.
_DOUBLE_QUOTED = rf'"(?:{_SUBSTITUTION}|[^"\\]|\\.?)*+"?'
_WORD = rf"""(?:'[^']*+'?|{_DOUBLE_QUOTED}|\\.|{_SUBSTITUTION}|[^\s'"\\;&|()<>])++"""
_TOKEN = re.compile(
    rf"\\\n|#[^\n]*|(?P<redirect>(?:\d|&)?(?:<<[<-]?|<|>[>|]?)&?(?!\())"
    rf"|(?P<operator>\|\||[;&|()\n])|(?P<word>{_WORD})",
    re.DOTALL,
)
# A backslash before anything else separates the folders of a Windows path.
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\([ '"()\[\]$&])""", re.DOTALL)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_KEYWORDS = {"if", "then", "else", "elif", "while", "until", "do", "!", "{"}
_PREFIXES = {*_KEYWORDS, "command", "env", "time", "timeout", "nice", "sudo", "exec", "nohup"}
_PREFIXES |= {"export", "local", "declare", "readonly"}
# What a prefix takes before the program, as in `timeout -k 1 5s cat`.
_PREFIX_ARGUMENT = re.compile(r"-.*|[\d.]+[smh]?")


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    assignments: list[tuple[str, str]] = field(default_factory=list)
    # The files that its output is redirected to.
    outputs: list[str] = field(default_factory=list)
    # Its here-documents and here-strings.
    documents: list[str] = field(default_factory=list)
    # Whether what it prints goes to a pipe or a file.
    is_diverted: bool = False
    reads_pipe: bool = False


Step = Command | Literal["(", ")"]


def simple_commands(script: str) -> Iterator[Step]:
    """In order, with "(" and ")" around those of a subshell or a substitution."""
    script = script.replace("\r\n", "\n") + "\n"
    command, redirect, position = Command(), "", 0
    # A here-document's text follows the whole line, so the line's commands wait for it.
    line: list[Step] = []
    awaited: list[tuple[Command, str]] = []
    interrupted: list[Command] = []
    for _ in range(_MAX_TOKENS):
        if not (token := _TOKEN.search(script, position)):
            break
        position = token.end()
        if token["redirect"]:
            redirect = token[0]
        elif token["word"]:
            word = _without_substitutions(token[0], line)
            word = _QUOTING.sub(lambda part: "".join(filter(None, part.groups())), word)
            if redirect in ("<<", "<<-"):
                awaited.append((command, word.removeprefix("\\")))
            else:
                _add_word(command, word, redirect)
            redirect = ""
        elif token[0] == "(":
            interrupted.append(command)
            line.append("(")
            command, redirect = Command(), ""
        elif token["operator"]:
            command.is_diverted |= token[0] == "|"
            line += [command, ")"] if token[0] == ")" else [command]
            following = Command(reads_pipe=token[0] == "|")
            command = interrupted.pop() if token[0] == ")" and interrupted else following
            redirect = ""
            if token[0] == "\n":
                for owner, delimiter in awaited:
                    position = _read_document(script, position, delimiter, owner)
                yield from line
                line, awaited = [], []
    yield from line


def _without_substitutions(word: str, line: list[Step]) -> str:
    """Their commands are added to the line, since they run first."""

    def take(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        line.extend(["(", *simple_commands(found[1].removeprefix("$")[1:-1]), ")"])
        return f"${{{PRINTED}}}"

    has_one = "$(" in word or "`" in word
    return re.sub(rf"(?s)'[^']*+'|\\.|({_SUBSTITUTION})", take, word, count=50) if has_one else word


def _add_word(command: Command, word: str, redirect: str) -> None:
    if redirect == "<<<":
        command.documents.append(word)
    elif ">" in redirect:
        command.is_diverted |= not redirect.startswith("2")
        # `2>&1` names no file.
        command.outputs += [] if redirect.endswith("&") else [word]
    elif not command.words and (assigned := _ASSIGNMENT.fullmatch(word)):
        command.assignments.append((assigned[1], assigned[2]))
    elif command.words or not (word in _PREFIXES or _PREFIX_ARGUMENT.fullmatch(word)):
        command.words.append(word)


def _read_document(script: str, start: int, delimiter: str, command: Command) -> int:
    """Give the command its here-document, and return the position after it."""
    end = re.compile(rf"^\t*{re.escape(delimiter)}$", re.MULTILINE).search(script, start)
    command.documents.append(script[start : end.start() if end else None])
    return end.end() if end else len(script)
