"""What is left of a commit today: its scope, and whether it still holds."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from contexts.values import fingerprint
from ingestion.git import Change
from ingestion.git.runner import decode_text
from ingestion.miners.code import Code, is_source, spelt_names
from ingestion.miners.commits import commit_passages
from ingestion.miners.files import is_example, place_traits
from ingestion.miners.ranking.passages import Message, Origin, Passage

_FILES_COMPARED = 6
_FILES_IN_SCOPE = 3
_SYMBOLS_IN_SCOPE = 3
# Shorter lines, such as `else:` or `}`, are found in any file.
_MIN_LINE_LENGTH = 10
_MIN_SURVIVAL = 0.3
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_WORD = re.compile(r"[A-Za-z][a-z]{3,}")
_COMMENT_MARKS = ("#", "//", "/*", "*")


def is_rewritten(code: Code, commit: str, digests: Collection[str]) -> bool:
    """Whether the passages of `commit` with these fingerprints have lost their code."""
    then = code.snapshot.at(commit)
    found = commit_passages(code.snapshot, list(then.history(limit=1)) if then else [])
    passages = [passage for passage in found if fingerprint(passage.text) in digests]
    if not passages:
        return False
    # Finding renames is slow, and tells nothing while all of its files are there.
    touched = {change.path for p in passages if p.commit for change in p.commit.changes}
    are_there = all(path in code.snapshot.files for path in touched)
    survival = Survival(code, () if are_there else code.snapshot.changes_since(commit))
    return not any(map(survival.trace, passages))


def _words(text: str) -> set[str]:
    return {word[:6].lower() for word in _WORD.findall(text)}


def _lines_of(content: bytes | None) -> set[str]:
    # Code is compared, which is nearly all ASCII, so finding the encoding would not pay.
    return set(map(str.strip, decode_text(content or b"").split("\n")))


def _distinctive(lines: set[str]) -> set[str]:
    return {line for line in lines if len(line) >= _MIN_LINE_LENGTH}


def _names_are_back(removed: set[str], after: set[str], today: Iterable[str]) -> bool:
    """Whether the file again uses what a revert took out of it, though in other lines."""
    taken_out, kept, present = (
        {*_NAME.findall(" ".join(lines))} for lines in (removed, _distinctive(after), today)
    )
    taken_out -= kept
    return len(taken_out & present) * 2 >= len(taken_out) > 0


class Survival:
    def __init__(self, code: Code, changes: Iterable[Change]) -> None:
        """`changes` come newest first, and show which files were renamed."""
        self._code = code
        self._renamed: dict[str, str] = {}
        for change in changes:
            if change.old_path and change.old_path not in code.snapshot.files:
                self._renamed.setdefault(change.old_path, self.current_path(change.path))

    @cached_property
    def _sources(self) -> frozenset[str]:
        return frozenset(p for p in self._code.paths if is_source(p) and not is_example(p))

    def touches_code(self, commit: Message) -> bool:
        return any(self.current_path(change.path) in self._sources for change in commit.changes)

    def trace(self, passage: Passage) -> Passage | None:
        """The passage, scoped to the lines that its commit left; None if too few remain."""
        assert passage.commit
        said = _words(f"{passage.heading} {passage.text}")
        changes = self._changes(passage.commit)
        changes.sort(key=lambda change: said.isdisjoint(_words(posixpath.basename(change[0]))))
        written = back = removed_in_all = 0
        is_redone = False
        alive: dict[str, list[int]] = {}
        relevance: dict[str, int] = {}
        for path, change in changes[:_FILES_COMPARED]:
            versions = self._code.snapshot.read_blobs([change.old_blob, change.blob])
            before, after = map(_lines_of, versions)
            added, removed = _distinctive(after - before), _distinctive(before - after)
            today = self._code.line_numbers(path)
            alive[path] = sorted(today[line] for line in added if line in today)
            relevance[path] = len(said & _words(" ".join([path, *(added & today.keys())])))
            written += len(added)
            removed_in_all += len(removed)
            back += sum(line in today for line in removed)
            is_redone |= passage.origin == Origin.REVERT and _names_are_back(removed, after, today)
        if written:
            survival = sum(map(len, alive.values())) / written
        else:
            survival = 1 - back / removed_in_all if removed_in_all else 0.0
        if passage.origin == Origin.TRAILER:
            # It was written to last, so it stands while its files do.
            stands = bool(changes) or not any(is_source(c.path) for c in passage.commit.changes)
        elif passage.origin == Origin.REVERT:
            if not changes:
                return self._in_folders(passage, passage.commit)
            stands = back <= removed_in_all / 2 and not is_redone
        else:
            stands = survival >= _MIN_SURVIVAL
        if not stands:
            return None
        traits = passage.traits if written else (*passage.traits, "only_removes")
        # First the file that shares most words with the message.
        paths = sorted(alive, key=lambda path: (-relevance[path], -len(alive[path])))
        return self._scoped(replace(passage, survival=survival, traits=traits), paths, alive)

    def _in_folders(self, revert: Passage, commit: Message) -> Passage | None:
        """An attempt that only added files concerns the folders that held them."""
        sources = [change for change in commit.changes if is_source(change.path)]
        folders = sorted({change.path.rpartition("/")[0] for change in sources})
        if not sources or any(change.status != "D" for change in sources):
            return None
        if "" in folders:
            return revert
        kept = tuple(folder for folder in folders if folder in self._code.folders)
        return replace(revert, paths=kept) if kept else None

    def _scoped(self, passage: Passage, paths: list[str], alive: dict[str, list[int]]) -> Passage:
        if passage.origin == Origin.COMMIT:
            paths = ([path for path in paths if alive[path]] or paths)[:_FILES_IN_SCOPE]
        if not paths:
            return passage
        holders: Counter[str] = Counter()
        for path in paths:
            outline, lines = self._code.outline(path), self._code.lines(path)
            # A line that the file has twice may be another definition's.
            own = (line for line in alive[path][:60] if lines.count(lines[line - 1]) == 1)
            found = (outline.enclosing(line, line) for line in own)
            holders.update(symbol.name for symbol in found if symbol)
        lines = self._code.lines(paths[0])
        traits = [*passage.traits, *place_traits(paths[0])]
        if sum(lines[n - 1].lstrip().startswith(_COMMENT_MARKS) for n in alive[paths[0]]) > 1:
            traits.append("adds_comment")
        if sum(map(len, alive.values())) > 30:
            traits.append("large_change")
        if names := spelt_names(passage.heading):
            text = "\n".join(line for path in paths for line in (path, *self._code.lines(path)))
            traits.append("names_present" if all(n in text for n in names) else "names_absent")
        narrow = len(holders) <= 2 * _SYMBOLS_IN_SCOPE
        return replace(
            passage,
            paths=tuple(paths),
            symbols=tuple(name for name, _ in holders.most_common(_SYMBOLS_IN_SCOPE * narrow)),
            surviving_lines=alive,
            traits=tuple(traits),
        )

    def _changes(self, commit: Message) -> list[tuple[str, Change]]:
        """Changes to source files that still exist, under today's names; tests only if no other."""
        changes = ((self.current_path(change.path), change) for change in commit.changes)
        kept = [(path, c) for path, c in changes if path in self._sources]
        return [(path, c) for path, c in kept if "in_test" not in place_traits(path)] or kept

    def current_path(self, path: str) -> str:
        return self._renamed.get(path, path)
