"""One client's program as a model."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from contexts.content import clean_text, one_line
from ingestion.git.runner import kill
from ingestion.learning.model import ModelError, Unavailable
from mcp_bridge.clients import CLIENTS
from mcp_bridge.headless.recipes import RECIPES, Failed, Recipe, Unconfined

TIMEOUT_SECONDS = 600
_FOLDER = "empty"
_UNKNOWN_OPTION = re.compile(
    r"(?:unknown|unexpected|unrecognized) (?:option|argument|feature|(?:sub)?command|config)",
    re.IGNORECASE,
)


def find_program(client: str) -> str | None:
    """None also for a client that has no headless mode that we can confine."""
    found = map(shutil.which, CLIENTS[client].programs if client in RECIPES else ())
    return next((str(Path(program).absolute()) for program in found if program), None)


class HeadlessAgent:
    at_once = 3

    def __init__(self, client: str) -> None:
        self.client, self.name = client, CLIENTS[client].title
        self._lock = threading.RLock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._scratch: Path | None = None
        self._recipe: Recipe | None = None
        self._is_stopped = False

    def ask(self, instructions: str, material: str) -> str:
        try:
            recipe = self._prepared()
            done = self._run(recipe.arguments(), recipe.prompt(f"{instructions}\n\n{material}"))
            answer = ""
            # Gemini reports its errors on the other stream.
            with suppress(LookupError, TypeError):
                answer = recipe.answer(done.stdout) or recipe.answer(done.stderr)
            if done.returncode:
                raise _failure(done)
        except Unconfined as reason:
            raise Unavailable(
                f"it was not run, since it cannot be kept from using tools: {reason}. "
                "Update it, or name another with --with."
            ) from None
        except Failed as reason:
            program = CLIENTS[self.client].programs[0]
            advice = f"Run `{program}` to see that it is signed in and has quota left."
            raise Unavailable(f"{_line(reason).rstrip('.!')}. {advice}") from None
        if not isinstance(answer, str) or not answer.strip():
            raise ModelError(f"it gave no answer ({_line(done.stdout) or 'no output'}).")
        # What `Recipe.prompt` changed is changed back, also where JSON has escaped it.
        return re.sub(r"\u200b|\\u200[bB]", "", re.sub(r"＠|\\u[fF]{2}20", "@", answer))

    def close(self) -> None:
        self._is_stopped = True
        for process in list(self._running):
            kill(process)
            process.wait()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _prepared(self) -> Recipe:
        with self._lock:
            if self._recipe is None:
                self._scratch = Path(mkdtemp(prefix="teamlore-")).resolve()
                (self._scratch / _FOLDER).mkdir()
                self._recipe = RECIPES[self.client](self._query, self._scratch)
            return self._recipe

    def _query(self, *arguments: str) -> str:
        if (done := self._run(list(arguments), "")).returncode:
            raise _failure(done)
        return done.stdout

    def _run(self, arguments: list[str], prompt: str) -> subprocess.CompletedProcess[str]:
        assert self._scratch
        if self._is_stopped or not (program := find_program(self.client)):
            raise Unavailable(f"`{CLIENTS[self.client].programs[0]}` is not on the PATH.")
        folder = self._scratch / _FOLDER
        try:
            process = subprocess.Popen(
                [program, *arguments],
                cwd=folder,
                env=self._environment(folder),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # Its helpers can then be ended with it, and it has no terminal to ask at.
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(f"{program} cannot be started ({error.strerror}).") from None
        with process:
            self._running.add(process)
            try:
                streams = process.communicate(prompt.encode(errors="replace"), TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                raise Unavailable(f"it did not answer in {TIMEOUT_SECONDS} seconds.") from None
            finally:
                kill(process)
                self._running.discard(process)
        output, errors = (stream.decode(errors="replace") for stream in streams)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def _environment(self, folder: Path) -> dict[str, str]:
        """The user's own, for their sign-in, without our secrets or a way back to the project."""
        dropped = ("TEAMLORE_", "GIT_DIR", "GIT_WORK_TREE", "CLAUDE_PROJECT_DIR", "OLDPWD")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
        ours = {"PWD": str(folder), "TEAMLORE_HEADLESS": "1"}
        merged = inherited | ours | (self._recipe.variables if self._recipe else {})
        return {name: value for name, value in merged.items() if value is not None}


def _failure(done: subprocess.CompletedProcess[str]) -> Exception:
    lines = [line for line in (done.stderr or done.stdout).splitlines() if line.strip()]
    if unknown := next(filter(_UNKNOWN_OPTION.search, lines), None):
        return Unconfined(f"this version says {_line(unknown)!r}")
    errors = [line for line in lines if "error" in line.lower() and line[0] != " "]
    return Failed((errors or lines or [f"it ended with status {done.returncode}."])[-1])


def _line(text: object) -> str:
    return one_line(clean_text(str(text)[:5_000]), 300)
