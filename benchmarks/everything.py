"""Time the commands, MCP tools, pages and read routes once each, on small and on large data.

    python -m benchmarks.everything SMALL_CLONE LARGE_CLONE

The small installation has 100 contexts and the large one 10,000, on the clone's own files.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import StdioServer, milliseconds_since, print_table, run
from tests.browser import Browser
from tests.installation import Installation

PAGES = (
    *("", "review/", "proposals/proposal/?q=retry", "contexts/context/?q=retry"),
    *(
        "contexts/context/1/change/",
        "try/?intent=retry",
        "repositories/1/",
        "repositories/1/health/",
    ),
    *("history/", "history/?q=retry", "notebooks/", "github/", "members/", "settings/"),
)
ROUTES = (
    *("me", "schema", "repos/1", "repos/1/contexts?q=retry", "repos/1/anchors", "contexts/1"),
    *("repos/1/history?action=stats", "proposals?q=retry", "context?intent=retry"),
)

Step = tuple[str, Callable[[], object]]


def steps(clone: Path, contexts: int, folder: Path) -> Iterator[Step]:
    teamlore = Installation(folder / "home", TEAMLORE_BACKGROUND_SCANS="0", HOME=str(folder))
    teamlore.env["HF_HOME"] = str(Path.home() / ".cache/huggingface")
    checkout, rows = folder / "checkout", folder / "rows.jsonl"
    run(["git", "clone", "--quiet", clone, checkout], teamlore.env)
    files = run(["git", "ls-files"], teamlore.env, checkout).splitlines()
    path = files[len(files) // 2]
    with rows.open("w", encoding="utf-8") as file:
        for n in range(contexts):
            row = {"kind": "decision", "summary": f"Queue {n} is drained before a retry"}
            print(json.dumps(row | {"scope_paths": [files[n % len(files)]]}), file=file)

    def command(*words: object, name: str = "", on: Installation = teamlore) -> Step:
        return f"`{name or ' '.join(map(str, words))}`", partial(on.run, *words, cwd=checkout)

    yield command("connect", ".")
    yield command("import_contexts", rows, "--approve", name="import_contexts --approve")
    for line in ("scan", "scan --full", "proposals", "context --intent retry", "history stats"):
        yield command(*line.split())
    yield command("context", "--path", path, name="context --path")
    for line in ("curate", "check_diff HEAD~1", "export_contexts", "setup --client claude-code"):
        yield command(*line.split())
    for line in ("doctor", "export_rules", "token create ci", "login"):
        yield command(*line.split())
    yield command("backup", folder / "all.zip", name="backup")
    yield command("restore", folder / "all.zip", name="restore", on=Installation(folder / "copy"))

    project = {"projectIdOrPath": str(checkout)}
    with StdioServer([*teamlore.command, "run_mcp"], teamlore.env, checkout) as agent:
        for tool, arguments in {
            "get_context": {"paths": [path], "intent": "retry"},
            "propose_context": {"kind": "plan", "summary": "Split the queue", "why": "It is slow"},
            "flag_context": {"id": 1, "reason": "Outdated"},
            "git_memory": {"action": "search", "query": "retry"},
            "init_project": {"projectPath": str(checkout), "autoInitialize": True},
            "update_memory": project | {"sections": {"progress": "Started"}},
            "get_memory_section": project | {"section": "progress"},
            "list_projects": {},
            **dict.fromkeys(("scan_project_structure", "load_memory", "prune_memory"), project),
        }.items():
            yield f"Tool `{tool}`", partial(agent.call, tool, arguments)

    with teamlore.serve() as url, Browser(url) as web:
        web.sign_in(teamlore.run("login").stdout)
        for page in (*(f"/admin/{p}" for p in PAGES), *(f"/api/memory/{r}" for r in ROUTES)):
            yield f"`{page}`", lambda page=page: web.get(page).raise_for_status()


def time_steps(clone: str, contexts: int) -> dict[str, int]:
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, step in steps(Path(clone).resolve(), contexts, Path(folder).resolve()):
            started = time.perf_counter()
            step()
            times[name] = round(milliseconds_since(started))
    return times


if __name__ == "__main__":
    small, large = time_steps(sys.argv[1], 100), time_steps(sys.argv[2], 10_000)
    print_table(("First use", "Small, ms", "Large, ms"), ((n, small[n], large[n]) for n in small))
