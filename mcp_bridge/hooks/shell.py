"""The files that a plain shell command reads or writes. It is parsed, and never run."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mcp_bridge.hooks.shell_syntax import Command, simple_commands

# Stands for the root of the checkout, which only the agent's machine knows.
ROOT = "/:root"

_MAX_COMMAND = 500_000
_MAX_WORD = 4_096
_MAX_VALUES = 50
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.MULTILINE)
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_KNOWN_SUBSTITUTIONS = {
    "$(pwd)": "${PWD}",
    "`pwd`": "${PWD}",
    "$(git rev-parse --show-toplevel)": ROOT,
}
_NO_FILE = re.compile(r"/dev/|nul$", re.IGNORECASE)

_SHOW_ALL = {"cat", "nl", "less", "more", "bat", "tac", "type", "get-content", "gc"}
_READERS = {*_SHOW_ALL, "head", "tail", "diff", "git diff", "git show", "git blame"}
# Their first operand is a pattern or a program, unless an option gave it.
_FILTERS = {"sed", "awk", "perl", "jq", "yq", "grep", "egrep", "fgrep", "rg", "ag", "git grep"}
_FILTERS |= {"findstr", "select-string", "sls"}
_WRITERS = {"tee", "touch", "rm", "git rm", "remove-item"}
# Only their first operand is a file.
_POWERSHELL_WRITERS = {"set-content", "add-content", "out-file"}
_MOVERS = {"mv", "git mv", "move-item"}
_COPIERS = {"cp", "copy-item"}
_SHELLS = {"sh", "bash", "zsh", "pwsh", "powershell"}
_GREP_OPTIONS = "-e -f -A -B -C -m"
# Options whose next word is a value, by program.
_VALUED = {
    "head": "-n -c",
    "tail": "-n -c",
    "nl": "-b -w -s -v -n",
    "bat": "-r -l --line-range",
    "sed": "-e -f",
    "awk": "-F -v -f",
    "git blame": "-L",
    **dict.fromkeys(("grep", "egrep", "fgrep", "ag", "git grep"), _GREP_OPTIONS),
    "rg": f"{_GREP_OPTIONS} -g -t -T --glob --type",
    **dict.fromkeys(("get-content", "gc"), "-TotalCount -Tail -Head -Encoding"),
    **dict.fromkeys(("select-string", "sls"), "-Pattern -Context"),
    **dict.fromkeys(_POWERSHELL_WRITERS, "-Value -Encoding"),
}
_GIVE_THE_PATTERN = {"-e", "-f", "-Pattern"}


@dataclass
class ShellUse:
    """Paths are as written: absolute, or from the folder where the command starts."""

    read: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    # The text that it writes, as far as the command spells it out.
    written: list[str] = field(default_factory=list)
    # Whether each file that it reads is printed from start to end.
    shows_all: bool = True
    # Where the shell is afterwards.
    folder: str = ""


def read_patch(patch: str, folder: str = "") -> ShellUse:
    """What a patch in the format of Codex's `apply_patch` does."""
    paths = _PATCHED.findall(patch) if "*** Begin Patch" in patch else []
    added = [line[1:] for line in patch.splitlines() if line.startswith("+")] if paths else []
    return ShellUse(edited=[within(folder, path) for path in paths], written=added)


def read_command(command: str) -> ShellUse:
    if command.lstrip().startswith("*** Begin Patch"):
        return read_patch(command)
    shell = _Shell(ShellUse())
    shell.run(command[:_MAX_COMMAND], depth=0)
    shell.use.folder = shell.folders[-1]
    return shell.use


def within(folder: str, path: str) -> str:
    """Join paths of the agent's machine, which need not be this one."""
    if not folder or re.match(r"[/\\~]|[A-Za-z]:|file:", path):
        return path
    return f"{folder.removesuffix('/')}/{path}"


