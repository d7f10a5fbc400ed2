"""The commands that a client is told to run."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

from mcp_bridge.clients import Client

# What a server entry pins, since a client may start it with none of the user's environment.
PINNED = ("TEAMLORE_HOME", "TEAMLORE_EMBEDDING_MODEL")
# In a hook's command, so that the next `setup` keeps the choice.
NO_END_OF_TURN = ("--end-of-turn", "off")


@dataclass(frozen=True)
class Launch:
    # By absolute path: a desktop client does not have the shell's PATH.
    program: tuple[str, ...]
    # For the server and the hook alike.
    options: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    # Whether project files are meant to be committed, and so must hold no personal path.
    portable: bool = False
    # The project's repository, for a server that may start anywhere.
    repo: str = ""
    # Whether the checkout itself would not say so, and every command must name it.
    always_names_repo: bool = False
    # Whether to hook the end of a turn. None keeps an earlier choice; the first is yes.
    end_of_turn: bool | None = None

    def server_command(self, client: Client) -> list[str]:
        if not client.servers.place.project:
            return [*self.program, "run_mcp", *self.options]
        return self._command("run_mcp", names_repo=not client.servers.starts_in_project)

    def hook_command(self, name: str, *, end_of_turn: bool) -> str:
        words = self._command("hook", name)
        if home := self.variables.get("TEAMLORE_HOME"):
            words += ["--home", home]
        words += () if end_of_turn else NO_END_OF_TURN
        return windows_command(words) if os.name == "nt" else shlex.join(words)

    def _command(self, *arguments: str, names_repo: bool = False) -> list[str]:
        program = ("teamlore",) if self.portable else self.program
        repo = ["--repo", self.repo] if self.repo and (names_repo or self.always_names_repo) else []
        return [*program, *arguments, *self.options, *repo]


def windows_command(words: list[str]) -> str:
    """A line that means the same to PowerShell and Git Bash, since a client may use either."""
    program, *arguments = (word.replace("\\", "/") for word in words)
    # To PowerShell, a first word that begins with a quote is a string and not a program.
    drive, slash, rest = program.partition("/")
    return " ".join([drive + slash + _quoted(rest) if slash else program, *map(_quoted, arguments)])


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:=-]+", word):
        return word
    # Both expand `$` and backticks within double quotes. cmd knows no other quotes.
    return f"'{word}'" if re.search(r"[$`]", word) else f'"{word}"'


def own_program() -> tuple[str, ...]:
    """How to start this very installation."""
    started = Path(sys.argv[0]).absolute()
    folders = [str(started.parent)] if started.stem == "teamlore" else []
    scripts = os.pathsep.join([*folders, sysconfig.get_path("scripts")])
    if program := shutil.which("teamlore", path=scripts):
        return (program,)
    return (sys.executable, str(Path(__file__).parents[2] / "manage.py"))
