"""A scratch home with a small project, approved facts about it, and the clients attached."""

import json
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from benchmarks.real_clients.drivers import DRIVERS, Driver, scratch_environment
from benchmarks.real_clients.model import Call
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks.missed import timeouts_since
from mcp_bridge.setup.snippets import snippets
from tests.gitrepo import GitRepo
from tests.installation import Installation

# `teamlore setup` plain, with --global and with --url; and the Settings page's config, pasted.
MODES = ("project", "global", "team", "pasted")
FACTS = {
    "briefing": "Money is always a whole number of cents",
    "read": "A charge is never retried without its idempotency key",
    "edit": "Orders are appended and never updated",
    "asked": "Mail leaves through the outbox table",
    "prompt": "The webhook signature secret rotates with a day of overlap",
}
CHECKED = {
    "kind": "convention",
    "summary": "Jobs never use the word new",
    "scope_paths": ["jobs/"],
    "checks": [{"type": "forbid", "pattern": r"\bnew\b"}],
}
_SCOPES = {"read": "pay/client.py", "edit": "orders/", "asked": "mail/", "prompt": "hooks/"}
_FILES = (
    "README.md",
    "pay/client.py",
    "orders/models.py",
    "mail/send.py",
    "hooks/verify.py",
    "jobs/hourly.py",
)


class Stage:
    def __init__(self, scratch: Path, programs: Path, mode: str) -> None:
        self.mode = mode
        # Closing it stops the team server.
        self.running = ExitStack()
        # Written commands must survive a home folder like this one.
        self.home = scratch / "my home (é)"
        self.project = scratch / "shop"
        scripts = Path(sysconfig.get_path("scripts"))
        self.environment = scratch_environment(self.home, programs, scripts)
        self.laptop = Installation(self.home / "data", [str(scripts / "teamlore")])
        self.laptop.env = self.environment | {"HF_HUB_OFFLINE": "1"}
        self.server = Installation(scratch / "server", self.laptop.command)
        self.server.env = self.laptop.env | {"TEAMLORE_HOME": str(self.server.home)}

    @contextmanager
    def attached(self) -> Iterator[Self]:
        self.home.mkdir()
        repo = GitRepo(self.project, remote="https://git.example.com/acme/shop.git")
        repo.commit(dict.fromkeys(_FILES, "value = 1\n"))
        for driver in DRIVERS:
            driver.prepare(self.home, self.project)
        if self.mode in ("project", "global"):
            self._load(self.laptop)
            self.laptop.run("setup", *["--global"] * (self.mode == "global"), cwd=self.project)
            yield self
            return
        self._load(self.server)
        token = self.server.run("token", "create", "laptop").stdout.strip()
        with self.running:
            url = self.running.enter_context(self.server.serve())
            if self.mode == "team":
                self.laptop.run("setup", "--url", url, "--token", token, cwd=self.project)
            else:
                self._paste(url, token)
            yield self

    def has_hooks(self, driver: Driver) -> bool:
        hooks = CLIENTS[driver.name].hooks
        return bool(hooks and (hooks.http or self.mode != "pasted"))

    def timeouts(self) -> int:
        return sum(len(timeouts_since(state, 0)) for state in self.home.rglob("hooks"))

    def converse(
        self, driver: Driver, prompt: str, script: Iterable[Call], extra: Iterable[str] = ()
    ) -> list[str]:
        return driver.converse(self.environment, self.project, prompt, script, extra)

    def _load(self, installation: Installation) -> None:
        rows = (
            {"kind": "constraint", "summary": fact, "scope_paths": _SCOPES.get(name, "").split()}
            for name, fact in FACTS.items()
        )
        file = self.home / "facts.jsonl"
        file.write_text("\n".join(map(json.dumps, [*rows, CHECKED])), encoding="utf-8")
        installation.run("connect", self.project)
        installation.run("import_contexts", file, "--approve", cwd=self.project)

    def _paste(self, url: str, token: str) -> None:
        # The second is Copilot's switch for local development: otherwise it wants public HTTPS.
        self.environment |= {"TEAMLORE_TOKEN": token, "COPILOT_HOOK_ALLOW_LOCALHOST": "1"}
        for driver in DRIVERS:
            for snippet in snippets(CLIENTS[driver.name], url, "acme/shop"):
                (self.project / snippet.file).parent.mkdir(parents=True, exist_ok=True)
                (self.project / snippet.file).write_text(snippet.text, encoding="utf-8")
