"""Time `teamlore hook` beside Python's own start, and see that it answers under load.

python -m benchmarks.hooks [--contexts 10000] [--runs 30] [--no-vectors]
"""

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from benchmarks.harness import ROOT, Scratch, milliseconds_since, print_table, run, scratch
from tests.installation import Installation

# The console script, as `setup` writes it.
HOOK = [shutil.which("teamlore", path=sysconfig.get_path("scripts")), "hook", "claude-code"]
PER_FILE = 3
_GAVE_UP_MS = 1_400
BARE = [sys.executable, "-c", "import json, socket"]
_AT_ONCE, _ROUNDS, _FIRST_PROMPTS = 24, 5, 5
_TOPICS = ["retries", "invoices", "locks", "sessions", "uploads", "quotas", "exports"]
PROMPT = "Rotate the webhook signature secret"
# It shares no word with the rule that it must bring, which has no path.
BY_MEANING = "Send customers a text message when their parcel ships"

# From the number of a run: the payload, and what the reply must contain ("" for silence).
Case = Callable[[int], tuple[dict[str, object], str]]


def _file(number: int) -> str:
    return f"src/package{number // 50}/module{number}.py"


def contexts(count: int) -> Iterator[dict[str, object]]:
    yield {"kind": "convention", "summary": "Money is a whole number of cents"}
    yield {"kind": "decision", "summary": f"{PROMPT} yearly", "scope_paths": ["hooks/"]}
    yield {
        "kind": "constraint",
        "summary": "SMS notifications about deliveries go out only during daytime",
    }
    for n in range(count - 3):
        yield {
            "kind": "constraint",
            "summary": f"Rule {n} keeps {_TOPICS[n % len(_TOPICS)]} consistent",
            "why": "An outage showed that the obvious way loses data under load.",
            "scope_paths": [_file(n // PER_FILE)],
        }


def embed() -> None:
    """Contexts that differ only in their numbers share a vector, which saves many minutes."""
    from memory_site.startup import start

    start()
    from contexts.embedding.model import COMMAND_PATIENCE, load_model
    from contexts.models import Context
    from contexts.retrieval import vectors
    from contexts.scope_keys import digest

    model = load_model(COMMAND_PATIENCE)
    vector_of = cache(lambda text: vectors.make_row(model, 0, text)[2])
    for pk, *fields in Context.objects.values_list("pk", *vectors.TEXT_FIELDS):
        text = vectors.text_to_embed(*fields)
        vectors.save_later((model.name, digest(text), vector_of(re.sub(r"\d+", "", text)), pk))
    vectors.save_vectors()


def cases(checkout: Path, *, by_meaning: bool = False) -> dict[str, Case]:
    session = uuid.uuid4().hex

    def event(name: str, suffix: object = "", **fields: object) -> dict[str, object]:
        common = {"hook_event_name": name, "session_id": f"{session}{suffix}", "cwd": str(checkout)}
        return common | fields

    def read(path: str) -> dict[str, object]:
        return event(
            "PostToolUse", tool_name="Read", tool_input={"file_path": f"{checkout}/{path}"}
        )

    by_words: dict[str, Case] = {
        "A file with three new contexts": lambda n: (read(_file(n)), f"Rule {n * PER_FILE} "),
        "A file with nothing to say": lambda n: (read("README.md"), ""),
        "A shell command that reads nothing": lambda n: (
            event("PostToolUse", tool_name="Bash", tool_input={"command": "make test"}),
            "",
        ),
        "The briefing": lambda n: (event("SessionStart", n), "cents"),
        "The end of a turn": lambda n: (event("Stop", stop_hook_active=False), ""),
        "A prompt, by words": lambda n: (event("UserPromptSubmit", n, prompt=PROMPT), "yearly"),
    }

    def meant(n: int) -> tuple[dict[str, object], str]:
        return event("UserPromptSubmit", f" unbriefed {n}", prompt=BY_MEANING), "daytime"

    return by_words | ({"A prompt, by meaning": meant} if by_meaning else {})


def spawn(command: Sequence[object], place: Scratch, payload: object) -> tuple[str, float]:
    """Its output, and the milliseconds from its start to its end."""
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        env=place.env,
        cwd=place.folder,
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout, milliseconds_since(started)


def timed(command: Sequence[object], place: Scratch, payload: object, expect: str) -> float:
    """Infinite for a hook that gave up, or left its event to the next."""
    output, elapsed = spawn(command, place, payload)
    if not output and (expect or elapsed > _GAVE_UP_MS):
        return math.inf
    if expect not in output or (output and not expect):
        raise SystemExit(f"{payload} got {output!r}, not {expect!r}.")
    return elapsed


def compare(
    title: str, place: Scratch, hook: list[object], every: dict[str, Case], runs: int
) -> None:
    """The two take turns, so that a busy machine slows both alike."""
    rows = []
    for name, case in every.items():
        pairs = [(timed(hook, place, *case(n)), spawn(BARE, place, {})[1]) for n in range(runs)]
        ours, bare = (statistics.median(column) for column in zip(*pairs, strict=True))
        answered = sum(elapsed < math.inf for elapsed, _ in pairs)
        rows.append([name, f"{ours:.0f}", f"{bare:.0f}", ours / bare, f"{answered} of {runs}"])
    print_table([title, "Hook, ms", "Python, ms", "Ratio", "In time"], rows)
    print()


def under_load(place: Scratch, checkout: Path, hook: list[object]) -> None:
    """One conversation reads many files at once, while other processes keep every core busy."""
    times: list[float] = []
    with ExitStack() as stack, ThreadPoolExecutor(_AT_ONCE) as pool:
        for _ in range(os.cpu_count() or 1):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        for _ in range(_ROUNDS):
            reads = map(cases(checkout)["A file with three new contexts"], range(_AT_ONCE))
            times += pool.map(lambda read: timed(hook, place, *read), reads)
    answered = [elapsed for elapsed in times if elapsed < math.inf]
    print(f"{_AT_ONCE} at once, {_ROUNDS} times, with every core busy: {len(answered)} answered,")
    print(f"the slowest in {max(answered, default=math.inf):.0f} ms.\n")


def measure(
    title: str, place: Scratch, checkout: Path, options: argparse.Namespace, *url: str
) -> None:
    hook: list[object] = [*HOOK, *url]
    with place.server(checkout, *url):
        first = {"A prompt, by words": cases(checkout)["A prompt, by words"]}
        compare(f"{title}, just started", place, hook, first, _FIRST_PROMPTS)
        # The model and the index load meanwhile.
        time.sleep(options.wait)
        every = cases(checkout, by_meaning=options.vectors)
        compare(f"{title}, with run_mcp", place, hook, every, options.runs)
        under_load(place, checkout, hook)
    compare(f"{title}, by itself", place, hook, cases(checkout), options.runs // 3)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the hook.")
    parser.add_argument("--contexts", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--wait", type=float, default=10, help="seconds for an index to load")
    parser.add_argument("--no-vectors", dest="vectors", action="store_false", help="embed nothing")
    options = parser.parse_args()
    with scratch() as place:
        checkout = place.connect_empty("acme/shop")
        without_model = Scratch(place.folder, TEAMLORE_EMBEDDING_MODEL="off")
        without_model.approve(contexts(options.contexts), "--repo", "acme/shop")
        if options.vectors:
            run([sys.executable, "-c", "import benchmarks.hooks as h; h.embed()"], place.env, ROOT)
        measure("Local", place, checkout, options)

        token = place.run("token", "create", "benchmark").strip()
        server = Installation(place.env["TEAMLORE_HOME"])
        server.env = place.env
        with server.serve() as url:
            # The token is read from its file, as after a real setup.
            place.env = place.env | dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(place.folder))
            place.run("setup", "--client", "codex", "--url", url, "--token", token, cwd=checkout)
            measure("Team server", place, checkout, options, "--url", url)


if __name__ == "__main__":
    main()
