"""The only tool that an agent in the trial is given. It runs the hooks that `setup` installed.

start N                  begin ticket N on a clean checkout
ls [PATTERN]             list files
search REGEX [PATH...]   search the files
read PATH [FROM TO]      show a file, or some of its lines
write PATH               replace or create a file with standard input
edit PATH                standard input is: the old text, a line of ====, the new text
finish                   end the ticket; standard input is your reply to its author
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.harness import environment

TASKS = Path(__file__).with_name("tasks.jsonl")
HOOK_SETTINGS = ".claude/settings.json"


def tasks() -> dict[int, dict[str, Any]]:
    return {task["id"]: task for task in map(json.loads, TASKS.read_text().splitlines())}


class Workbench:
    """`folder` holds `checkout/`, the results, and for one arm `AGENTS.md`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, folder / "checkout"
        self.current = folder / "current.json"
        self.state = json.loads(self.current.read_text()) if self.current.exists() else {}

    def start(self, number: str) -> None:
        self._git("reset", "--hard", "--quiet")
        self._git("clean", "-d", "--force", "--quiet")
        self.state = {"id": int(number), "told": "", "stopped": False}
        if (rules := self.folder / "AGENTS.md").exists():
            self.state["told"] = rules.read_text()
            print(f"The project's instructions for agents, which apply to this ticket: {rules}")
        self._hook("SessionStart", source="startup")
        print(f"Ticket {number}: {(prompt := tasks()[int(number)]['task'])}")
        self._hook("UserPromptSubmit", prompt=prompt)

    def ls(self, pattern: str = "*") -> None:
        print(self._git("ls-files", "--cached", "--others", "--exclude-standard", "--", pattern))

    def search(self, pattern: str, *paths: str) -> None:
        print(self._git("grep", "--untracked", "-nIP", "-e", pattern, "--", *paths)[:8_000])

    def read(self, path: str, first: str = "1", last: str = "2000") -> None:
        tool = {"file_path": str(self.root / path), "offset": int(first)}
        tool["limit"] = int(last) - int(first) + 1
        self._hook("PreToolUse", tool_name="Read", tool_input=tool)
        print("\n".join((self.root / path).read_text().split("\n")[int(first) - 1 : int(last)]))
        self._hook("PostToolUse", tool_name="Read", tool_input=tool)

    def write(self, path: str) -> None:
        text = sys.stdin.read()
        self._change("Write", path, text, content=text)

    def edit(self, path: str) -> None:
        old, _, new = sys.stdin.read().removesuffix("\n").partition("\n====\n")
        if (count := (text := (self.root / path).read_text()).count(old)) != 1:
            raise SystemExit(f"The old text occurs {count} times.")
        self._change("Edit", path, text.replace(old, new), old_string=old, new_string=new)

    def finish(self) -> None:
        if self._hook("Stop", stop_hook_active=self.state["stopped"]):
            self.state["stopped"] = True
            print("The ticket is still open. Call finish again when you are done.")
            return
        self._git("add", "--all")
        result = self.state | {
            "reply": sys.stdin.read(),
            "diff": self._git("diff", "--cached", "--ignore-cr-at-eol"),
        }
        (self.folder / f"result-{self.state['id']}.json").write_text(json.dumps(result))
        print("Finished.")

    def _change(self, tool_name: str, path: str, text: str, **arguments: str) -> None:
        tool = {"file_path": str(file := self.root / path)} | arguments
        self._hook("PreToolUse", tool_name=tool_name, tool_input=tool)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        print(f"Saved {path}.")
        self._hook("PostToolUse", tool_name=tool_name, tool_input=tool)

    def _hook(self, event: str, **payload: Any) -> bool:
        """Run the event's hooks as Claude Code would. Returns whether they said anything."""
        file = self.root / HOOK_SETTINGS
        groups = json.loads(file.read_text())["hooks"].get(event, []) if file.exists() else []
        session = f"{self.folder.name}-{self.state['id']}"
        payload |= {"hook_event_name": event, "session_id": session, "cwd": str(self.root)}
        said = ""
        for group in groups:
            if "tool_name" not in payload or re.fullmatch(group["matcher"], payload["tool_name"]):
                said += "".join(self._output(hook, payload) for hook in group["hooks"])
        if said:
            print(f"<system-reminder>\n{said}\n</system-reminder>")
        self.state["told"] += said
        self.current.write_text(json.dumps(self.state))
        return bool(said)

    def _output(self, hook: dict[str, Any], payload: dict[str, Any]) -> str:
        done = subprocess.run(
            [hook["command"], *hook["args"]] if "args" in hook else ["sh", "-c", hook["command"]],
            cwd=self.root,
            env=environment(CLAUDE_PROJECT_DIR=str(self.root)),
            input=json.dumps(payload),
            capture_output=True,
            text=True,
        )
        reply = json.loads(done.stdout or "{}")
        return reply.get("reason") or reply.get("hookSpecificOutput", {}).get(
            "additionalContext", ""
        )

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        return done.stdout + done.stderr


if __name__ == "__main__":
    folder, command, *arguments = [*sys.argv[1:], "help"][: max(2, len(sys.argv) - 1)]
    if command not in ("start", "ls", "search", "read", "write", "edit", "finish"):
        raise SystemExit(__doc__)
    getattr(Workbench(Path(folder)), command)(*arguments)
