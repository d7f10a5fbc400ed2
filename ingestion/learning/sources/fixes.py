"""Diffs of small fixes and reverts, similar ones together."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from contexts.content import clean_text, shorten
from contexts.values import Evidence, Source
from ingestion.git import Commit, GitError, Snapshot
from ingestion.history.classifier import categorise
from ingestion.learning import prompts
from ingestion.learning.material import (
    SECTION,
    Ledger,
    Material,
    Piece,
    Task,
    inert,
    passage,
)
from ingestion.learning.similarity import similar_groups
from ingestion.miners.files import is_doc, is_generated, is_test_material, minable_paths
from ingestion.miners.reverts import find_reverts, log_entry

TASK = Task("fixes", prompts.FIXES, {3: 0.3, 4: 0.6, 5: 0.8}, max_pieces=45)
MAX_COMMITS = 10_000
MAX_FIXES = 2_000
# A fix is small up to here, counting neither tests, documents nor generated files.
MAX_FILES, MAX_CHANGED_LINES = 8, 120
_BATCH = 200
_MAX_MESSAGE = 400
_FIX_WORD = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|regression)\b", re.IGNORECASE)
# Bots announce these as fixes.
_VERSION_BUMP = re.compile(
    r"\(deps[^)]*\)|\b(?:bump|update|upgrade)\b.* to [\^~v]?\d", re.IGNORECASE
)
_TRAILER = re.compile(r"^(?:[\w-]+-by: .*|-{5,})\n?", re.IGNORECASE | re.MULTILINE)
_COMMIT_LINE = re.compile(r"^([0-9a-f]{40,64})\n", re.MULTILINE)
_FILE_HEADER = re.compile(r"^\+\+\+ b/(.*?)\t?\n", re.MULTILINE)
_HUNK_NUMBERS = re.compile(r"^@@ [-+\d, ]+@@", re.MULTILINE)
_NAME = re.compile(r"[^\W\d][\w-]{3,60}")
# A shorter line, such as a closing bracket, is found in any file.
_DISTINCTIVE_LINE = 12


@dataclass
class _Fix:
    commit: Commit
    # Each file's name then, and its name now.
    names: dict[str, str]
    # Each file's hunks, by its name now.
    hunks: dict[str, str] = field(default_factory=dict)

    def lines(self, sign: str, path: str | None = None) -> list[str]:
        hunks = "\n".join([self.hunks[path]] if path else self.hunks.values())
        return [line[1:].strip() for line in hunks.split("\n") if line.startswith(sign)]

    def changed_names(self) -> set[str]:
        """The identifiers that it brings in or takes out, and its files."""
        removed, added = (set(_NAME.findall("\n".join(self.lines(sign)))) for sign in "-+")
        return (removed ^ added) | set(self.hunks)


def fixes(snapshot: Snapshot, ledger: Ledger) -> Material:
    def groups() -> Iterator[list[Piece]]:
        new = [fix for fix in _standing_fixes(snapshot) if not ledger.is_answered(_key(fix))]
        current = _CurrentCode(snapshot)
        small = [fix for fix in _with_diffs(snapshot, new) if not current.is_generated(fix)]
        for group in similar_groups([fix.changed_names() for fix in small]):
            yield [_piece(small[index], current) for index in group]

    return Material(TASK, groups())


def _key(fix: _Fix) -> str:
    return f"fix {fix.commit.hash}"


def _standing_fixes(snapshot: Snapshot) -> list[_Fix]:
    """The newest fixes and reverts that were not undone, of code that still exists."""
    log, found = [], []
    renamed: dict[str, str] = {}
    code = {
        path
        for path in minable_paths(snapshot, snapshot.files)
        if not (is_doc(path) or is_test_material(path))
    }
    for commit in snapshot.history(limit=MAX_COMMITS):
        log.append(entry := log_entry(commit))
        names = {c.path: renamed.get(c.path, c.path) for c in commit.changes if c.status in "MA"}
        names = {then: now for then, now in names.items() if now in code}
        for change in commit.changes:
            if change.old_path:
                renamed[change.old_path] = renamed.get(change.path, change.path)
        if 0 < len(names) <= MAX_FILES and (entry.is_revert or _is_fix(commit)):
            found.append(_Fix(commit, names))
            if len(found) == MAX_FIXES:
                break
    reverts = find_reverts(log)
    undone = reverts.redone.union(reverts.reverted_by)
    return [fix for fix in found if fix.commit.hash not in undone]


def _is_fix(commit: Commit) -> bool:
    if not commit.parents or _VERSION_BUMP.search(commit.subject):
        return False
    kinds = categorise(commit.subject, commit.body, [change.path for change in commit.changes])
    return bool({"bug_fix", "security"}.intersection(kinds) or _FIX_WORD.search(commit.subject))


def _with_diffs(snapshot: Snapshot, found: list[_Fix]) -> Iterator[_Fix]:
    """The small ones, with their hunks."""
    for start in range(0, len(found), _BATCH):
        batch = found[start : start + _BATCH]
        patches = _patches(snapshot, batch)
        if not patches:
            return
        for fix in batch:
            for section in patches.get(fix.commit.hash, "").split("\ndiff --git "):
                if (header := _FILE_HEADER.search(section)) and header[1] in fix.names:
                    fix.hunks[fix.names[header[1]]] = section[header.end() :].rstrip("\n")
            if 0 < len(fix.lines("-") + fix.lines("+")) <= MAX_CHANGED_LINES:
                yield fix
            else:
                fix.hunks.clear()


def _patches(snapshot: Snapshot, batch: list[_Fix]) -> dict[str, str]:
    options = ("--stdin", "-r", "-p", "-U2", "-w", "--no-renames", "--no-ext-diff", "--no-textconv")
    paths = sorted({path for fix in batch for path in fix.names})
    hashes = "".join(f"{fix.commit.hash}\n" for fix in batch)
    # Windows limits the length of a command.
    paths = paths if os.name != "nt" else []
    try:
        output = snapshot.git.run("diff-tree", *options, "--", *paths, stdin=hashes.encode())
    except GitError:
        # A partial clone lacks a file of one of them.
        half = len(batch) // 2
        return _patches(snapshot, batch[:half]) | _patches(snapshot, batch[half:]) if half else {}
    parts = _COMMIT_LINE.split(output.decode(errors="replace").replace("\r\n", "\n"))
    return dict(zip(parts[1::2], parts[2::2], strict=True))


class _CurrentCode:
    def __init__(self, snapshot: Snapshot) -> None:
        self._text = lru_cache(200)(lambda path: snapshot.text(path) or "")
        self._generated = lru_cache(None)(lambda path: is_generated(path, self._text(path)))

    def is_generated(self, fix: _Fix) -> bool:
        """Forgets the hunks of generated files. True if it has no others."""
        fix.hunks = {path: hunks for path, hunks in fix.hunks.items() if not self._generated(path)}
        return not fix.hunks

    def place_of(self, fix: _Fix) -> tuple[str, int] | None:
        """Where a line that the fix added still stands."""
        for path in fix.hunks:
            text = self._text(path)
            for line in _distinctive(fix.lines("+", path)):
                if (position := text.find(line)) >= 0:
                    return path, text.count("\n", 0, position) + 1
        return None


def _distinctive(lines: list[str]) -> list[str]:
    return [line for line in lines if len(line) >= _DISTINCTIVE_LINE]


def _piece(fix: _Fix, current: _CurrentCode) -> Piece:
    commit, place = fix.commit, current.place_of(fix)
    parts = [shorten(clean_text(_TRAILER.sub("", commit.message)), _MAX_MESSAGE)]
    room = SECTION - len(parts[0])
    # Short diffs go whole, and the long ones share what is left.
    for taken, (path, hunks) in enumerate(sorted(fix.hunks.items(), key=lambda h: len(h[1]))):
        diff = "\n".join(passage(f"=== {path}\n{_HUNK_NUMBERS.sub('@@', hunks)}"))
        # Deep indentation is a quarter of a typical diff.
        diff = re.sub(r"(?m)^([-+ ])([ \t]{2,})", lambda m: m[1] + m[2][::4], diff)
        parts.append(shorten(diff, room // (len(fix.hunks) - taken)))
        room -= len(parts[-1])
    text = "\n".join(parts)
    is_gone = not place and _distinctive(fix.lines("+"))
    attributes = {"date": f"{commit.date:%Y-%m-%d}", "gone": "yes" if is_gone else ""}
    evidence = Evidence(Source.COMMIT, commit=commit.hash)
    return Piece(
        _key(fix), commit.hash, "fix", inert(text), text, evidence, attributes, place=place
    )
