"""Show that context reaches the model through each real client.

    npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli \\
        @github/copilot
    python -m benchmarks.real_clients DIR/node_modules/.bin [--client NAME] [--mode MODE]

Everything happens in a scratch home, against a scripted model on loopback.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.real_clients.drivers import DRIVERS, Driver
from benchmarks.real_clients.stage import CHECKED, FACTS, MODES, Stage
from mcp_bridge.hooks import MARKER

Result = tuple[str, bool]


def delivery(stage: Stage, driver: Driver) -> Iterator[Result]:
    """Each fact must be absent from the model's request before its event, and there after it."""
    project = stage.project
    script = [
        driver.read(project / "pay/client.py"),
        driver.read(project / "pay/client.py"),
        driver.create(project / "orders/new.py"),
        driver.mcp("get_context", {"paths": ["mail/send.py"]}),
    ]
    first, read, again, edited, asked = stage.converse(driver, "Say hello.", script)
    (project / "orders/new.py").unlink()
    if stage.has_hooks(driver):
        yield "briefing", FACTS["briefing"] in first
        yield "read", FACTS["read"] not in first and FACTS["read"] in read
        yield "once", again.count(FACTS["read"]) == 1
        yield "edit", FACTS["edit"] not in again and FACTS["edit"] in edited
    yield "get_context", FACTS["asked"] not in edited and FACTS["asked"] in asked
    if stage.has_hooks(driver):
        [prompted] = stage.converse(driver, "Rotate the webhook signature secret.", [])
        yield "prompt", FACTS["prompt"] not in asked and FACTS["prompt"] in prompted


def compaction(stage: Stage, driver: Driver) -> Iterator[Result]:
    read = driver.read(stage.project / "pay/client.py")
    # No call follows itself, or Gemini would stop the conversation as a loop.
    fillers = [driver.read(stage.project / name) for name in ("README.md", "hooks/verify.py")]
    # Copilot compacts in the background, so it gets a few turns to finish.
    early, late = [read, *fillers], [replace(fillers[0], tokens=990_000), *fillers * 2, read]
    if driver.resume:
        stage.converse(driver, "Say hello.", early)
        early = []
    *_, before, after = stage.converse(driver, "Go on.", early + late, driver.resume)
    yield "after compaction", FACTS["read"] not in before and FACTS["read"] in after


def notebook(stage: Stage, writer: Driver, reader: Driver) -> Iterator[Result]:
    note = f"Halfway through the refund flow, says {writer.name}."
    folder = str(stage.project)
    script = [
        writer.read(stage.project / "README.md"),
        writer.mcp("init_project", {"projectPath": folder}),
        writer.mcp(
            "update_memory", {"projectIdOrPath": folder, "sections": {"active_context": note}}
        ),
    ]
    stage.converse(writer, "Say hello.", script)
    yield f"notebook of {writer.name}", note in stage.converse(reader, "Say hello.", [])[0]


def violation(stage: Stage, driver: Driver) -> Iterator[Result]:
    """The model writes a forbidden line and never mends it, so the turn must go on just once."""
    file = stage.project / "jobs/nightly.py"
    first, edited, *more = stage.converse(driver, "Say hello.", [driver.create(file)])
    file.unlink()
    place = "jobs/nightly.py:1"
    yield "violation", place not in first and place in edited
    # A server keeps no file's name, so it hands back the rule alone.
    named = CHECKED["summary"] if stage.mode == "pasted" else place
    is_handed_back = len(more) == 1 and more[0].count(named) > edited.count(named)
    yield "end of turn", is_handed_back and MARKER in more[0]


def outage(stage: Stage, driver: Driver) -> Iterator[Result]:
    file = stage.project / f"orders/{driver.name}.py"
    stage.converse(driver, "Say hello.", [driver.create(file)])
    yield "edit with the server down", file.exists()


def verify(stage: Stage, driver: Driver) -> Iterator[Result]:
    yield from delivery(stage, driver)
    if stage.has_hooks(driver):
        yield from compaction(stage, driver)
        yield from notebook(stage, DRIVERS[DRIVERS.index(driver) - 1], driver)
        yield from violation(stage, driver)


def main() -> None:
    parser = argparse.ArgumentParser(description="Verify the real command-line clients.")
    parser.add_argument("programs", type=Path, help="the folder with the clients and their node")
    parser.add_argument("--client", action="append", choices=[driver.name for driver in DRIVERS])
    parser.add_argument("--mode", action="append", choices=MODES)
    parser.add_argument("--scratch", type=Path, help="Codex refuses a home under /tmp")
    options = parser.parse_args()
    drivers = [driver for driver in DRIVERS if driver.name in (options.client or [driver.name])]
    failed = False
    for mode in options.mode or MODES:
        with (
            tempfile.TemporaryDirectory(dir=options.scratch or "/var/tmp") as scratch,
            Stage(Path(scratch), options.programs.absolute(), mode).attached() as stage,
        ):
            results = {driver.name: dict(verify(stage, driver)) for driver in drivers}
            stage.running.close()
            for driver in drivers:
                found = results[driver.name]
                if mode in ("team", "pasted"):
                    found.update(outage(stage, driver))
                failed = failed or not all(found.values())
                marks = ", ".join(
                    f"{name} {'ok' if ok else 'FAILED'}" for name, ok in found.items()
                )
                print(f"{mode}, {driver.name} {_version(stage, driver)}: {marks}", flush=True)
            print(f"{mode}: {stage.timeouts()} hooks ran out of time", flush=True)
    sys.exit(failed)


def _version(stage: Stage, driver: Driver) -> str:
    environment = stage.environment | driver.variables
    said = subprocess.check_output(
        [driver.command[0], "--version"], env=environment, stdin=subprocess.DEVNULL, text=True
    )
    return next(word for word in said.split() if word[0].isdigit()).rstrip(".")


if __name__ == "__main__":
    main()
