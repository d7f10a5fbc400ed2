"""Starts git so that neither the caller's shell nor a repository's config changes the result."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Collection, Generator, Iterator, Mapping
from pathlib import Path
from typing import IO

from contexts.errors import UserError

TIMEOUT_SECONDS = 120
# A stream's clock also runs while its reader works.
STREAM_TIMEOUT_SECONDS = 3600

# These say where git and its trust settings are. Every other GIT_* variable is dropped.
_INHERITED = {
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_EXEC_PATH",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
}
_ENVIRONMENT = {
    "GCM_INTERACTIVE": "never",
    # No transport at all, so that reading a partial clone never reaches the network.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_ASKPASS": "",
    "GIT_FLUSH": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}
# Settings that would run a program, write to the repository or reshape the output.
_CONFIG = {
    "color.diff": "never",
    "color.ui": "never",
    "core.abbrev": "12",
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "diff.algorithm": "myers",
    "diff.mnemonicPrefix": "false",
    "diff.noprefix": "false",
    "diff.orderFile": os.devnull,
    "diff.relative": "false",
    "gc.auto": "0",
    "i18n.logOutputEncoding": "UTF-8",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
    "maintenance.auto": "false",
}


class GitError(UserError):
    """git failed; the message is its own reason, on one line."""


class GitTimeout(GitError):
    """git was stopped for taking too long."""


def decode_text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def decode_file(data: bytes) -> str | None:
    """A file's text with LF line ends; None if it is binary."""
    from charset_normalizer import from_bytes

    likely = ["ascii", "utf_8", "utf_16", "cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]
    matches = from_bytes(data, threshold=1, cp_isolation=likely, preemptive_behaviour=False)
    text = str(min(matches, key=lambda match: match.encoding not in likely[:2], default="\0"))
    # Beside LF, a lone CR ends no line: git would count lines differently.
    return None if "\0" in text else text.replace("\r\n" if "\n" in text else "\r", "\n")


def decode_path(name: bytes) -> str:
    """Invalid bytes become `\\xe9`, so that two such names stay distinct."""
    return name.decode(errors="backslashreplace")


class Git:
    """Runs git in one repository.

    `config` travels in the environment, never in arguments, so it may hold a credential.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        config: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.path = Path(path)
        self.config = dict(config or {})
        self.env = dict(env or {})

    def run(
        self,
        *args: str,
        stdin: bytes | None = None,
        timeout: float = TIMEOUT_SECONDS,
        ok: Collection[int] = (0,),
    ) -> bytes:
        """Return git's output. An exit status outside `ok` raises GitError."""
        source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        with self.start(*args, stdin=source, stderr=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                raise GitTimeout(f"git {args[0]} did not finish in {timeout:g} seconds.") from None
            finally:
                kill(process)
        if process.returncode not in ok:
            raise _failed(args, errors)
        return output

    def text(self, *args: str, timeout: float = TIMEOUT_SECONDS, ok: Collection[int] = (0,)) -> str:
        return decode_text(self.run(*args, timeout=timeout, ok=ok)).rstrip("\n")

    def records(
        self, *args: str, separator: bytes = b"\0", timeout: float = STREAM_TIMEOUT_SECONDS
    ) -> Generator[bytes]:
        """Yield git's output piece by piece. Closing the generator ends git."""
        import tempfile

        with (
            tempfile.TemporaryFile() as errors,
            self.start(*args, stdin=subprocess.DEVNULL, stderr=errors) as process,
        ):
            assert process.stdout
            watchdog = threading.Timer(timeout, kill, [process])
            watchdog.daemon = True
            watchdog.start()
            try:
                yield from _split(process.stdout, separator)
                process.wait()
            finally:
                watchdog.cancel()
                kill(process)
            if process.returncode:
                errors.seek(0)
                raise _failed(args, errors.read())

    def start(self, *args: str, stdin: int, stderr: int | IO[bytes]) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", "--no-pager", "-C", str(self.path), *args],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self._environment(),
                # With no terminal, ssh cannot ask for a passphrase.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or not on the PATH.") from None

    def resolve(self, revision: str) -> str | None:
        """The full hash of the commit that `revision` names, if there is one."""
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self.text("rev-parse", *arguments, ok=(0, 1)) or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        """False also when `older` is not in the repository, as after a force-push."""
        commit = self.resolve(older)
        return commit is not None and self.merge_base(commit, newer) == commit

    def merge_base(self, one: str, other: str) -> str | None:
        return self.text("merge-base", "--end-of-options", one, other, ok=(0, 1)) or None

    def _environment(self) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if name in _INHERITED or not name.startswith(("GIT_", "TEAMLORE_"))
        }
        config = _CONFIG | self.config
        environment["GIT_CONFIG_COUNT"] = str(len(config))
        for index, (key, value) in enumerate(config.items()):
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
        return environment | _ENVIRONMENT | self.env


def require_supported_git() -> None:
    """An older git would silently ignore the settings that we pass in its environment."""
    version = Git(".").text("version")
    if [int(number) for number in re.findall(r"\d+", version)[:2]] < [2, 31]:
        raise GitError(f"teamlore needs git 2.31 or later, and this is {version}.")


def kill(process: subprocess.Popen[bytes]) -> None:
    """End git and the helpers that it started, if it still runs."""
    if process.poll() is not None:
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _split(stream: IO[bytes], separator: bytes) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    while chunk := stream.read(1 << 16):
        *records, rest = chunk.split(separator)
        if records:
            records[0] = b"".join([*unfinished, records[0]])
            unfinished.clear()
            yield from records
        unfinished.append(rest)
    if last := b"".join(unfinished):
        yield last


def _failed(args: tuple[str, ...], errors: bytes) -> GitError:
    lines = [line.strip() for line in decode_text(errors).splitlines() if line.strip()]
    # ssh and the remote give their reason before git's own `fatal:` line; advice follows it.
    last = next((i for i, line in enumerate(lines) if line.startswith("fatal:")), len(lines))
    reasons = [
        line.removeprefix("fatal: ").removeprefix("error: ")
        for line in lines[: last + 1]
        if not line.startswith(("hint:", "warning:"))
    ]
    reasons += [f"- to trust it, run: {line}" for line in lines if "--add safe.directory" in line]
    return GitError(f"git {args[0]} failed: {' '.join(reasons[-3:])[:500] or 'it was stopped'}")
