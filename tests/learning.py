"""Transcripts in each client's format, and stand-ins for their programs."""

import json
import re
import sys
from itertools import count

PROGRAMS = ("claude", "codex", "gemini", "copilot")
CLIENTS = ("claude-code", "codex", "gemini", "copilot", "cursor")
_seconds = count()


def slug(folder):
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def append(file, *records):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as stream:
        stream.writelines(f"{json.dumps(record)}\n" for record in records)
    return file


def converse(home, client, folder, *typed, name="one", reply="All done."):
    """Each message is followed by a tool's output, a hook's text and the agent's reply."""
    file, header, turn = _FORMATS[client](home, str(folder), name)
    records = [] if file.exists() else header
    for text in typed:
        second = next(_seconds)
        at = f"2026-12-30T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}.000Z"
        records += ({**record, "timestamp": at} for record in turn(text, reply))
    return append(file, *records)


def _claude(home, folder, name):
    def line(kind, content, **more):
        return {"type": kind, "cwd": folder, "message": {"role": kind, "content": content}, **more}

    def turn(text, reply):
        reminder = {"type": "text", "text": "<system-reminder>NOT-TYPED</system-reminder>"}
        return [
            {"type": "api-request-blob", "message": {"role": "user", "content": "NOT-TYPED"}},
            line("user", [reminder, {"type": "text", "text": text}]),
            line("user", [{"type": "tool_result", "content": "NOT-TYPED"}]),
            line("user", "Stop hook feedback: NOT-TYPED", isMeta=True),
            line("user", "NOT-TYPED to a subagent", isSidechain=True),
            line("user", "NOT-TYPED summary", isCompactSummary=True),
            line("user", "<local-command-stdout>NOT-TYPED</local-command-stdout>"),
            line("assistant", [{"type": "thinking", "thinking": "NOT-TYPED"}]),
            line("assistant", [{"type": "text", "text": reply}]),
        ]

    return home / f".claude/projects/{slug(folder)}/{name}.jsonl", [], turn


def _codex(home, folder, name):
    def item(kind, text):
        completed = {"type": kind, "content": [{"type": "text", "text": text}]}
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": completed}}

    def turn(text, reply):
        content = [{"type": "input_text", "text": "NOT-TYPED"}]
        return [
            {"type": "response_item", "payload": {"role": "user", "content": content}},
            item("UserMessage", f"# Open tabs: NOT-TYPED\n## My request for Codex:\n{text}"),
            item("CommandExecution", "NOT-TYPED"),
            item("HookPrompt", "NOT-TYPED"),
            item("AgentMessage", reply),
        ]

    header = [{"type": "session_meta", "payload": {"cwd": folder, "source": "cli"}}]
    return home / f".codex/sessions/2026/12/30/rollout-{name}.jsonl", header, turn


def _gemini(home, folder, name):
    def user(*parts):
        return {
            "type": "user",
            "content": [{"text": p} if isinstance(p, str) else p for p in parts],
        }

    def turn(text, reply):
        attached = "\n--- Content from referenced files ---", "NOT-TYPED"
        return [
            user(f"<hook_context>NOT-TYPED</hook_context>\n\n{text}", *attached),
            user({"functionResponse": {"response": {"output": "NOT-TYPED"}}}),
            {"$set": {"lastUpdated": "now"}},
            user("[teamlore] NOT-TYPED"),
            {"type": "gemini", "content": reply},
        ]

    own = home / ".gemini/tmp" / slug(folder)[-40:]
    own.mkdir(parents=True, exist_ok=True)
    (own / ".project_root").write_text(folder)
    header = [
        {"projectHash": "0", "kind": "main"},
        user("<session_context>NOT-TYPED</session_context>"),
    ]
    return own / f"chats/session-{name}.jsonl", header, turn


def _copilot(home, folder, name):
    def turn(text, reply):
        blocked = {"decision": "block", "reason": "NOT-TYPED go on"}
        return [
            {"type": "user.message", "data": {"content": text, "transformedContent": "NOT-TYPED"}},
            {"type": "tool.execution_complete", "data": {"result": {"content": "NOT-TYPED"}}},
            {"type": "hook.end", "data": {"output": blocked}},
            {"type": "user.message", "data": {"content": "NOT-TYPED go on", "delivery": "queued"}},
            {"type": "assistant.message", "data": {"content": reply}},
        ]

    header = [{"type": "session.start", "data": {"context": {"cwd": folder}}}]
    return home / f".copilot/session-state/{name}/events.jsonl", header, turn


def _cursor(home, folder, name):
    def line(role, text):
        return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}

    def turn(text, reply):
        query = f"<attached_files>NOT-TYPED</attached_files>\n<user_query>\n{text}\n</user_query>"
        return [line("user", query), line("assistant", reply), {"type": "turn_ended"}]

    project = home / ".cursor/projects" / slug(folder).lstrip("-")
    return project / f"agent-transcripts/{name}/{name}.jsonl", [], turn


_FORMATS = dict(zip(CLIENTS, (_claude, _codex, _gemini, _copilot, _cursor), strict=True))

# It proposes each line that begins "Rule:", and prints that as the real program would.
_PROGRAM = """\
import json, os, re, sys
name, home = os.path.basename(sys.argv[0]), os.environ["HOME"]
if "list" in sys.argv:
    sys.exit(print("shell_tool stable true" if "features" in sys.argv else "[]"))
prompt = sys.stdin.read()
call = {"program": name, "arguments": sys.argv[1:], "prompt": prompt, "folder": os.getcwd()}
with open(f"{home}/calls.jsonl", "a") as log:
    log.write(json.dumps(call | {"files": os.listdir(), "variables": dict(os.environ)}) + "\\n")
rules = re.findall(r"^Rule: (.*)", prompt, re.M)
facts = [{"from": [{"quote": rule}], "summary": rule, "value": 5} for rule in rules]
answer = json.dumps({"facts": facts, "verdicts": []})
FIRST
print(json.dumps({
    "claude": {"type": "result", "is_error": False, "result": answer},
    "codex": {"type": "item.completed", "item": {"type": "agent_message", "text": answer}},
    "gemini": {"response": answer},
    "copilot": {"type": "assistant.message", "data": {"content": answer}},
}[name]))
"""


def install(home, *programs, first=""):
    """`first` is Python that runs before the answer is printed."""
    for program in programs:
        file = home / "bin" / program
        file.write_text(f"#!{sys.executable} -S\n{_PROGRAM.replace('FIRST', first)}")
        file.chmod(0o755)


def calls_made(home):
    log = home / "calls.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
