"""The files that a plain shell command reads or writes. It is parsed, and never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mcp_bridge.hooks.shell_programs import (
    FILTERS,
    POWERSHELL_WRITERS,
    REMOVERS,
    ROOT,
    SHELLS,
    SHOW_ALL,
    UNNAMED,
    command_for_each,
    files_in_script,
    files_listed,
    files_of,
    git_command,
    within,
)
from mcp_bridge.hooks.shell_syntax import PRINTED, Command, simple_commands

# Stands for the folder where the command starts, so that `$PWD` keeps its value after a `cd`.
_START = "/:start"
_MAX_COMMAND = 500_000
_MAX_WORD = 4_096
_MAX_VALUES = 50
_MAX_FILES = 200
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.MULTILINE)
_DIFFED = re.compile(r"^(?:---|\+\+\+) [ab]/([^\t\n]+)", re.MULTILINE)
_BRACES = re.compile(r"(?<!\$)\{([^{},\s]*,[^{}\s]*)\}")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_KNOWN_SUBSTITUTIONS = {
    "$(pwd)": "${PWD}",
    "`pwd`": "${PWD}",
    "$(git rev-parse --show-toplevel)": ROOT,
}
_NO_FILE = re.compile(r"/dev/|nul$", re.IGNORECASE)


@dataclass
class ShellUse:
    """Paths are as written: absolute, or from the folder where the command starts."""

    read: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    # Those of them that may rightly be gone afterwards.
    removed: list[str] = field(default_factory=list)
    # The text that it writes, as far as the command spells it out.
    written: list[str] = field(default_factory=list)
    # Whether each file that it reads is printed from start to end.
    shows_all: bool = True
    # Where the shell is afterwards.
    folder: str = ""


def read_patch(patch: str, folder: str = "") -> ShellUse:
    """What a patch does, in the format of git or of Codex's `apply_patch`."""
    named = (_PATCHED if "*** Begin Patch" in patch else _DIFFED).findall(patch)
    paths = list(_placed(folder, list(dict.fromkeys(named))))
    added = re.findall(r"(?m)^\+(?!\+\+ )([^\r\n]*)", patch) if paths else []
    return ShellUse(edited=paths, removed=paths.copy(), written=added)


def read_command(command: str) -> ShellUse:
    if command.lstrip().startswith("*** Begin Patch"):
        return read_patch(command)
    shell = _Shell(ShellUse(), _START, {"HOME": ["~"], "CLAUDE_PROJECT_DIR": [ROOT]})
    shell.run(command[:_MAX_COMMAND], depth=0)
    shell.use.folder = _from_start(shell.folders[-1])
    return shell.use


