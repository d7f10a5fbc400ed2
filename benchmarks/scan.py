"""Time and memory of scans: beside repowise, at ten times the size, and at the stated limits.

python -m benchmarks.scan CHECKOUT... [--repowise EXECUTABLE]
python -m benchmarks.scan CHECKOUT --times 10
python -m benchmarks.scan --limits
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import QUIET_PEERS, TEAMLORE, environment, print_table, run, scratch
from ingestion.git import Snapshot

GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int
    output: str


def measure(command: Sequence[object], env: Mapping[str, str], cwd: Path) -> Cost:
    """Memory is the peak of the whole process tree, git included, sampled every 50 ms."""
    with tempfile.TemporaryFile() as log:
        started, before, peak = time.perf_counter(), os.times(), 0
        arguments = list(map(str, command))
        process = psutil.Popen(arguments, env=env, cwd=cwd, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.05)
        seconds, after = time.perf_counter() - started, os.times()
        log.seek(0)
        output = log.read().decode(errors="replace")
    if process.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{output[-2000:]}")
    return Cost(seconds, sum(after[2:4]) - sum(before[2:4]), peak // 2**20, output)


def copy_of(checkout: Path, folder: Path) -> Path:
    """At the checkout's own commit, with no remote that could be ahead of it."""
    copy, env = folder / checkout.name, environment()
    run([*GIT, "clone", "-q", checkout, copy], env)
    run([*GIT, "checkout", "-q", "-B", "main"], env, copy)
    run([*GIT, "remote", "remove", "origin"], env, copy)
    return copy


def first_scan(checkout: Path) -> Cost:
    with scratch() as home:
        home.run("migrate")
        return measure([*TEAMLORE, "connect", checkout], home.env, home.folder)


def compare(checkout: Path, repowise: Path | None) -> list[object]:
    with scratch() as home:
        home.run("migrate")
        copy = copy_of(checkout, home.folder)
        first = measure([*TEAMLORE, "connect", copy], home.env, copy)
        unchanged = measure([*TEAMLORE, "scan"], home.env, copy)
        files = Snapshot.open(copy).files
        sources = [path for path in files if path.endswith((".py", ".go", ".ts", ".js"))]
        edited = copy / max(sources or files, key=lambda path: files[path].size)
        edited.write_bytes(b"\n" + edited.read_bytes())
        run([*GIT, "commit", "-qam", "Move every line of the largest file"], home.env, copy)
        one_commit = measure([*TEAMLORE, "scan"], home.env, copy)
        row = [checkout.name, *first[:3], unchanged.seconds, one_commit.seconds]
        if repowise:
            index = [repowise, "init", ".", "--no-prose", "--yes", "--no-editor-setup"]
            peer = measure(index, environment(HOME=str(home.folder), **QUIET_PEERS), copy)
            row += [*peer[:3], peer.seconds / first.seconds]
    return row


def import_commits(folder: Path, commits: Iterable[tuple[str, int, Iterable[bytes]]]) -> None:
    """Each is a message, a time and fast-import's lines for its files."""
    command = ["git", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE) as importer:
        for message, when, files in commits:
            importer.stdin.write(b"commit refs/heads/main\ncommitter A <a@a> %d +0000\n" % when)
            importer.stdin.writelines([_data(message.encode()), *files])
    if importer.returncode:
        raise SystemExit("git fast-import failed")


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _file(path: str, content: bytes) -> bytes:
    return f"M 644 inline {path}\n".encode() + _data(content)


def repeated(snapshot: Snapshot, times: int) -> Iterator[tuple[str, int, Iterable[bytes]]]:
    """The whole history, once in each of `times` folders, ending in files that all differ."""
    history = list(snapshot.history())[::-1]
    for number in range(times):
        folder = f"part{number}"
        for commit in history:
            gone = (c.old_path or c.path for c in commit.changes if c.old_path or not c.blob)
            lines = [f"D {folder}/{path}\n" for path in gone]
            lines += [f"M 644 {c.blob} {folder}/{c.path}\n" for c in commit.changes if c.blob]
            yield commit.message, commit.committed, map(str.encode, lines)
        final = snapshot.read_many(snapshot.files)
        files = [_file(f"{folder}/{path}", content + b"\n" * number) for path, content in final]
        yield f"Finish {folder}", history[-1].committed, [f"D {folder}\n".encode(), *files]


def scale(checkout: Path, times: int) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, f"{checkout.name}-x{times}")
        run([*GIT, "init", "-q", "--bare", "-b", "main", large], environment())
        objects = (
            checkout
            / run([*GIT, "rev-parse", "--git-path", "objects"], environment(), checkout).strip()
        )
        (large / "objects/info/alternates").write_text(str(objects))
        import_commits(large, repeated(Snapshot.open(checkout), times))
        for repository in (copy_of(checkout, Path(folder)), large):
            snapshot, cost = Snapshot.open(repository), first_scan(repository)
            commits = snapshot.git.text("rev-list", "--count", "HEAD")
            rows.append([repository.name, len(snapshot.files), commits, *cost[:3]])
    print_table(["Repository", "Files", "Commits", "Seconds", "CPU seconds", "Peak MB"], rows)
    print(f"\n{rows[1][3] / rows[0][3]:.1f}× the time, {rows[1][4] / rows[0][4]:.1f}× the CPU time")


def limits() -> None:
    source = b"# We retry twice, because the gateway drops the first call after a deploy.\nx = %d\n"
    wide = (_file(f"d{n // 100}/f{n}.py", source % n) for n in range(50_000))
    cases = {
        "A 50 MB file": ("Add a dump", [_file("dump.py", source % 0 * 625_000)]),
        "A 1 MB message": ("Add\n\n" + "A word. " * 125_000, [_file("a.py", source % 0)]),
        "50,000 files in a commit": ("Import", wide),
    }
    rows = []
    for name, (message, files) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            run([*GIT, "init", "-q", "--bare", "-b", "main", folder], environment())
            import_commits(Path(folder), [(message, 1_700_000_000, files)])
            cost = first_scan(Path(folder))
            rows.append([name, *cost[:3], cost.output.splitlines()[0]])
    print_table(["Input", "Seconds", "CPU seconds", "Peak MB", "Reported"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checkouts", nargs="*", type=lambda path: Path(path).resolve())
    parser.add_argument("--repowise", type=lambda path: Path(path).absolute())
    parser.add_argument("--times", type=int)
    parser.add_argument("--limits", action="store_true")
    options = parser.parse_args()
    if options.limits:
        limits()
    elif not options.checkouts:
        parser.error("name a checkout")
    elif options.times:
        scale(options.checkouts[0], options.times)
    else:
        header = ["Repository", "First scan s", "CPU s", "Peak MB", "No change s", "One commit s"]
        header += ["repowise s", "CPU s", "Peak MB", "Times faster"] if options.repowise else []
        print_table(header, (compare(checkout, options.repowise) for checkout in options.checkouts))


if __name__ == "__main__":
    main()
