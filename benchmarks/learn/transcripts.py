"""Time and memory over large transcripts, with a model that answers at once."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.learn.cases import NOTHING, Case
from tests.model_server import completion, model_server

_OUTPUT = 'def total(order):\n    return sum(line["price"] for line in order.lines)\n' * 55
_CALLS_A_TURN = 25
_FILE_BYTES = 20_000_000


def _turn(folder: Path, number: int) -> str:
    """About 220 KB: one typed message, and tool output recorded twice, as Claude Code does."""

    def line(kind: str, content: object, **more: object) -> str:
        message = {"role": kind, "content": content}
        return json.dumps({"type": kind, "cwd": str(folder), "message": message, **more}) + "\n"

    call = line("assistant", [{"type": "tool_use", "name": "Read", "input": {"file_path": "a.py"}}])
    result = line("user", [{"type": "tool_result", "content": _OUTPUT}], toolUseResult=_OUTPUT)
    typed = line("user", f"Please look at failure {number} in the checkout flow, and mend it.")
    reply = line("assistant", [{"type": "text", "text": "I have changed the total. " * 40}])
    return typed + (call + result) * _CALLS_A_TURN + reply


def _measure(case: Case, url: str) -> tuple[float, int, int]:
    """CPU seconds, peak megabytes and megabytes read. It needs Linux."""
    installation = case.installation("keyless")
    settings = {"TEAMLORE_LLM_BASE_URL": url, "TEAMLORE_LLM_MODEL": "silent"}
    arguments = (
        "learn",
        "--from",
        "conversations",
        "--with",
        "endpoint",
        "--yes",
        "--calls",
        "999",
    )
    process = subprocess.Popen(
        [*installation.command, *arguments],
        cwd=case.checkout,
        env=installation.env | settings,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    read = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, read // 1_000_000


def transcripts(out: Path, megabytes: list[int]) -> None:
    rows = []
    for size in megabytes:
        with (
            tempfile.TemporaryDirectory(dir=out) as scratch,
            model_server(lambda *_: completion(NOTHING)) as model,
        ):
            case = Case(Path(scratch))
            case.connect(None)
            folder = case.claude_folder()
            turn_bytes = len(_turn(case.checkout, 0))
            turns = size * 1_000_000 // turn_bytes
            for name, numbers in (("First", range(turns)), ("Again", ()), ("Grown", [turns])):
                for number in numbers:
                    file = folder / f"{min(number, turns - 1) * turn_bytes // _FILE_BYTES}.jsonl"
                    with file.open("a") as stream:
                        stream.write(_turn(case.checkout, number))
                model.requests.clear()
                cost = _measure(case, model.url)
                sent = sum(len(re.findall("<message ", str(body))) for _, body in model.requests)
                rows.append((size, name, sent, *cost))
    print_table(("MB", "Run", "Messages sent", "CPU s", "Peak MB", "MB read"), rows)
