"""The repository's files and folders, for a model to choose scopes from."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from contexts.content import clean_verbatim
from contexts.scope import covers
from contexts.words import terms
from ingestion.git import Snapshot
from ingestion.miners.files import is_doc, is_test_material, minable_paths

_IDENTIFIER = re.compile(r"\b(?:[A-Za-z][A-Za-z0-9]*+_\w++|[A-Z]?[a-z][a-z0-9]++[A-Z]\w++)")
_MAX_IDENTIFIERS = 100
# A word or name that more files have points at none of them.
_MAX_FILES = 8


class Layout:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def listing(self, limit: int, prose: str = "") -> str:
        """Every file if they fit in `limit` characters; else those that `prose` seems to speak
        of, and the largest folders."""
        if sum(len(path) + 1 for path in self.paths) <= limit:
            return clean_verbatim("\n".join(self.paths))
        files = _first_lines(self._spoken_of(prose), limit // 2) if prose else []
        folders = _first_lines(self._folders, limit - sum(len(line) + 1 for line in files))
        return clean_verbatim("\n".join(sorted(folders + files)))

    def resolve(self, scope: str) -> str | None:
        """The scope if it covers a file, or else the one file or folder whose name ends so."""
        if any(covers(scope, path) for path in self._starting_like(scope)):
            return scope
        if scope.startswith("*.") and "/" not in scope:
            return self.resolve(f"**/{scope}")
        ending = f"/{scope.rstrip('/')}"
        named = [p for p in (*self.paths, *self._folders) if p.rstrip("/").endswith(ending)]
        return named[0] if len(named) == 1 else None

    def _starting_like(self, scope: str) -> list[str]:
        start = re.split(r"[*?]|[^ -~]", scope)[0].rstrip("/")
        return [path for path in self.snapshot.files if path.startswith(start)]

    @cached_property
    def paths(self) -> list[str]:
        """The team's own files, which are all that a model is shown."""
        return sorted(minable_paths(self.snapshot, self.snapshot.files))

    @cached_property
    def _code(self) -> set[str]:
        return {path for path in self.paths if not (is_doc(path) or is_test_material(path))}

    @cached_property
    def _folders(self) -> list[str]:
        """Those with the most code first, which puts each after its parent."""
        sizes: Counter[str] = Counter()
        for path in self.paths:
            for slash in re.finditer("/", path):
                sizes[path[: slash.end()]] += 10 if path in self._code else 1
        return [folder for folder, _ in sizes.most_common()]

    @cached_property
    def _by_term(self) -> dict[str, list[str]]:
        by_term = defaultdict(list)
        for path in self._code:
            for term in set(terms(path.rpartition("/")[2].partition(".")[0])):
                by_term[term].append(path)
        return by_term

    def _spoken_of(self, prose: str) -> list[str]:
        """Files that hold an identifier from the text, then those named with one of its words."""
        scores: dict[str, float] = defaultdict(float)
        named = (self._by_term.get(term, []) for term in set(terms(prose)))
        for weight, groups in ((3, self._holding(_IDENTIFIER.findall(prose))), (1, named)):
            for paths in groups:
                for path in paths if len(paths) <= _MAX_FILES else ():
                    scores[path] += weight / len(paths)
        return sorted(scores, key=lambda path: (-round(scores[path], 6), path))

    def _holding(self, identifiers: list[str]) -> list[set[str]]:
        names = [name for name, _ in Counter(identifiers).most_common(_MAX_IDENTIFIERS)]
        if not names:
            return []
        commit = self.snapshot.commit
        options = ("-z", "-o", "-w", "-I", "-P", "--no-line-number", "--no-column")
        # A partial clone fails on the first file that it lacks. What was found by then will do.
        found = self.snapshot.git.text(
            "grep", *options, "-e", "|".join(names), commit, "--", ok=(0, 1, 128)
        )
        holders = defaultdict(set)
        for line in found.split("\n"):
            path, _, name = line.removeprefix(f"{commit}:").partition("\0")
            if path in self._code:
                holders[name].add(path)
        return list(holders.values())


def _first_lines(lines: list[str], limit: int) -> list[str]:
    taken = []
    for line in lines:
        if (limit := limit - len(line) - 1) < 0:
            break
        taken.append(line)
    return taken
