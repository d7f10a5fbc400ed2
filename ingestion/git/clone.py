"""Our own bare copy of one branch of a remote. Only this module lets git reach the network."""

import base64
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ingestion.git.runner import TIMEOUT_SECONDS, Git, GitError, GitTimeout

FETCH_TIMEOUT_SECONDS = 3600
_OPERATOR_VARIABLES = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT")


@dataclass(frozen=True)
class Access:
    """One remote, and what may be used to reach it."""

    url: str
    # How long the remote may stay silent.
    patience: int
    # `user:token` over HTTP, or a private key over SSH.
    credential: str = field(default="", repr=False)
    # Whether this machine's own keys, agent, credential helpers and git config may be used.
    as_operator: bool = False


class Clone:
    def __init__(self, path: Path, access: Access) -> None:
        self.path, self.access = path, access
        self.git = self._git()

    def remote_tip(self, branch: str = "") -> str:
        """Ask for the tip of `branch`, or of the default branch, without fetching anything."""
        self._prepare()
        ref = _ref(branch)
        listing = self._run_remote("ls-remote", ref=ref, timeout=self.access.patience)
        for line in listing.splitlines():
            commit, _, name = line.partition("\t")
            if name == ref:
                self._use_hash_of(commit)
                return commit
        problem = f"no branch named {branch}" if branch else "no commits on its default branch"
        raise GitError(f"{self.access.url} has {problem}.")

    def update(self, branch: str = "") -> str:
        """Bring the branch up to date and return its tip. One caller at a time."""
        self._prepare()
        for stale in (*self.path.glob("refs/heads/*.lock"), *self.path.glob("objects/pack/tmp_*")):
            with suppress(OSError):
                stale.unlink()  # Left by a fetch that was killed.
        held, tip = self.git.resolve("HEAD"), None
        if held:
            # With nothing new, a fetch asks for one ref, where `ls-remote` is sent them all.
            with suppress(GitTimeout):
                tip = self.fetch(_ref(branch), "scanned", self.access.patience)
        if tip is None:
            # Only a remote that has just answered is given the time for a long fetch.
            self.remote_tip(branch)
            tip = self.fetch(_ref(branch), "scanned", FETCH_TIMEOUT_SECONDS)
        if tip != held:
            with suppress(GitError):  # This only makes reading faster.
                upkeep = self._git({"gc.auto": "2000", "gc.autoDetach": "false"})
                upkeep.run("gc", "--auto", "--quiet", timeout=FETCH_TIMEOUT_SECONDS)
        return tip

    def fetch(self, ref: str, into: str, timeout: int = TIMEOUT_SECONDS) -> str:
        """Bring one of the remote's refs into a branch of ours, and return its commit."""
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--update-shallow")
        self._run_remote(
            "fetch", *options, "--no-write-fetch-head", ref=f"+{ref}:{_ref(into)}", timeout=timeout
        )
        return self.git.text("rev-parse", _ref(into))

    def _prepare(self) -> None:
        if not all((self.path / part).exists() for part in ("HEAD", "config", "objects", "refs")):
            self._create("sha1")

    def _use_hash_of(self, commit: str) -> None:
        """git fetches only between repositories that use one hash function."""
        wanted = "sha256" if len(commit) == 64 else "sha1"
        if self.git.text("rev-parse", "--show-object-format") != wanted:
            self._create(wanted)

    def _create(self, object_format: str) -> None:
        remove_clone(self.path)
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        options = ("--template=", "--initial-branch=scanned", f"--object-format={object_format}")
        self.git.run("init", "--quiet", "--bare", *options)

    def _git(self, config: dict[str, str] | None = None, env: dict[str, str] | None = None) -> Git:
        # Under safe.bareRepository=explicit, git reads a bare repository only when it is named.
        return Git(self.path, config=config, env={"GIT_DIR": ".", **(env or {})})

    def _run_remote(self, *command: str, ref: str, timeout: int) -> str:
        url = self.access.url
        with self._networked() as git:
            try:
                try:
                    return git.text(*command, "--", url, ref, timeout=timeout)
                except GitError as error:
                    # GitLab redirects an address without `.git`, and we may not be following.
                    if "returned error: 30" not in str(error) or url.endswith(".git"):
                        raise
                    return git.text(*command, "--", f"{url}.git", ref, timeout=timeout)
            except GitError as error:
                raise type(error)(f"{url} cannot be read: {_explained(str(error))}") from None

    @contextmanager
    def _networked(self) -> Iterator[Git]:
        access = self.access
        config = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": str(access.patience)}
        env = {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git"}
        over_http = access.url.startswith(("https://", "http://"))
        if access.as_operator:
            env |= {name: os.environ[name] for name in _OPERATOR_VARIABLES if name in os.environ}
        else:
            # Away from the operator's .gitconfig, .netrc and .ssh.
            env |= {"HOME": str(self.path), "GIT_CONFIG_GLOBAL": os.devnull, "SSH_AUTH_SOCK": ""}
        if access.credential or not access.as_operator:
            # A redirect would take the credential, or the request, to a host that nobody allowed.
            config |= {"credential.helper": "", "http.followRedirects": "false"}
        if over_http and access.credential:
            login = base64.b64encode(access.credential.encode()).decode()
            config["http.extraHeader"] = f"Authorization: Basic {login}"
        if over_http or (access.as_operator and not access.credential):
            yield self._git(config, env)
            return
        if not access.credential:
            raise GitError(f"{access.url} needs a deploy key. Enter one in its settings.")
        with tempfile.TemporaryDirectory() as private:
            key = Path(private, "key")
            key.touch(mode=0o600)
            key.write_text(f"{access.credential}\n", newline="\n")
            env |= {"GIT_SSH_COMMAND": self._ssh_command(key), "GIT_SSH_VARIANT": "ssh"}
            yield self._git(config, env)

    def _ssh_command(self, key: Path) -> str:
        options = {
            "BatchMode": "yes",
            "ConnectTimeout": self.access.patience,
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "PreferredAuthentications": "publickey",
            "ServerAliveInterval": self.access.patience,
            "StrictHostKeyChecking": "accept-new",
            "UserKnownHostsFile": f'"{(self.path / "known_hosts").as_posix()}"',
        }
        flags = [f"-o{name}={value}" for name, value in options.items()]
        return shlex.join(["ssh", "-F", "none", "-i", key.as_posix(), *flags])


def remove_clone(path: Path) -> None:
    for file in path.glob("objects/*/*"):
        with suppress(OSError):
            file.chmod(0o600)  # Windows will not delete git's read-only objects.
    shutil.rmtree(path, ignore_errors=True)


def _ref(branch: str) -> str:
    return f"refs/heads/{branch}" if branch else "HEAD"


def _explained(reason: str) -> str:
    if "terminal prompts disabled" in reason:
        return "it does not exist, or needs a token that may read it."
    if "returned error: 30" in reason:
        return "it has moved. Connect its new address."
    return reason
