"""Which of its arguments each well-known program reads, and which it writes."""

import posixpath
import re
from itertools import pairwise, takewhile

# Stands for the root of the checkout, which only the agent's machine knows.
ROOT = "/:root"
# Files that a command does not name, as those that `grep -l` finds.
UNNAMED = f"{ROOT}/**/**"

SHOW_ALL = {"cat", "nl", "less", "more", "bat", "tac", "type", "get-content", "gc"}
_READERS = {*SHOW_ALL, "head", "tail", "diff", "sort", "uniq", "cut", "column", "od", "xxd"}
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "git grep", "findstr", "select-string", "sls"}
# Their first operand is a pattern or a program, unless an option gave it.
FILTERS = {*_SEARCHERS, "sed", "awk", "perl", "jq", "yq"}
_WRITERS = {"tee", "touch", "rm", "truncate", "git rm", "git restore", "remove-item"}
# Only their first operand is a file.
POWERSHELL_WRITERS = {"set-content", "add-content", "out-file"}
_MOVERS = {"mv", "git mv", "move-item"}
# Some of their files are gone afterwards.
REMOVERS = {*_MOVERS, "rm", "git rm", "remove-item"}
_COPIERS = {"cp", "copy-item"}
SHELLS = {"sh", "bash", "zsh", "pwsh", "powershell"}
_GREP_OPTIONS = "-e -f -A -B -C -m --regexp"
# Options whose next word is a value, by program.
_VALUED = {
    "head": "-n -c",
    "tail": "-n -c",
    "nl": "-b -w -s -v -n",
    "bat": "-r -l --line-range",
    "cut": "-d -f -c",
    "truncate": "-s",
    "git restore": "-s --source",
    "sed": "-e -f --expression",
    "awk": "-F -v -f",
    "git blame": "-L",
    **dict.fromkeys(("grep", "egrep", "fgrep", "ag", "git grep"), _GREP_OPTIONS),
    "rg": f"{_GREP_OPTIONS} -g -t -T --glob --type",
    **dict.fromkeys(("get-content", "gc"), "-totalcount -tail -head -encoding"),
    **dict.fromkeys(("select-string", "sls"), "-pattern -context"),
    **dict.fromkeys(POWERSHELL_WRITERS, "-value -encoding"),
}
_GIVE_THE_PATTERN = {"-e", "-f", "--regexp", "--expression", "-pattern"}
_FIND_ACTIONS = {"-exec", "-execdir", "-delete"}
# With any other, `find` passes over some of the files that have those names.
_PLAIN_TESTS = {"-name", "-iname", "-type", "-o", "-print", "-print0"}
_XARGS_VALUED = {"-I", "-n", "-P", "-L", "-d", "-s", "-a", "-E"}
_INTERPRETER = r"python[\d.]*|py|node|ruby|php|uv"
_QUOTED_PATH = r"""['"]([\w./@-]*\w[./]\w+)['"]"""
_SCRIPT_READS = r"open\(|read|file_get"
_SCRIPT_WRITES = r"""(?<!stdout\.)write|file_put|, *['"][wa]b?['"]"""


def within(folder: str, path: str) -> str:
    """Join paths of the agent's machine, which need not be this one."""
    if not folder or re.match(r"[/\\~]|[A-Za-z]:|file:", path):
        return path
    return f"{folder.removesuffix('/')}/{path}"


def git_command(arguments: list[str], folder: str) -> tuple[str, list[str], str]:
    """The subcommand, its arguments, and the folder where it runs."""
    words = iter(arguments)
    for word in words:
        if word in ("-C", "-c"):
            value = next(words, "")
            folder = within(folder, value) if word == "-C" else folder
        elif not word.startswith("-"):
            return f"git {word}", list(words), folder
    return "git", [], folder