class _Shell:
    """Follows the working folder and plain variables from one command to the next."""

    def __init__(self, use: ShellUse, folder: str = "") -> None:
        self.use = use
        # The last is the current one. `cd -` and `popd` go back one.
        self.folders = [folder]
        self._variables = {"PWD": ["."], "pwd": ["."], "HOME": ["~"], "CLAUDE_PROJECT_DIR": [ROOT]}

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
                self._run(command, depth)

    def _run(self, command: Command, depth: int) -> None:
        words = [value for word in command.words for value in self._expand(word)]
        for name, value in command.assignments:
            self._variables[name] = self._expand(value)
        program, *arguments = words or [""]
        name = re.split(r"[/\\]", program)[-1].lower().removesuffix(".exe")
        folder = self.folders[-1]
        if name == "git":
            name, arguments, folder = _git_command(arguments, folder)
        read, edited = _files_of(name, arguments)
        edited += (path for word in command.outputs for path in self._expand(word))
        edited = list(_placed(folder, edited))
        self.use.read += _placed(folder, read)
        self.use.edited += edited
        if read and (name not in _SHOW_ALL or len(read) < len(arguments) or command.is_diverted):
            self.use.shows_all = False
        if edited or command.is_diverted:
            self.use.written += command.documents
            spells_text = name in ("echo", "printf", *_POWERSHELL_WRITERS)
            self.use.written += arguments if spells_text or (edited and name in _FILTERS) else ()
        if name in ("cd", "pushd", "popd", "set-location"):
            self._change_folder(name, arguments)
        elif name == "for" and arguments[1:2] == ["in"]:
            self._variables[arguments[0]] = arguments[2:_MAX_VALUES]
        elif name in _SHELLS and depth < 3:
            for script in command.documents or arguments[1:][-1:]:
                _Shell(self.use, folder).run(script, depth + 1)
        elif name in ("apply_patch", "applypatch"):
            patch = read_patch("\n".join(command.documents + arguments), folder)
            self.use.edited += patch.edited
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


def _git_command(arguments: list[str], folder: str) -> tuple[str, list[str], str]:
    """The subcommand, its arguments, and the folder where it runs."""
    words = iter(arguments)
    for word in words:
        if word in ("-C", "-c"):
            value = next(words, "")
            folder = within(folder, value) if word == "-C" else folder
        elif not word.startswith("-"):
            return f"git {word}", list(words), folder
    return "git", [], folder


def _files_of(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """What it reads, and what it writes or deletes."""
    operands = _operands(program, arguments)
    if program in ("git diff", "git show", "git blame", "git grep"):
        return _git_files(operands, arguments), []
    if program in ("sed", "perl", "yq") and any(map(_edits_in_place, arguments)):
        return [], operands
    if program in _READERS or program in _FILTERS:
        return ([] if program == "perl" else operands), []
    if program in _MOVERS | _COPIERS and operands[1:]:
        *sources, target = operands
        into_folder = sources[1:] or not posixpath.splitext(target.rstrip("."))[1]
        moved = [within(target, posixpath.basename(s)) for s in sources if into_folder]
        return [], [*(sources if program in _MOVERS else ()), target, *moved]
    if program in _POWERSHELL_WRITERS:
        return [], operands[:1]
    return [], operands if program in _WRITERS else []


def _edits_in_place(argument: str) -> bool:
    return re.match(r"-[nprE0-9]*i|--in-place", argument) is not None


def _git_files(operands: list[str], arguments: list[str]) -> list[str]:
    """Its other operands are revisions."""
    if "--" in arguments:
        return arguments[arguments.index("--") + 1 :]
    files = (re.sub(r"^[^:/]{2,}(?:/[^:]*)?:", f"{ROOT}/", operand) for operand in operands)
    return [file for file in files if re.search(r"(?<!\.)\.[A-Za-z]\w*$", file)]


def _operands(program: str, arguments: list[str]) -> list[str]:
    valued = _VALUED.get(program, "").split()
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word in valued:
            next(words, None)
        elif word and not word.startswith("-"):
            operands.append(word)
    pattern_is_operand = program in _FILTERS and not _GIVE_THE_PATTERN & {*valued} & {*arguments}
    return operands[pattern_is_operand:]


def _placed(folder: str, paths: list[str]) -> Iterator[str]:
    """Without devices, and without paths that start with a variable whose value is unknown."""
    placed = (within(folder, path.removeprefix("./")) for path in paths if not _NO_FILE.match(path))
    return (path for path in placed if path and not path.startswith("$"))