class _Shell:
    """Follows the working folder and plain variables from one command to the next."""

    def __init__(self, use: ShellUse, folder: str, variables: dict[str, list[str]]) -> None:
        self.use = use
        # The last is the current one. `cd -` and `popd` go back one.
        self.folders = [folder]
        self._variables = variables

    def run(self, script: str, depth: int) -> None:
        for known, value in _KNOWN_SUBSTITUTIONS.items():
            script = script.replace(known, value)
        outer: list[int] = []
        for command in simple_commands(script):
            if command == "(":
                outer.append(len(self.folders))
                self.folders.append(self.folders[-1])
            elif command == ")":
                del self.folders[outer.pop() if outer else len(self.folders) :]
            else:
                # What is printed within parentheses may go to a variable, or to a later pipe.
                command.is_diverted |= bool(outer)
                self._run(command, depth)

    def _run(self, command: Command, depth: int) -> None:
        self._variables |= {"PWD": self.folders[-1:], "pwd": self.folders[-1:]}
        self._variables["OLDPWD"] = self.folders[-2:][:1]
        words = [value for word in command.words for value in self._expand(word)]
        for name, value in command.assignments:
            self._variables[name] = self._expand(value)
        program, *arguments = words or [""]
        name = re.split(r"[/\\]", program)[-1].lower().removesuffix(".exe")
        folder = self.folders[-1]
        if name == "git":
            name, arguments, folder = git_command(arguments, folder)
        read, edited = files_of(name, arguments)
        piped = self._variables.get(PRINTED, []) if command.reads_pipe else [UNNAMED]
        if name:
            listed = piped if name == "xargs" else files_listed(name, arguments, piped)
            self._variables[PRINTED] = listed[:_MAX_VALUES] or [UNNAMED]
        inline = "\n".join(command.documents + arguments)
        if not (read or edited):
            read, edited = files_in_script(name, inline)
            self.use.written += [inline] if edited else []
        edited += (path for word in command.outputs for path in self._expand(word))
        edited = list(_placed(folder, edited))
        self.use.read += _placed(folder, read)
        self.use.edited += edited
        self.use.removed += edited if name in REMOVERS else ()
        if read and (name not in SHOW_ALL or len(read) < len(arguments) or command.is_diverted):
            self.use.shows_all = False
        if edited or command.is_diverted:
            self.use.written += command.documents
            spells_text = name in ("echo", "printf", *POWERSHELL_WRITERS)
            self.use.written += arguments if spells_text or (edited and name in FILTERS) else ()
        if command.words[1:2] == ["="] and command.words[0].startswith("$"):
            self._variables[command.words[0][1:]] = arguments[1:]
        elif name in ("cd", "pushd", "popd", "set-location"):
            self._change_folder(name, arguments)
        elif name == "for" and arguments[1:2] == ["in"]:
            self._variables[arguments[0]] = arguments[2:_MAX_VALUES]
        elif name == "read" and arguments:
            self._variables[arguments[-1]] = piped
        elif name in ("xargs", "find") and depth < 3:
            words = command_for_each(name, arguments, f"${{{PRINTED}}}")
            self._run(replace(command, words=words, outputs=[]), depth + 1)
        elif name in (*SHELLS, "eval") and depth < 3:
            scripts = [word for word in arguments if " " in word]
            given = arguments[arguments.index(scripts[0]) + 1 :] if scripts else []
            variables = self._variables | {str(n): given[n:] for n in (0, 1) if given[n:]}
            for script in command.documents or scripts[:1]:
                _Shell(self.use, folder, variables).run(script, depth + 1)
        elif name in ("apply_patch", "applypatch", "patch", "git apply"):
            patch = read_patch(inline, folder)
            self.use.edited += patch.edited
            self.use.removed += patch.removed
            self.use.written += patch.written

    def _change_folder(self, name: str, arguments: list[str]) -> None:
        back = name == "popd" or arguments == ["-"]
        target = within(self.folders[-1], arguments[-1]) if arguments else "~"
        self.folders.append(self.folders[-2:][0] if back else target[:_MAX_WORD])

    def _expand(self, word: str) -> list[str]:
        """A word with a loop's variable in it gives one for each value."""
        for found in _VARIABLE.finditer(word) if len(word) <= _MAX_WORD else ():
            if values := self._variables.get(found[1] or found[2]):
                before, after = word[: found.start()], word[found.end() :]
                after = _VARIABLE.sub(lambda m: self._variables.get(m[1] or m[2], [m[0]])[0], after)
                return [(before + value + after)[:_MAX_WORD] for value in values]
        return [word]


def _placed(folder: str, paths: list[str]) -> Iterator[str]:
    """Without devices, and without paths that start with a variable whose value is unknown."""
    for path in paths[:_MAX_FILES]:
        if path and not (_NO_FILE.match(path) or path.startswith("$")):
            placed = _from_start(within(folder, path.removeprefix("./")))
            before, *braces = _BRACES.split(placed, maxsplit=1)
            choices, after = braces or ("", "")
            yield from (before + choice + after for choice in choices.split(",")[:_MAX_VALUES])


def _from_start(path: str) -> str:
    return path.removeprefix(_START).removeprefix("/") if path.startswith(_START) else path