def files_of(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """What it reads, and what it writes or deletes."""
    operands = _operands(program, arguments)
    if program in ("git diff", "git show", "git blame", "git grep"):
        return [path for path in _git_files(operands, arguments) if "**" not in path], []
    if program == "git checkout":
        return [], _git_files(operands, arguments)
    if program in ("sed", "perl", "yq") and any(map(_edits_in_place, arguments)):
        return [], operands
    if program in _READERS or program in FILTERS:
        # A search through a folder is not a read.
        unread = "**" if program in _SEARCHERS else UNNAMED
        return [path for path in operands if program != "perl" and unread not in path], []
    if program in _MOVERS | _COPIERS and operands[1:]:
        *sources, target = operands
        into_folder = sources[1:] or not posixpath.splitext(target.rstrip("."))[1]
        moved = [within(target, posixpath.basename(s)) for s in sources if into_folder]
        return [], [*(sources if program in _MOVERS else ()), target, *moved]
    if program in POWERSHELL_WRITERS:
        return [], operands[:1]
    return [], operands if program in _WRITERS else []


def files_listed(program: str, arguments: list[str], piped: list[str]) -> list[str]:
    """The files whose names it prints, as paths or patterns. `piped` are those that it is given."""
    operands = _operands(program, arguments)
    if program == "find":
        return _found(arguments)
    if program in ("echo", "printf", "realpath"):
        return [path for word in operands[program == "printf" :] for path in word.split()]
    if program == "ls":
        return [word if "." in word[1:] else UNNAMED for word in operands or [UNNAMED]]
    if program == "git ls-files" and not set(arguments) - {*operands, "-z", "--"}:
        # Its `*` also matches a slash.
        return [
            re.sub(r"(^|/)\*", r"\1**/*", w) if "." in w[1:] else within(w, "**")
            for w in operands or ["."]
        ]
    return piped if program == "tr" or (program in ("sort", "uniq") and not operands) else [UNNAMED]


def _found(arguments: list[str]) -> list[str]:
    words = list(takewhile(lambda word: word not in _FIND_ACTIONS, arguments))
    folders = list(takewhile(lambda word: word[:1] not in "-(!", words)) or ["."]
    if any(word[:1] in "-!" and word not in _PLAIN_TESTS for word in words):
        return [UNNAMED]
    names = [name for test, name in pairwise(words) if test in ("-name", "-iname")] or ["*"]
    return [within(folder, f"**/{name}") for folder in folders for name in names]


def command_for_each(program: str, arguments: list[str], each: str) -> list[str]:
    """What `xargs` or `find` runs on its files, with `each` in their place."""
    placeholder, words = "{}", iter(arguments)
    if program == "find":
        if next((word for word in words if word in _FIND_ACTIONS), "") == "-delete":
            return ["rm", each]
        command = list(takewhile(lambda word: word not in ("\\;", ";", "+"), words))
    else:
        command = []
        for word in words:
            value = next(words, "") if word in _XARGS_VALUED else word[2:]
            if word.startswith("-I"):
                placeholder = value or placeholder
            elif not word.startswith("-"):
                command = [word, *words]
    if command and not any(placeholder in word for word in command):
        return [*command, each]
    return [word.replace(placeholder, each) for word in command]


def files_in_script(program: str, script: str) -> tuple[list[str], list[str]]:
    """As `files_of`, for a script that is given inline: the paths that it spells out."""
    paths = re.findall(_QUOTED_PATH, script) if re.fullmatch(_INTERPRETER, program) else []
    if re.search(_SCRIPT_WRITES, script):
        return [], paths
    return paths if re.search(_SCRIPT_READS, script) else [], []


def _edits_in_place(argument: str) -> bool:
    return re.match(r"-[nprE0-9]*i|--in-place", argument) is not None


def _git_files(operands: list[str], arguments: list[str]) -> list[str]:
    """Its other operands are revisions."""
    if "--" in arguments:
        return arguments[arguments.index("--") + 1 :]
    files = (re.sub(r"^[^:/]{2,}(?:/[^:]*)?:", f"{ROOT}/", operand) for operand in operands)
    return [file for file in files if re.search(rf"^{ROOT}|(?<!\.)\.[A-Za-z]\w*$", file)]


def _operands(program: str, arguments: list[str]) -> list[str]:
    valued = _VALUED.get(program, "").split()
    operands: list[str] = []
    pattern_is_operand = program in FILTERS
    # The empty word of `sed -i ''` is no operand, but that of `grep ''` is.
    words = (word for word in arguments if word or program != "sed")
    for word in words:
        # PowerShell's options are whole words, in any case.
        option, has_value, _ = (word.lower() if word[2:] else word).partition("=")
        if word == "--":
            operands += words
        elif option in valued:
            pattern_is_operand &= option not in _GIVE_THE_PATTERN
            if not has_value:
                next(words, None)
        elif not word.startswith("-"):
            operands.append(word)
    return operands[pattern_is_operand:]
