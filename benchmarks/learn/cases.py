"""One run of `learn` in a folder: its prompts, a model's answers beside them, and the proposals."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import environment
from tests.gitrepo import GitRepo
from tests.installation import Installation
from tests.model_server import completion, model_server

NOTHING = '{"facts": []}'


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checkout, self.home = folder / "run/checkout", folder / "run/home"

    def connect(self, clone: Path | None, commit: str = "HEAD", *, mine: bool = False) -> None:
        """Connect `clone` as it was at `commit`, or a repository that holds only a README.

        Unless it is to be mined, only the README is scanned, which is quicker.
        """
        name = clone.name if clone else "project"
        repo = GitRepo(self.checkout, remote=f"https://git.example.com/measured/{name}")
        repo.commit({"README.md": "A project.\n"})
        if not mine:
            self.installation("keyless").run("connect", self.checkout)
        if clone:
            objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
            (self.checkout / ".git/objects/info/alternates").write_text(f"{objects}\n")
            repo.git("update-ref", "HEAD", git(clone, "rev-parse", commit))
        if mine:
            self.installation("keyless").run("connect", self.checkout)

    def claude_folder(self) -> Path:
        """Where Claude Code would keep its transcripts of the checkout."""
        folder = self.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.checkout))
        folder.mkdir(parents=True)
        return folder

    def plan(self, *arguments: object) -> list[dict]:
        words = [*map(str, arguments), "--with", "endpoint"]
        (self.folder / "run/arguments.json").write_text(json.dumps(words))
        return self.installation("keyless").json("learn", *words, "--dry-run", cwd=self.checkout)

    def save_prompts(self, calls: list[dict], wanted: Callable[[dict], bool] = bool) -> None:
        for number, call in enumerate(calls, 1):
            if wanted(call):
                self._file(number, "prompt").write_text(call["prompt"], "utf-8", newline="")

    def replay(self) -> None:
        """Serve the answers to a real run. A call whose prompt was not saved finds nothing.

        An application's second look depends on the answers, so its prompts are saved only now.
        """
        changed = []

        def recall(instructions: str, material: str) -> object:
            prompt = self._file(number := len(model.requests), "prompt")
            text = f"{instructions}\n\n{material}"
            if not prompt.exists():
                if "<lesson " in material and (self.folder / "cut.txt").exists():
                    prompt.write_text(text, "utf-8", newline="")
                    print(f"Answer {prompt}, and replay again.")
                return completion(NOTHING)
            if prompt.read_bytes().decode() != text:
                changed.append(number)
            return completion(self._file(number, "answer").read_text("utf-8"))

        shutil.rmtree(self.folder / "run/learned", ignore_errors=True)
        shutil.copytree(self.folder / "run/keyless", self.folder / "run/learned")
        installation = self.installation("learned")
        arguments = json.loads((self.folder / "run/arguments.json").read_text())
        with model_server(recall) as model:
            settings = {"TEAMLORE_LLM_BASE_URL": model.url, "TEAMLORE_LLM_MODEL": "saved-answers"}
            done = installation.run(
                "learn", *arguments, "--yes", "--json", cwd=self.checkout, env=settings, check=False
            )
        print(self.folder.name, " ".join(done.stdout.split()) or done.stderr)
        if changed:
            print(f"  The prompts of calls {changed} differ from those that were answered.")
        proposals = installation.json("proposals", "--limit", 10_000, cwd=self.checkout)
        (self.folder / "proposals.json").write_text(json.dumps(proposals, indent=1), "utf-8")

    @property
    def is_answered(self) -> bool:
        prompts, answers = (len([*self.folder.glob(f"*.{k}.txt")]) for k in ("prompt", "answer"))
        return 0 < prompts == answers

    @property
    def proposals(self) -> list[dict]:
        return json.loads((self.folder / "proposals.json").read_text("utf-8"))

    def _file(self, number: int, kind: str) -> Path:
        return self.folder / f"{number:02}.{kind}.txt"

    def installation(self, name: str) -> Installation:
        installation = Installation(self.folder / "run" / name)
        installation.env = isolated(self.home) | {"TEAMLORE_HOME": str(installation.home)}
        return installation


def isolated(home: Path) -> dict[str, str]:
    """No transcript of this machine is read, though its embedding model is used."""
    clients = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME")
    cache = {"HF_HOME": environment().get("HF_HOME", str(Path.home() / ".cache/huggingface"))}
    return environment(HOME=str(home), **dict.fromkeys(clients, ""), **cache)


def git(clone: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments], text=True).strip()
